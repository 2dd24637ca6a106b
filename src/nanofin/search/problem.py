"""A design problem: the user's words turned into numbers, with defaults filled in."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path

import numpy as np

from nanofin.cells.cell import Cell
from nanofin.cells.limits import MIN_SIZE_NM, check_values
from nanofin.common.errors import InputError
from nanofin.search.medium import Medium
from nanofin.search.rules import Range, Rules, Space
from nanofin.surrogate.domain import DOMAIN

Size = float | Range | None
BAND_POINTS = 7
MAX_WAVELENGTHS = 32


@dataclass(frozen=True, eq=False)
class Problem:
    """Where to search, and in what light."""

    optics: np.ndarray  # (wavelengths, 4): wavelength_nm, n, k, substrate_n
    space: Space
    tolerance_nm: float
    medium: Medium

    @property
    def material(self) -> str:
        """The bar's material and its source."""
        return self.medium.label(self.optics[0, 0])

    @property
    def rules(self) -> Rules:
        return self.space.rules

    def cell(self, length_nm: float, width_nm: float, height_nm: float, period_nm: float) -> Cell:
        """A bar at the middle wavelength."""
        return Cell(length_nm, width_nm, height_nm, period_nm, *self.optics[len(self.optics) // 2])

    def cells(self, sizes: np.ndarray) -> np.ndarray:
        """(bars, wavelengths, errors, 8): each bar as drawn, then with each fabrication error."""
        made = sizes[:, None, None, :] + fabrication_errors(self.tolerance_nm)
        return np.concatenate(np.broadcast_arrays(made, self.optics[:, None, :]), axis=-1)


def fabrication_errors(tolerance_nm: float) -> np.ndarray:
    """Offsets of the four sizes: the drawn outline and its four corners, at three heights each."""
    if not tolerance_nm:
        return np.zeros((1, 4))
    outlines = ((0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))
    return tolerance_nm * np.array([(*sides, up, 0) for sides in outlines for up in (0, -2, 2)])


def make_problem(
    *,
    wavelength_nm: float | Sequence[float] | None = None,
    band_nm: Range | None = None,
    material: str | Path | None = None,
    n: float | None = None,
    k: float | None = None,
    substrate: float | str | None = None,
    length_nm: Size = None,
    width_nm: Size = None,
    height_nm: Size = None,
    period_nm: Size = None,
    max_period_nm: float | None = None,
    min_feature_nm: float | None = None,
    min_gap_nm: float | None = None,
    max_aspect: float | None = None,
    grid_nm: float | None = None,
    tolerance_nm: float | None = None,
    long_side_first: bool = True,
) -> Problem:
    """Check a problem and fill in its defaults. None always means the default."""
    wavelengths = _wavelengths(wavelength_nm, band_nm)
    medium = Medium(material, n, k, substrate)
    optics = medium.optics(wavelengths)
    _check_cells(optics, wavelengths[:, None] * [0.2, 0.2, 0.5, 0.5])
    given = (min_feature_nm, min_gap_nm, max_aspect, grid_nm)
    rules = Rules(
        *(a if b is None else b for a, b in zip(vars(Rules()).values(), given, strict=True))
    )
    period = _period_range(optics, period_nm, max_period_nm, rules)
    shortest, longest = wavelengths[0], wavelengths[-1]
    least_side = min(DOMAIN["width"][0] * longest, period[1] / 4)
    height = (np.ceil(DOMAIN["height"][0] * longest), np.floor(DOMAIN["height"][1] * shortest))
    length, width = (
        _range(name, size, (least_side, np.inf))
        for name, size in (("length_nm", length_nm), ("width_nm", width_nm))
    )
    heights = _range("height_nm", height_nm, (min(height), max(height)))
    space = Space(length, width, heights, period, rules, long_side_first)
    for corner in (0.0, 1.0):
        _check_cells(optics, space.sizes(np.full((1, 4), corner)))
    return Problem(optics, space, _tolerance(tolerance_nm, space), medium)


def _wavelengths(
    wavelength_nm: float | Sequence[float] | None, band_nm: Range | None
) -> np.ndarray:
    if (wavelength_nm is None) == (band_nm is None):
        raise InputError("Give either a wavelength (or several) or a band.")
    if band_nm is not None:
        wavelength_nm = np.linspace(*_range("band_nm", band_nm, band_nm), BAND_POINTS).tolist()
    wavelengths = np.unique(np.asarray(wavelength_nm, dtype=float))
    if not 1 <= len(wavelengths) <= MAX_WAVELENGTHS:
        raise InputError(f"Give 1 to {MAX_WAVELENGTHS} wavelengths, not {len(wavelengths)}.")
    for wavelength in wavelengths:
        if not 100 <= wavelength < np.inf:
            raise InputError(f"The wavelength is {wavelength:g}. Give nanometres, 100 or more.")
    return wavelengths


def _period_range(optics: np.ndarray, given: Size, cap_nm: float | None, rules: Rules) -> Range:
    cap = np.inf if cap_nm is None else cap_nm
    if given is not None:
        low, high = _range("period_nm", given, (0, 0))
        if low > cap:
            raise InputError(f"A period of {low:g} nm is too coarse. Give {cap:.0f} nm or less.")
        return low, min(high, cap)
    first_diffraction = (optics[:, 0] / optics[:, 3]).min()
    high = float(min(rules.up(first_diffraction) - rules.grid_nm, rules.down(cap)))
    low = DOMAIN["period"][0] * optics[-1, 0]
    return float(rules.up(low if low < 0.85 * high else 0.6 * high)), high


def _range(name: str, given: Size, default: Range) -> Range:
    if given is None:
        return default
    try:
        low, high = np.broadcast_to(np.asarray(given, dtype=float), 2).tolist()
    except (TypeError, ValueError):
        raise InputError(f"{name} is {given!r}. Give a number, or a low and a high one.") from None
    if not MIN_SIZE_NM <= low <= high < np.inf:
        shown = f"{low:g}" if low == high else f"{low:g} to {high:g}"
        raise InputError(
            f"{name} is {shown}. Give nanometres, {MIN_SIZE_NM:g} or more, with the low end first."
        )
    return low, high


def _tolerance(given: float | None, space: Space) -> float:
    tolerance = 5.0 if given is None else given
    length, width, height, _ = space.sizes(np.zeros(4))
    most = min(length, width, height / 2) / 2
    if not isfinite(tolerance) or not 0 <= tolerance <= most:
        raise InputError(
            f"The tolerance is {tolerance:g} nm. Give 0 to {most:g} nm for bars this small, "
            "or raise the smallest feature."
        )
    return float(tolerance)


def _check_cells(optics: np.ndarray, sizes: np.ndarray) -> None:
    check_values(np.hstack(np.broadcast_arrays(sizes, optics)), lambda _: "This problem")
