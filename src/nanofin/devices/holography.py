"""A phase that draws an image on a distant flat screen, and the image that it gives."""

from dataclasses import dataclass, field
from math import hypot, radians, tan
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import fft
from tqdm import trange

from nanofin.common.errors import InputError
from nanofin.devices.aperture import Lattice, bands
from nanofin.devices.checks import check_number
from nanofin.devices.layout import Layout, Pattern
from nanofin.devices.pictures import as_grid, read_brightness
from nanofin.devices.prediction import Prediction, power_budget
from nanofin.devices.profiles import Profile
from nanofin.devices.propagation import Map, Source
from nanofin.devices.rotations import Turning

MAX_TILE = 2048  # a wider hologram repeats a tile of this many bars
_PADDED_UP_TO = 1024
_ROUNDS = 40
_MIN_PIXELS = 4
_PICTURE_PIXELS = 512


@dataclass(frozen=True, eq=False)
class Hologram(Profile):
    """`brightness[y, x]` spans `field_deg` along x; its centre is `offset_deg` toward +x."""

    kind = "hologram"
    relief = "narrow the image's field"
    source: str
    field_deg: float
    offset_deg: float
    mirror: bool
    invert: bool
    brightness: np.ndarray = field(repr=False)

    def __post_init__(self) -> None:
        check_number("field_deg", self.field_deg, 0, 150)
        check_number("offset_deg", self.offset_deg, -75, 75)
        if self.pixels(np.inf)[1] < _MIN_PIXELS:
            raise InputError(
                f"A hologram {self.aperture.width_um:g} um across resolves fewer than "
                f"{_MIN_PIXELS} points across the image. Widen the hologram, or change field_deg."
            )

    @property
    def frame(self) -> tuple[float, float, float]:
        """The image's left edge, width and height, on a screen at a distance of 1."""
        half_deg = self.field_deg / 2
        if abs(self.offset_deg) + half_deg >= 85:
            raise InputError("The image reaches past 85 degrees. Lower field_deg or offset_deg.")
        left, right = (tan(radians(self.offset_deg + side * half_deg)) for side in (-1, 1))
        rows, columns = self.brightness.shape
        return left, right - left, (right - left) * rows / columns

    @property
    def steepest(self) -> float:
        left, width, height = self.frame
        corner = hypot(max(-left, left + width), height / 2)
        return corner / hypot(corner, 1)

    def pixels(self, most: float, size_um: float | None = None) -> tuple[int, int]:
        """The rows and columns that an aperture resolves all over the frame, `most` at most."""
        _, width, height = self.frame
        pixel = self.wavelength_um / (size_um or self.aperture.width_um)
        pixel = max(pixel / (1 - self.steepest**2) ** 1.5, max(width, height) / most)
        return max(int(height / pixel), 1), max(int(width / pixel), 1)

    def resized(self, rows: int, columns: int) -> np.ndarray:
        picture = Image.fromarray(self.brightness)
        return np.asarray(picture.resize((columns, rows), Image.Resampling.BOX))

    def landing(
        self, x_sines: np.ndarray, y_sines: np.ndarray, shape: tuple[int, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each direction's pixel (past the last if none), and its brightness for unit power."""
        left, width, height = self.frame
        cosine2 = np.maximum(1 - x_sines**2 - y_sines**2, 1e-9)
        row = np.floor((y_sines / np.sqrt(cosine2) / height + 0.5) * shape[0])
        column = np.floor((x_sines / np.sqrt(cosine2) - left) / width * shape[1])
        inside = (row >= 0) & (row < shape[0]) & (column >= 0) & (column < shape[1])
        pixel = np.where(inside, row * shape[1] + column, shape[0] * shape[1])
        return pixel.astype(np.intp), cosine2**2

    def pattern(self, lattice: Lattice) -> Pattern:
        bars = len(lattice.x_um)
        size = min(fft.next_fast_len(max(bars, min(2 * bars, _PADDED_UP_TO))), MAX_TILE)
        sines = fft.fftfreq(size, lattice.pitch_um / self.wavelength_um)
        _, width, height = self.frame
        picture = self.resized(*(int(np.ceil(side / sines[1])) for side in (height, width)))
        pixel, gain = self.landing(sines, sines[:, None], picture.shape)
        wanted = np.sqrt(np.append(picture, 0)[pixel] / gain).astype(np.float32)
        if not wanted.any():
            raise InputError(f"{self.source}: its bright parts are too fine. Widen the hologram.")
        lit = np.full((size, size), bars > size)
        if bars <= size:
            lit[:bars, :bars] = self.aperture.holds(lattice.x_um, lattice.y_um[:, None])
        tile = _gerchberg_saxton(wanted, lit)

        def site(axis_um: np.ndarray) -> np.ndarray:
            return np.rint((axis_um - lattice.x_um[0]) / lattice.pitch_um).astype(np.intp) % size

        return lambda x_um, y_um: tile[site(y_um), site(x_um)]


def _gerchberg_saxton(wanted: np.ndarray, lit: np.ndarray) -> np.ndarray:
    """The phase over `lit` whose spectrum has the `wanted` amplitude.

    Each round also raises what came out too dim, which evens out the speckle.
    """
    bright = np.flatnonzero(wanted)
    target = wanted.flat[bright]
    weight = np.ones_like(target)
    found = target * np.exp(2j * np.pi * np.random.default_rng(0).random(len(target), np.float32))
    for turn in trange(_ROUNDS, desc="Finding the hologram", delay=2, mininterval=1):
        size = np.abs(found) + np.float32(1e-20)
        if turn > _ROUNDS // 4:
            shortfall = target / size * np.sqrt((size @ size) / (target @ target))
            weight = np.clip(weight * np.sqrt(shortfall), 0.25, 4)
        spectrum = np.zeros(wanted.shape, dtype=np.complex64)
        spectrum.ravel()[bright] = found * (target * weight / size)
        near = fft.ifft2(spectrum, overwrite_x=True, workers=-1)
        near *= lit / (np.abs(near) + np.float32(1e-20))
        found = fft.fft2(near, workers=-1).ravel()[bright]
    return np.angle(near)


def image_brightness(
    image: str | Path | ArrayLike, *, mirror: bool, invert: bool
) -> tuple[str, np.ndarray]:
    """An image's name, and its brightness [y, x]. What is transparent stays dark."""
    if isinstance(image, str | Path):
        name, (grey, opacity) = Path(image).name, read_brightness(Path(image))
    else:
        name, grey, opacity = "array", as_grid(image, "image").astype(np.float32), np.ones(1)
    if not (grey >= 0).all():
        raise InputError(f"{name}: the image has negative or NaN values. Give brightnesses.")
    brightness = (max(grey.max(), 1) - grey if invert else grey) * opacity
    if not brightness.any():
        raise InputError(
            f"{name}: the image is all dark. Light goes where it is bright; for a dark drawing, "
            "use invert (--invert)."
        )
    brightness = (brightness / brightness.max()).astype(np.float32)
    return name, np.ascontiguousarray(brightness[::-1, :: -1 if mirror else 1])


@dataclass(frozen=True, eq=False)
class Projection(Prediction):
    """A hologram's image. `wanted` and `image` are over a screen at a distance of 1."""

    image_efficiency: float
    fidelity: float
    pixels_across: int
    wanted: Map
    image: Map


def predict_projection(hologram: Hologram, layout: Layout, turning: Turning) -> Projection:
    """Sample the far field twice as finely as the aperture resolves, and average over pixels."""
    size_um = layout.lattice.size_um
    source = Source(layout, turning.converted, hologram.wavelength_um)
    power = source.far_power(2 * size_um, hologram.steepest)
    rows, columns = hologram.pixels(
        _PICTURE_PIXELS, min(size_um, MAX_TILE * source.lattice.pitch_um)
    )
    totals = np.zeros((3, rows * columns + 1))
    for part in bands(*power.values.shape):
        pixel, gain = hologram.landing(power.x, power.y[part, None], (rows, columns))
        sent = power.values[part]
        for total, weights in zip(totals, np.broadcast_arrays(1, sent * gain, sent), strict=True):
            total += np.bincount(pixel.ravel(), weights.ravel(), len(total))
    samples, brightness, shares = totals[:, :-1].reshape(3, rows, columns)
    image, wanted = brightness / np.maximum(samples, 1), hologram.resized(rows, columns)
    left, width, height = hologram.frame
    x = left + (np.arange(columns) + 0.5) / columns * width
    y = ((np.arange(rows) + 0.5) / rows - 0.5) * height
    return Projection(
        **power_budget(layout, turning),
        image_efficiency=float(shares[wanted > 0.01 * wanted.max()].sum()),
        fidelity=float((image * wanted).sum() / np.linalg.norm(image) / np.linalg.norm(wanted)),
        pixels_across=columns,
        wanted=Map(wanted, x, y),
        image=Map(image, x, y),
    )
