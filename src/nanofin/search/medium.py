"""What the bar and its substrate are made of."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nanofin.cells.limits import GLASS_N
from nanofin.common.errors import InputError
from nanofin.materials import lookup

GLASS_CLEAR_NM = (200.0, 2500.0)
_CLEAR_K = 2e-4


@dataclass(frozen=True)
class Medium:
    """A `material`, or `n` and `k`; and a substrate's index or name, which defaults to glass."""

    material: str | Path | None = None
    n: float | None = None
    k: float | None = None
    substrate: float | str | Path | None = None

    def __post_init__(self) -> None:
        named = self.material is not None
        if named == (self.n is not None) or (named and self.k is not None):
            raise InputError("Give either a material, or n and k.")

    def label(self, wavelength_nm: float) -> str:
        """The bar's material and its source."""
        if self.material is None:
            return f"n = {self.n:g}, k = {self.k or 0:g}, as given"
        index = lookup.material(self.material, wavelength_nm)
        return f"{index.name} ({index.source})"

    def optics(self, wavelengths_nm: np.ndarray) -> np.ndarray:
        """(wavelengths, 4): wavelength_nm, n, k and substrate_n."""
        bar: tuple = self.n, self.k or 0.0
        if self.material is not None:
            index = lookup.material(self.material, wavelengths_nm)
            bar = index.n, index.k
        columns = np.broadcast_arrays(wavelengths_nm, *bar, self._substrate_n(wavelengths_nm))
        return np.column_stack(columns).astype(float)

    def optics_where_known(self, wavelengths_nm: np.ndarray) -> np.ndarray:
        """`optics`, without the wavelengths that the materials' data do not reach."""
        rows = []
        for wavelength in wavelengths_nm:
            with suppress(InputError):
                rows.append(self.optics(np.array([wavelength])))
        return np.vstack(rows)

    def _substrate_n(self, wavelengths_nm: np.ndarray) -> np.ndarray | float:
        if self.substrate is None:
            low, high = GLASS_CLEAR_NM
            if wavelengths_nm.min() < low or wavelengths_nm.max() > high:
                raise InputError(
                    f"Glass, the default substrate, is transparent only at {low:g}-{high:g} nm. "
                    "Name the substrate, such as CaF2 or sapphire, or give its index."
                )
            return GLASS_N
        if not isinstance(self.substrate, str | Path):
            return self.substrate
        index = lookup.material(self.substrate, wavelengths_nm)
        if np.max(index.k) > _CLEAR_K:
            raise InputError(
                f"The substrate {index.name} absorbs here (k = {np.max(index.k):.2g}), and the "
                "light has to cross it. Name a clear one, or give an index to ignore the loss."
            )
        return index.n
