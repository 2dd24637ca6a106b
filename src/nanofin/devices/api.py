"""`nanofin.lens`, `deflector`, `vortex`, `hologram` and `phase_map`.

Each takes its bar as `cell`, or designs one from the keywords of `nanofin.design`, such as
`material`, `wavelength_nm` and `height_nm`. With `cell`, the fabrication rules (`min_feature_nm`,
`min_gap_nm`, `max_aspect`) still apply. `aperture` is round or square, and `helicity` is that of
the incident light: +1 for x + iy, or -1.
"""

from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from nanofin.cells.cell import Cell
from nanofin.devices.aperture import Aperture
from nanofin.devices.bar import BarRequest
from nanofin.devices.checks import check_choice
from nanofin.devices.device import Device, build
from nanofin.devices.holography import Hologram, image_brightness
from nanofin.devices.phasemap import Phase, make_phase_map
from nanofin.devices.profiles import Deflector, Lens, Profile, Vortex


def lens(
    *,
    diameter_um: float,
    focal_um: float,
    aperture: str = "round",
    helicity: int = 1,
    cell: Cell | None = None,
    **bar: Any,
) -> Device:
    """A lens that focuses a plane wave `focal_um` above the bars, in air.

    >>> device = lens(diameter_um=100, focal_um=200, material="GaN", wavelength_nm=532)
    >>> device.write("lens.gds")
    >>> device.predict().fwhm_nm
    """
    request, outline = BarRequest(cell, bar), Aperture(aperture, diameter_um, diameter_um)
    return _device(Lens(outline, request.wavelength_nm, focal_um), request, helicity)


def deflector(
    *,
    diameter_um: float,
    angle_deg: float,
    azimuth_deg: float = 0.0,
    aperture: str = "round",
    helicity: int = 1,
    cell: Cell | None = None,
    **bar: Any,
) -> Device:
    """A grating that turns a plane wave by `angle_deg`, toward +x or toward `azimuth_deg`."""
    request, outline = BarRequest(cell, bar), Aperture(aperture, diameter_um, diameter_um)
    profile = Deflector(outline, request.wavelength_nm, angle_deg, azimuth_deg)
    return _device(profile, request, helicity)


def vortex(
    *,
    diameter_um: float,
    charge: int = 1,
    aperture: str = "round",
    helicity: int = 1,
    cell: Cell | None = None,
    **bar: Any,
) -> Device:
    """A plate that adds exp(i charge azimuth), with the azimuth counter-clockwise from x to y."""
    request, outline = BarRequest(cell, bar), Aperture(aperture, diameter_um, diameter_um)
    return _device(Vortex(outline, request.wavelength_nm, charge), request, helicity)


def hologram(
    image: str | Path | ArrayLike,
    *,
    diameter_um: float,
    field_deg: float = 30.0,
    offset_deg: float = 0.0,
    mirror: bool = False,
    invert: bool = False,
    aperture: str = "square",
    helicity: int = 1,
    cell: Cell | None = None,
    **bar: Any,
) -> Device:
    """A hologram that draws an image (a file, or an array with its top row first) far away.

    The image spans `field_deg` along x, centred `offset_deg` toward +x. It reads the right way
    looking toward the device; with `mirror`, on an opaque screen seen from the device's side.
    Light goes where the image is bright; with `invert`, where it is dark.
    """
    request, outline = BarRequest(cell, bar), Aperture(aperture, diameter_um, diameter_um)
    name, brightness = image_brightness(image, mirror=mirror, invert=invert)
    profile = Hologram(
        outline, request.wavelength_nm, name, field_deg, offset_deg, mirror, invert, brightness
    )
    return _device(profile, request, helicity)


def phase_map(
    phase: Phase,
    *,
    unit: str | None = None,
    pixel_nm: float | None = None,
    diameter_um: float | None = None,
    distance_um: float | None = None,
    aperture: str = "square",
    helicity: int = 1,
    cell: Cell | None = None,
    **bar: Any,
) -> Device:
    """A device that delays the light by `phase`, in `unit` (deg, rad or turns).

    `phase` is a function of x and y in micrometres, an array with its top row first, or a file
    of one (.npy, text, or a grey image). NaN leaves a site empty. An array's size comes from
    `pixel_nm` or `diameter_um` (its width); with neither, each value is one bar of a fixed
    period. With `distance_um`, the prediction includes the plane at that height.
    """
    request = BarRequest(cell, bar)
    profile = make_phase_map(
        phase,
        unit=unit,
        pixel_nm=pixel_nm,
        diameter_um=diameter_um,
        aperture=aperture,
        distance_um=distance_um,
        wavelength_nm=request.wavelength_nm,
        period_nm=request.fixed_period_nm,
    )
    return _device(profile, request, helicity)


def _device(profile: Profile, request: BarRequest, helicity: int) -> Device:
    check_choice("helicity", helicity, 1, -1)
    return build(profile, request.choose(profile), int(helicity))
