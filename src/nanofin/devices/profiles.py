"""The phase that a lens, a deflector or a vortex plate must add.

Time goes as exp(-iwt), so a phase is a delay, and light turns toward where the phase rises.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from math import cos, hypot, radians, sin
from typing import ClassVar

import numpy as np

from nanofin.common.errors import InputError
from nanofin.devices.aperture import Aperture, Lattice
from nanofin.devices.checks import check_number, check_whole
from nanofin.devices.layout import Pattern

MAX_CHARGE = 200
_VORTEX_CORE = 0.25  # of the radius; no period samples the phase at the very centre


@dataclass(frozen=True, eq=False)
class Profile(ABC):
    """What a device is to do to light of one wavelength."""

    kind: ClassVar[str]
    relief: ClassVar[str]  # what would make the phase less steep
    aperture: Aperture
    wavelength_nm: float

    @property
    def wavelength_um(self) -> float:
        return self.wavelength_nm / 1e3

    @property
    @abstractmethod
    def steepest(self) -> float:
        """The sine of the largest angle through which the phase turns light."""

    @abstractmethod
    def pattern(self, lattice: Lattice) -> Pattern:
        """The phase as a function of position."""

    @property
    def max_period_nm(self) -> float:
        """A period under this one puts two bars or more in each turn of the phase."""
        return self.wavelength_nm / 2 / self.steepest if self.steepest else np.inf

    @property
    def settings(self) -> dict[str, object]:
        """What the user chose, for the record."""
        chosen = {field.name: getattr(self, field.name) for field in fields(self) if field.repr}
        chosen |= {"aperture": self.aperture.shape, "diameter_um": self.aperture.width_um}
        return {"device": self.kind} | {key: np.array(one).item() for key, one in chosen.items()}


@dataclass(frozen=True, eq=False)
class Lens(Profile):
    """The hyperbolic phase that brings a plane wave to one point in air."""

    kind = "lens"
    relief = "lower the numerical aperture"
    focal_um: float

    def __post_init__(self) -> None:
        check_number("focal_um", self.focal_um, above=0)
        if self.focal_um < self.wavelength_um:
            raise InputError(
                f"focal_um is {self.focal_um:g}, under one wavelength. Give it in micrometres."
            )
        if self.fresnel_number < 1:
            raise InputError(
                f"A lens {self.aperture.width_um:g} um across with focal_um {self.focal_um:g} "
                "spans less than one Fresnel zone, so it would not focus there. Keep focal_um "
                f"under {self.fresnel_number * self.focal_um:.4g}, or widen the lens."
            )

    @property
    def fresnel_number(self) -> float:
        radius_um = self.aperture.radius_um
        return radius_um * radius_um / (self.wavelength_um * self.focal_um)

    @property
    def numerical_aperture(self) -> float:
        """To the rim of a round lens, or to the middle of a square one's side."""
        return self.aperture.radius_um / hypot(self.aperture.radius_um, self.focal_um)

    @property
    def steepest(self) -> float:
        return self.aperture.reach_um / hypot(self.aperture.reach_um, self.focal_um)

    def phase_rad(self, radius_um: np.ndarray) -> np.ndarray:
        path_um = np.sqrt(radius_um**2 + self.focal_um**2) - self.focal_um
        return -2 * np.pi * path_um / self.wavelength_um

    def pattern(self, lattice: Lattice) -> Pattern:
        return lambda x_um, y_um: self.phase_rad(np.sqrt(x_um**2 + y_um**2))


@dataclass(frozen=True, eq=False)
class Deflector(Profile):
    """A linear phase. The beam leaves at `angle_deg` from the normal, toward `azimuth_deg`."""

    kind = "deflector"
    relief = "lower the angle"
    angle_deg: float
    azimuth_deg: float

    def __post_init__(self) -> None:
        check_number("angle_deg", self.angle_deg, -90, 90)
        check_number("azimuth_deg", self.azimuth_deg)

    @property
    def steepest(self) -> float:
        return abs(sin(radians(self.angle_deg)))

    def pattern(self, lattice: Lattice) -> Pattern:
        slope = 2 * np.pi * sin(radians(self.angle_deg)) / self.wavelength_um
        azimuth = radians(self.azimuth_deg)
        return lambda x_um, y_um: slope * (x_um * cos(azimuth) + y_um * sin(azimuth))


@dataclass(frozen=True, eq=False)
class Vortex(Profile):
    """A phase that rises by `charge` turns around the centre, counter-clockwise from x to y."""

    kind = "vortex"
    relief = "widen the plate"
    charge: int

    def __post_init__(self) -> None:
        check_whole("charge", self.charge, -MAX_CHARGE, MAX_CHARGE)
        if not self.charge:
            raise InputError("charge is 0, which is no vortex. Give a charge such as 1 or -2.")

    @property
    def steepest(self) -> float:
        core_um = _VORTEX_CORE * self.aperture.radius_um
        return abs(self.charge) * self.wavelength_um / (2 * np.pi * core_um)

    def pattern(self, lattice: Lattice) -> Pattern:
        return lambda x_um, y_um: self.charge * np.arctan2(y_um, x_um)
