"""A device's outline, and the lattice of bars that fills it."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import hypot, pi

import numpy as np

from nanofin.common.errors import InputError
from nanofin.devices.checks import check_choice, check_number

MIN_BARS_ACROSS = 4
MAX_BARS_ACROSS = 10_000
MAX_SIZE_UM = 200_000  # GDSII's 32-bit coordinates reach 214 mm on a grid of 0.1 nm
GDSII_BYTES_A_BAR = 32
_SITES_AT_ONCE = 1 << 18


@dataclass(frozen=True, eq=False)
class Lattice:
    """Sites centred on the origin. Arrays over it are indexed [y, x], both rising."""

    pitch_nm: float
    x_um: np.ndarray
    y_um: np.ndarray

    @property
    def pitch_um(self) -> float:
        return self.pitch_nm / 1e3

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.y_um), len(self.x_um)

    @property
    def size_um(self) -> float:
        """The longer side."""
        return max(self.shape) * self.pitch_um


def bands(rows: int, columns: int) -> Iterator[slice]:
    """Groups of rows that are small enough to stay in the processor's cache."""
    step = max(1, _SITES_AT_ONCE // columns)
    return (slice(start, start + step) for start in range(0, rows, step))


@dataclass(frozen=True)
class Aperture:
    """A round or square outline. Only a phase map's may have a height other than its width."""

    shape: str
    width_um: float
    height_um: float

    def __post_init__(self) -> None:
        check_choice("aperture", self.shape, "round", "square")
        check_number("diameter_um", self.width_um, above=0)

    @property
    def radius_um(self) -> float:
        """The radius of the largest circle inside."""
        return min(self.width_um, self.height_um) / 2

    @property
    def reach_um(self) -> float:
        """How far the farthest point is from the centre."""
        if self.shape == "round":
            return self.radius_um
        return hypot(self.width_um, self.height_um) / 2

    def holds(self, x_um: np.ndarray, y_um: np.ndarray) -> np.ndarray:
        """Which of the lattice's sites get a bar."""
        return x_um**2 + y_um**2 <= self.reach_um**2

    def check_size(self, period_nm: float) -> None:
        """Refuse a device that is too large at this period, and so at every smaller one."""
        size_um = max(self.width_um, self.height_um)
        most_um = min(MAX_BARS_ACROSS * period_nm / 1e3, MAX_SIZE_UM)
        if size_um <= most_um * (1 + 1e-9):
            return
        area_um2 = self.width_um * self.height_um
        if self.shape == "round":
            area_um2 = pi * self.radius_um * self.radius_um
        bars = area_um2 / (period_nm / 1e3) ** 2
        raise InputError(
            f"A device {size_um:g} um across has about {bars / 1e6:,.0f} million bars at a period "
            f"of {period_nm:.4g} nm, and its GDSII file would take about "
            f"{bars * GDSII_BYTES_A_BAR / 1e9:,.1f} GB. The limit is {MAX_BARS_ACROSS:,} bars "
            f"across, and {MAX_SIZE_UM / 1e3:g} mm. Keep it under {most_um:,.0f} um."
        )

    def lattice(self, period_nm: float, grid_nm: float) -> Lattice:
        """The sites that cover the outline. The pitch is the period, put on the grid."""
        self.check_size(period_nm)
        pitch_nm = round(period_nm / grid_nm) * grid_nm
        counts = [round(size * 1e3 / period_nm) for size in (self.width_um, self.height_um)]
        if min(counts) < MIN_BARS_ACROSS:
            raise InputError(
                f"A device {2 * self.radius_um:g} um across holds fewer than {MIN_BARS_ACROSS} "
                f"bars of period {period_nm:g} nm. Give its size in micrometres."
            )
        x_um, y_um = ((np.arange(n) - (n - 1) / 2) * pitch_nm / 1e3 for n in counts)
        return Lattice(pitch_nm, x_um, y_um)
