"""What makes a cell's eight numbers usable."""

from collections.abc import Callable, Iterator

import numpy as np

from nanofin.common.errors import InputError

SIZE_COLUMNS = ("length_nm", "width_nm", "height_nm", "period_nm", "wavelength_nm")
CELL_COLUMNS = (*SIZE_COLUMNS, "n", "k", "substrate_n")
GLASS_N = 1.46

MIN_SIZE_NM = 5.0
MIN_WAVELENGTH_NM = 100.0
MIN_PERIOD_WAVELENGTHS = 0.02
MAX_HEIGHT_WAVELENGTHS = 100.0
MAX_OPTICAL_PERIOD = 8.0  # n P / wavelength
MAX_INDEX = 8.0

_UNITS = (
    "Sizes are in nanometres, with no thousands separator; this looks like micrometres or metres."
)


def check_values(values: np.ndarray, where: Callable[[int], str], *, fit: bool = True) -> None:
    """Refuse the first bad row of `values`, whose columns are `CELL_COLUMNS`."""
    with np.errstate(all="ignore"):
        faults = [
            (int(np.argmax(bad)), cause) for bad, cause in broken_rules(values, fit) if bad.any()
        ]
    if faults:
        row, cause = min(faults, key=lambda fault: fault[0])
        cell = dict(zip(CELL_COLUMNS, values[row], strict=True))
        diagonal = np.hypot(cell["length_nm"], cell["width_nm"])
        raise InputError(f"{where(row)}: {cause.format(**cell, diagonal=diagonal)}")


def broken_rules(values: np.ndarray, fit: bool) -> Iterator[tuple[np.ndarray, str]]:
    """For each rule, the rows that break it and a message to format with their values."""
    length, width, height, period, wavelength, n, k, substrate = values.T
    for name, column in zip(CELL_COLUMNS, values.T, strict=True):
        yield ~np.isfinite(column), f"{name} is empty, NaN or infinite. Give a number."
    for name, column in zip(SIZE_COLUMNS, values.T, strict=False):
        least = MIN_WAVELENGTH_NM if name == "wavelength_nm" else MIN_SIZE_NM
        yield column <= 0, f"{name} is {{{name}:g}}. Give a size above zero."
        yield column < least, f"{name} is {{{name}:g}}, under the least of {least:g}. {_UNITS}"
    yield k < 0, "k is {k:g}. The index is n + ik with k >= 0 for loss; drop the minus sign."
    for name, column in (("n", n), ("substrate_n", substrate)):
        yield (
            (column < 1) | (column > MAX_INDEX),
            f"{name} is {{{name}:g}}. Give a dielectric's refractive index, 1 to {MAX_INDEX:g}.",
        )
    yield k > n, "k is {k:g}, above n = {n:g}: that is a metal. Give a dielectric."
    yield (
        period < MIN_PERIOD_WAVELENGTHS * wavelength,
        "period_nm is {period_nm:g} at a wavelength of {wavelength_nm:g} nm. " + _UNITS,
    )
    yield (
        np.maximum(n, substrate) * period > MAX_OPTICAL_PERIOD * wavelength,
        "period_nm is {period_nm:g} at a wavelength of {wavelength_nm:g} nm: index x period / "
        f"wavelength is past the limit of {MAX_OPTICAL_PERIOD:g}. Check the units.",
    )
    yield (
        height > MAX_HEIGHT_WAVELENGTHS * wavelength,
        f"height_nm is {{height_nm:g}}, past the limit of {MAX_HEIGHT_WAVELENGTHS:g} wavelengths. "
        "Check the units.",
    )
    if fit:
        yield (
            np.hypot(length, width) > period * (1 + 1e-12),
            "the bar does not fit at every rotation: its diagonal is {diagonal:.1f} nm and the "
            "period {period_nm:g} nm. Shrink the bar or widen the period.",
        )
