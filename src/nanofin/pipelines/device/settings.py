"""The parameters of `device`. The library checks their values; these check names and types."""

from typing import Literal

from pydantic import BaseModel

Size = float | tuple[float, float] | None


class _Strict(BaseModel, extra="forbid"):
    pass


class BarSettings(_Strict):
    """The keywords of `nanofin.design`. None means its default."""

    wavelength_nm: float
    material: str | None = None
    n: float | None = None
    k: float | None = None
    substrate: float | str | None = None
    length_nm: Size = None
    width_nm: Size = None
    height_nm: Size = None
    period_nm: Size = None
    min_feature_nm: float | None = None
    min_gap_nm: float | None = None
    max_aspect: float | None = None
    grid_nm: float | None = None
    tolerance_nm: float | None = None


class LensSettings(_Strict):
    diameter_um: float
    focal_um: float


class DeflectorSettings(_Strict):
    diameter_um: float
    angle_deg: float
    azimuth_deg: float | None = None


class VortexSettings(_Strict):
    diameter_um: float
    charge: int


class HologramSettings(_Strict):
    image: str | None
    diameter_um: float
    field_deg: float | None = None
    offset_deg: float | None = None
    mirror: bool = False
    invert: bool = False


class PhaseMapSettings(_Strict):
    phase: str | None
    unit: str | None = None
    pixel_nm: float | None = None
    diameter_um: float | None = None
    distance_um: float | None = None


class DeviceSettings(_Strict):
    """`kind` names the one of the five sections that a run uses."""

    kind: Literal["lens", "deflector", "vortex", "hologram", "phase_map"]
    aperture: Literal["round", "square"] | None = None
    helicity: Literal[1, -1] = 1
    bar: BarSettings
    lens: LensSettings
    deflector: DeflectorSettings
    vortex: VortexSettings
    hologram: HologramSettings
    phase_map: PhaseMapSettings
