"""Where a deflector, a vortex plate or a phase map sends a plane wave."""

from dataclasses import dataclass
from math import asin, atan2, degrees, hypot

import numpy as np

from nanofin.devices.layout import Layout
from nanofin.devices.phasemap import PhaseMap
from nanofin.devices.prediction import Prediction, power_budget, spot_width
from nanofin.devices.profiles import Deflector, Profile, Vortex
from nanofin.devices.propagation import Map, Source, intensity
from nanofin.devices.rotations import Turning

_PICTURE_POINTS = 400
_WINDOW = np.linspace(-1, 1, 161)


@dataclass(frozen=True, eq=False)
class Beam(Prediction):
    """A deflector's brightest direction. `far_field` is power over sines; `spot` is a close-up."""

    angle_deg: float
    azimuth_deg: float
    divergence_deg: float
    far_field: Map
    spot: Map


@dataclass(frozen=True, eq=False)
class Doughnut(Prediction):
    """A vortex's far field. `field` is its complex amplitude over sines."""

    charge: int
    purity: float
    ring_deg: float
    centre_intensity: float
    field: Map


@dataclass(frozen=True, eq=False)
class Scatter(Prediction):
    """A phase map's far field and, if a distance was given, the intensity in that plane."""

    far_field: Map
    peak_x_um: float | None = None
    peak_y_um: float | None = None
    peak_intensity: float | None = None
    plane: Map | None = None
    spot: Map | None = None


def predict_beam(deflector: Deflector, layout: Layout, turning: Turning) -> Beam:
    """Find the brightest of all directions. It is named with the sign that the user chose."""
    source = Source(layout, turning.converted, deflector.wavelength_um)
    power = source.far_power(1.5 * layout.lattice.size_um, _zone_edge(source))
    x, y = power.peak
    window = _WINDOW * min(4 * _resolution(source), _zone_edge(source))
    spot = intensity(source.far_window(x + window, y + window))
    x, y = spot.peak
    close = _WINDOW[::4] * (window[1] - window[0])
    x, y = intensity(source.far_window(x + close, y + close)).peak
    sign = -1 if deflector.angle_deg < 0 else 1
    sine, half_width = min(hypot(x, y), 1), spot_width(spot) / 2
    return Beam(
        **power_budget(layout, turning),
        angle_deg=sign * degrees(asin(sine)),
        azimuth_deg=round(degrees(atan2(sign * y, sign * x)), 4) % 360,
        divergence_deg=degrees(asin(min(sine + half_width, 1)) - asin(max(sine - half_width, -1))),
        far_field=power.binned(_PICTURE_POINTS // 2),
        spot=spot,
    )


def predict_doughnut(vortex: Vortex, layout: Layout, turning: Turning) -> Doughnut:
    """Measure the charge as the strongest azimuthal harmonic on the far field's brightest ring."""
    source = Source(layout, turning.converted, vortex.wavelength_um)
    window = np.linspace(-1, 1, 241) * (0.7 * abs(vortex.charge) + 4) * _resolution(source)
    field = source.far_window(window, window)
    bright, step = intensity(field), window[1] - window[0]
    ring = np.rint(bright.radius / step).astype(int).ravel()
    mean = np.bincount(ring, bright.values.ravel()) / np.bincount(ring)
    sine = min(int(mean[: len(window) // 2].argmax()) * step, 1)
    points = 4 * abs(int(vortex.charge)) + 64
    around = sine * np.exp(2j * np.pi * np.arange(points) / points)
    harmonics = np.abs(np.fft.fft(source.far_points(around.real, around.imag))) ** 2
    return Doughnut(
        **power_budget(layout, turning),
        charge=round(np.fft.fftfreq(points, 1 / points)[harmonics.argmax()]),
        purity=float(harmonics.max() / harmonics.sum()),
        ring_deg=degrees(asin(sine)),
        centre_intensity=float(mean[0] / mean.max()),
        field=field,
    )


def predict_scatter(phase_map: PhaseMap, layout: Layout, turning: Turning) -> Scatter:
    """The far field, out to past the steepest angle, and the plane at the map's distance."""
    source = Source(layout, turning.converted, phase_map.wavelength_um)
    size_um, budget = layout.lattice.size_um, power_budget(layout, turning)
    sine = min(1.5 * phase_map.steepest + 8 * _resolution(source), _zone_edge(source))
    span_um = max(size_um, _PICTURE_POINTS / 2 * phase_map.wavelength_um / sine)
    far_field = source.far_power(span_um, sine).binned(_PICTURE_POINTS)
    if phase_map.distance_um is None:
        return Scatter(**budget, far_field=far_field)
    plane, spot = _plane_and_spot(phase_map, source, phase_map.distance_um)
    x_um, y_um = spot.peak
    peak = float(spot.values.max())
    return Scatter(
        **budget,
        far_field=far_field,
        peak_x_um=x_um,
        peak_y_um=y_um,
        peak_intensity=peak,
        plane=plane,
        spot=spot,
    )


def _plane_and_spot(profile: Profile, source: Source, z_um: float) -> tuple[Map, Map]:
    """The intensity over the device's own extent, and around its brightest point."""
    half_um = source.lattice.size_um / 2
    plane = source.plane(z_um, profile.aperture.reach_um, half_um * np.sqrt(2))
    overview = intensity(plane.overview(half_um))
    x_um, y_um = overview.peak
    width_um = source.wavelength_um / 2 * hypot(half_um, z_um) / half_um
    window = _WINDOW * min(4 * width_um, half_um / 2)
    spot = intensity(plane.window(x_um + window, y_um + window))
    return overview.binned(_PICTURE_POINTS), spot


def _resolution(source: Source) -> float:
    """The step in sine that the aperture resolves."""
    return source.wavelength_um / source.lattice.size_um


def _zone_edge(source: Source) -> float:
    """The largest sine that the lattice can tell from its aliases."""
    return min(source.wavelength_um / 2 / source.lattice.pitch_um, 1)
