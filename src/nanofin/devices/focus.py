"""What a lens does to a plane wave."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import hypot, sqrt

import numpy as np

from nanofin.devices.layout import Layout
from nanofin.devices.prediction import Prediction, power_budget, spot_width
from nanofin.devices.profiles import Lens
from nanofin.devices.propagation import Map, Rings, Source, intensity
from nanofin.devices.rotations import Turning

SPOT_RADIUS_WIDTHS = 3
_AIRY_WIDTH = {"round": 0.5145, "square": 0.4429}  # FWHM x NA / wavelength
_WINDOW_WIDTHS = 4
_WINDOW_POINTS = 321


@dataclass(frozen=True)
class Colour:
    """The focus at one wavelength. `efficiency` is the bar's at that wavelength."""

    wavelength_nm: float
    focal_um: float
    shift_um: float
    efficiency: float


@dataclass(frozen=True, eq=False)
class Focus(Prediction):
    """A lens's figures. `spot` is the focal plane and `section` is [z, x]; both are intensities."""

    numerical_aperture: float
    focal_um: float
    fwhm_nm: float
    diffraction_limit_nm: float
    strehl: float
    focusing_efficiency: float
    unconverted_in_spot: float
    opposite_helicity_at_focus: float
    focal_shift: tuple[Colour, ...]
    spot: Map
    section: Map


def predict_focus(
    lens: Lens, layout: Layout, turning: Turning, colours: Mapping[float, Turning]
) -> Focus:
    """Find the focus along the axis, then propagate to its plane.

    `colours` has the bar's response at other wavelengths.
    """
    rings, wavelength_um = Rings.of(layout), lens.wavelength_um
    focal_um, peak = _brightest(lens, rings, rings.sums(turning.converted), wavelength_um)
    ideal = rings.area_um2.sum(axis=1) * np.exp(1j * lens.phase_rad(rings.radius_um))
    ideal_peak = _brightest(lens, rings, ideal, wavelength_um)[1]
    opposite = rings.axis(rings.sums(turning.opposite.converted), wavelength_um, np.r_[focal_um])
    cone = lens.aperture.radius_um / hypot(lens.aperture.radius_um, focal_um)
    limit_um = _AIRY_WIDTH[lens.aperture.shape] * wavelength_um / cone
    across_um = np.linspace(-1, 1, _WINDOW_POINTS) * _WINDOW_WIDTHS * limit_um
    spot, section = _around(lens, layout, turning.converted, focal_um, across_um)
    haze = Source(layout, turning.unconverted, wavelength_um)
    haze_plane = haze.plane(focal_um, lens.aperture.reach_um, across_um[-1])
    fwhm_um, budget = spot_width(spot), power_budget(layout, turning)
    pixel_share = (across_um[1] - across_um[0]) ** 2 / rings.area_um2.sum()
    in_spot = (spot.radius <= SPOT_RADIUS_WIDTHS * fwhm_um) * pixel_share
    haze_spot = intensity(haze_plane.window(across_um, across_um))
    return Focus(
        **budget,
        numerical_aperture=lens.numerical_aperture,
        focal_um=focal_um,
        fwhm_nm=fwhm_um * 1e3,
        diffraction_limit_nm=limit_um * 1e3,
        strehl=float(spot.values.max() / ideal_peak / budget["converted"]),
        focusing_efficiency=float((spot.values * in_spot).sum()),
        unconverted_in_spot=float((haze_spot.values * in_spot).sum()),
        opposite_helicity_at_focus=float(opposite[0] / peak),
        focal_shift=_focal_shift(lens, rings, {**colours, lens.wavelength_nm: turning}, focal_um),
        spot=spot,
        section=section,
    )


def _around(
    lens: Lens, layout: Layout, amplitudes: np.ndarray, focal_um: float, across_um: np.ndarray
) -> tuple[Map, Map]:
    depth_um = min(2 * _depth_um(lens, lens.wavelength_um), focal_um / 2)
    source = Source(layout, amplitudes, lens.wavelength_um)
    plane = source.plane(focal_um, lens.aperture.reach_um, across_um[-1], depth_um)
    section = plane.section(across_um, focal_um + np.linspace(-depth_um, depth_um, 201))
    return intensity(plane.window(across_um, across_um)), intensity(section)


def _focal_shift(
    lens: Lens, rings: Rings, colours: Mapping[float, Turning], focal_um: float
) -> tuple[Colour, ...]:
    found = []
    for wavelength_nm, turning in sorted(colours.items()):
        z_um, _ = _brightest(lens, rings, rings.sums(turning.converted), wavelength_nm / 1e3)
        found.append(Colour(wavelength_nm, z_um, z_um - focal_um, abs(turning.geometric) ** 2))
    return tuple(found)


def _depth_um(lens: Lens, wavelength_um: float) -> float:
    """From the focus to the first dark point on the axis."""
    return wavelength_um / (1 - sqrt(1 - lens.numerical_aperture**2))


def _brightest(
    lens: Lens, rings: Rings, sums: np.ndarray, wavelength_um: float
) -> tuple[float, float]:
    """The distance and intensity of the brightest point on the axis.

    The scan covers where the central and the outermost rays cross it, and well beyond.
    """
    stretch, depth_um = wavelength_um / lens.wavelength_um, _depth_um(lens, wavelength_um)
    central_um, sine = lens.focal_um / stretch, min(lens.steepest * stretch, 1)
    outer_um = lens.aperture.reach_um * sqrt(1 - sine**2) / sine
    low = max(min(central_um, outer_um) - 8 * depth_um, 0.3 * central_um)
    high = min(max(central_um, outer_um) + 8 * depth_um, 3 * central_um)
    z_um = np.linspace(low, high, 64 + int(6 * (high - low) / depth_um))
    for _ in range(4):
        along = rings.axis(sums, wavelength_um, z_um)
        best = int(along.argmax())
        found = float(z_um[best]), float(along[best])
        z_um = np.linspace(z_um[max(best - 1, 0)], z_um[min(best + 1, len(z_um) - 1)], 17)
    return found
