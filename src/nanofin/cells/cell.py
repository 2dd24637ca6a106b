"""One bar in its unit cell."""

from dataclasses import dataclass
from math import hypot
from pathlib import Path

import numpy as np

from nanofin.cells.limits import CELL_COLUMNS, GLASS_N, check_values
from nanofin.common.errors import InputError


@dataclass(frozen=True, init=False)
class Cell:
    """A bar on a substrate in a square lattice, at one wavelength. Give `n` and `k`, or `material`.

    The length lies along x at rotation 0.
    """

    length_nm: float
    width_nm: float
    height_nm: float
    period_nm: float
    wavelength_nm: float
    n: float
    k: float
    substrate_n: float

    def __init__(
        self,
        length_nm: float,
        width_nm: float,
        height_nm: float,
        period_nm: float,
        wavelength_nm: float,
        n: float | None = None,
        k: float | None = None,
        substrate_n: float = GLASS_N,
        *,
        material: str | Path | None = None,
    ) -> None:
        if (material is None) == (n is None) or (material is not None and k is not None):
            raise InputError("Cell: give either n and k, or material.")
        if material is not None:
            from nanofin.materials import lookup

            index = lookup.material(material, wavelength_nm)
            n, k = index.n, index.k
        given = (length_nm, width_nm, height_nm, period_nm, wavelength_nm, n, k or 0, substrate_n)
        for name, value in zip(CELL_COLUMNS, given, strict=True):
            try:
                object.__setattr__(self, name, float(value))  # type: ignore[arg-type]
            except (TypeError, ValueError):
                raise InputError(f"Cell: {name} is {value!r}. Give a number.") from None
        check_values(self.values[None], lambda _: "Cell", fit=False)

    @property
    def values(self) -> np.ndarray:
        """The eight numbers, in the order of `CELL_COLUMNS`."""
        return np.array([getattr(self, name) for name in CELL_COLUMNS])

    @property
    def gap_nm(self) -> float:
        """The least distance to a neighbour, over all rotations of both."""
        return self.period_nm - hypot(self.length_nm, self.width_nm)

    def check_fit(self) -> None:
        """Refuse a bar that would touch its neighbours at some rotation."""
        if self.gap_nm < 0:
            check_values(self.values[None], lambda _: "Cell")
