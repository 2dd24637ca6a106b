"""Scalar propagation in air of the field that leaves the bars.

Lengths are in micrometres. A direction is its pair of sines (along x, along y). The incident
wave has intensity 1, and each plane wave's squared amplitude is its power.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

from nanofin.devices.aperture import Lattice, bands
from nanofin.devices.layout import EMPTY, Layout
from nanofin.devices.rotations import LEVELS

_MARGIN_ZONES = 3  # Fresnel zone widths kept past the last ray that can reach the window
_TAPER_ZONES = 5  # and the width over which the waves past those are faded out
_SECTION_SLICES = 1024
_RINGS_A_PITCH = 8


@dataclass(frozen=True, eq=False)
class Map:
    """Values [y, x] at evenly spaced, rising coordinates."""

    values: np.ndarray
    x: np.ndarray
    y: np.ndarray

    @property
    def peak(self) -> tuple[float, float]:
        """The x and y of the largest value."""
        row, column = np.unravel_index(self.values.argmax(), self.values.shape)
        return float(self.x[column]), float(self.y[row])

    @property
    def radius(self) -> np.ndarray:
        return np.hypot(self.x, self.y[:, None])

    def binned(self, most: int) -> "Map":
        """Sums over square blocks, so that no side is longer than `most`."""
        step = -(-max(self.values.shape) // most)
        rows, columns = (np.arange(0, count, step) for count in self.values.shape)
        sums = np.add.reduceat(np.add.reduceat(self.values, columns, axis=1), rows, axis=0)
        x = self.x[columns] + (step - 1) / 2 * (self.x[1] - self.x[0])
        y = self.y[rows] + (step - 1) / 2 * (self.y[1] - self.y[0])
        return Map(sums, x, y)


def intensity(field: Map) -> Map:
    return Map(np.abs(field.values) ** 2, field.x, field.y)


def _waves(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return _phasor(np.multiply.outer(first, second))


def _phasor(turns: np.ndarray) -> np.ndarray:
    """exp(2 pi i turns). Whole turns go first, so that single precision is enough."""
    angle = (2 * np.pi * (turns - np.rint(turns))).astype(np.float32)
    return np.cos(angle) + 1j * np.sin(angle)


@dataclass(frozen=True, eq=False)
class Source:
    """The field on top of the bars: `amplitudes[level]` at each site. It is never held whole."""

    layout: Layout
    amplitudes: np.ndarray
    wavelength_um: float

    @property
    def lattice(self) -> Lattice:
        return self.layout.lattice

    @cached_property
    def _table(self) -> np.ndarray:
        return np.append(self.amplitudes, 0).astype(np.complex64)

    def spectrum(self, span_um: float, sine: float) -> Map:
        """The mean over the bars of the field times exp(-ik.r), for sines up to `sine`.

        The plane waves repeat after at least `span_um`.
        """
        lattice, levels = self.lattice, self.layout.levels
        size = fft.next_fast_len(max(int(np.ceil(span_um / lattice.pitch_um)), *lattice.shape))
        step = self.wavelength_um / (size * lattice.pitch_um)
        orders = np.arange(-int(sine / step) - 1, int(sine / step) + 2)
        kept, sines = orders % size, orders * step
        half_way = np.empty((len(orders), len(levels)), dtype=np.complex64)
        for rows in bands(len(levels), size):
            half_way[:, rows] = fft.fft(self._table[levels[rows]], size)[:, kept].T
        corner = np.array([lattice.x_um[0], lattice.y_um[0]])
        from_x, from_y = _waves(-corner / self.wavelength_um, sines)
        values = np.empty((len(orders), len(orders)), dtype=np.complex64)
        for part in bands(len(orders), size):
            shift = from_y[:, None] * from_x[part] / np.float32(self.layout.bars)
            values[:, part] = fft.fft(half_way[part], size)[:, kept].T * shift
        return Map(values, sines, sines)

    def far_power(self, span_um: float, sine: float) -> Map:
        """The share of the incident power in each sample of the spectrum that propagates."""
        power = intensity(self.spectrum(span_um, sine))
        cycles = (power.x[1] - power.x[0]) * self.lattice.pitch_um / self.wavelength_um
        for rows in bands(*power.values.shape):
            inside = power.x**2 + power.y[rows, None] ** 2 < 1
            power.values[rows] *= inside * np.float32(self.layout.bars * cycles**2)
        return power

    def far_window(self, x_sines: np.ndarray, y_sines: np.ndarray) -> Map:
        """The spectrum on any grid of directions."""
        along_y = _waves(-y_sines / self.wavelength_um, self.lattice.y_um)
        return Map(along_y @ self._along_x(x_sines), x_sines, y_sines)

    def far_points(self, x_sines: np.ndarray, y_sines: np.ndarray) -> np.ndarray:
        """The spectrum in any list of directions."""
        along_y = _waves(self.lattice.y_um, -y_sines / self.wavelength_um)
        return (along_y * self._along_x(x_sines)).sum(axis=0)

    def _along_x(self, sines: np.ndarray) -> np.ndarray:
        levels = self.layout.levels
        waves = _waves(self.lattice.x_um, -sines / self.wavelength_um) / self.layout.bars
        return np.vstack([self._table[levels[rows]] @ waves for rows in bands(*levels.shape)])

    def plane(self, z_um: float, reach_um: float, window_um: float, depth_um: float = 0) -> "Plane":
        """Propagate by the angular spectrum, from bars within `reach_um` of the axis.

        The result holds within `window_um` of the axis and `depth_um` of the plane. Waves that
        land farther out are dropped; that stops them wrapping around, and needs little padding.
        """
        near_um, far_um = z_um - depth_um, z_um + depth_um
        last_ray_um = reach_um + window_um
        zone_um = np.sqrt(self.wavelength_um * near_um)
        oblique_um = zone_um * (1 + (last_ray_um / near_um) ** 2) ** 0.75
        zone_um = min(oblique_um, max(zone_um, last_ray_um / 4, 16 * self.wavelength_um))
        kept_um = last_ray_um + _MARGIN_ZONES * zone_um
        dropped_um = kept_um + _TAPER_ZONES * zone_um
        span_um = self.lattice.size_um / 2 + window_um + _MARGIN_ZONES * zone_um
        span_um += dropped_um * far_um / near_um
        waves = self.spectrum(span_um, dropped_um / np.hypot(dropped_um, near_um))
        cycles = (waves.x[1] - waves.x[0]) * self.lattice.pitch_um / self.wavelength_um
        for rows in bands(*waves.values.shape):
            sine2 = waves.x**2 + waves.y[rows, None] ** 2
            cosine = np.sqrt(np.maximum(1 - sine2, 1e-12))
            lands_um = near_um * np.sqrt(sine2) / cosine
            fade = np.clip((dropped_um - lands_um) / (dropped_um - kept_um), 0, 1)
            weight = (fade**2 * (3 - 2 * fade) * self.layout.bars * cycles**2).astype(np.float32)
            waves.values[rows] *= weight * _phasor(cosine * z_um / self.wavelength_um)
        return Plane(waves, self.wavelength_um, z_um)


@dataclass(frozen=True, eq=False)
class Plane:
    """The plane waves that make up the field at one height."""

    waves: Map
    wavelength_um: float
    z_um: float

    def window(self, x_um: np.ndarray, y_um: np.ndarray) -> Map:
        """The field on any grid of points."""
        along_x = _waves(self.waves.x / self.wavelength_um, x_um)
        along_y = _waves(y_um, self.waves.y / self.wavelength_um)
        return Map(along_y @ self.waves.values @ along_x, x_um, y_um)

    def overview(self, half_width_um: float) -> Map:
        """The field around the axis, sampled as finely as its steepest wave needs."""
        count, size = len(self.waves.x), fft.next_fast_len(len(self.waves.x))
        step_um = self.wavelength_um / (self.waves.x[1] - self.waves.x[0]) / size
        kept = np.arange(-int(half_width_um / step_um) - 1, int(half_width_um / step_um) + 2)
        values = self.waves.values
        for _ in "xy":
            parts = bands(len(values), count)
            values = np.vstack(
                [fft.ifft(values[p], size, norm="forward")[:, kept] for p in parts]
            ).T
        back = _phasor(kept * step_um * self.waves.x[0] / self.wavelength_um)
        return Map(values * back * back[:, None], kept * step_um, kept * step_um)

    def section(self, x_um: np.ndarray, z_um: np.ndarray) -> Map:
        """The field [z, x] at y = 0. Waves of nearly equal steepness advance together."""
        waves, count = self.waves, len(self.waves.x)
        lags = np.linspace(0, 1 - np.sqrt(max(1 - waves.x[0] ** 2, 0)), _SECTION_SLICES)
        sums = np.zeros(_SECTION_SLICES * count, dtype=np.complex64)
        for rows in bands(count, count):
            lag = 1 - np.sqrt(np.maximum(1 - waves.x**2 - waves.y[rows, None] ** 2, 0))
            slices = np.minimum(np.rint(lag / lags[1]).astype(np.intp), _SECTION_SLICES - 1)
            np.add.at(sums, (slices * count + np.arange(count)).ravel(), waves.values[rows].ravel())
        along_z = _waves((z_um - self.z_um) / self.wavelength_um, 1 - lags)
        along_x = _waves(waves.x / self.wavelength_um, x_um)
        return Map(along_z @ sums.reshape(-1, count) @ along_x, x_um, z_um)


@dataclass(frozen=True, eq=False)
class Rings:
    """A layout in thin rings: `area_um2[ring, level]`. That is all that the axis sees of it."""

    radius_um: np.ndarray
    area_um2: np.ndarray

    @classmethod
    def of(cls, layout: Layout) -> "Rings":
        lattice = layout.lattice
        width_um = lattice.pitch_um / _RINGS_A_PITCH
        count = int(np.hypot(lattice.x_um[0], lattice.y_um[0]) / width_um) + 2
        area, moment = np.zeros(count * LEVELS), np.zeros(count)
        for rows in bands(*lattice.shape):
            filled = layout.levels[rows] != EMPTY
            radius_um = np.sqrt(lattice.x_um**2 + lattice.y_um[rows, None] ** 2)[filled]
            ring = (radius_um / width_um).astype(np.intp)
            np.add.at(area, ring * LEVELS + layout.levels[rows][filled], 1.0)
            moment += np.bincount(ring, radius_um, count)
        bars = area.reshape(count, LEVELS).sum(axis=1)
        used = bars > 0
        return cls(moment[used] / bars[used], area.reshape(-1, LEVELS)[used] * lattice.pitch_um**2)

    def sums(self, amplitudes: np.ndarray) -> np.ndarray:
        """The field's integral over each ring."""
        return self.area_um2 @ amplitudes.real + 1j * (self.area_um2 @ amplitudes.imag)

    def axis(self, sums: np.ndarray, wavelength_um: float, z_um: np.ndarray) -> np.ndarray:
        """The intensity on the axis, where the angular spectrum has a closed form.

        It is the first Rayleigh-Sommerfeld integral, which needs no padding at any distance.
        """
        field = np.empty(len(z_um), dtype=complex)
        for part in bands(len(z_um), len(sums)):
            z = z_um[part, None]
            path = np.sqrt(self.radius_um**2 + z**2)
            spread = z / path**2 * (1 / (2 * np.pi * path) - 1j / wavelength_um)
            field[part] = (spread * _phasor(path / wavelength_um)) @ sums
        return np.abs(field) ** 2
