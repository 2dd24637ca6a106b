"""A VBA macro that builds our unit cell in CST, solves given cells and exports them."""

from hashlib import sha256
from importlib.resources import files

import numpy as np

from nanofin.common.errors import InputError

MARK = "nanofin_macro"  # a parameter of every run; its value is the version of the macro's set-up
MAX_CELLS = 2000
# The other five of the eight follow from these by symmetry.
ROTATIONS_DEG = (0, 22.5, 45)
PARAMETERS = (
    *("length_nm", "width_nm", "height_nm", "period_nm", "wavelength_nm"),
    *("bar_n", "bar_k", "substrate_n", "modes_below", "modes_above"),
)
_CELLS_IN_A_SUB = 100  # VBA limits the size of a procedure
_FIRST_WITH_SET_UNIT = 2023


def macro_text(cells: np.ndarray, cst_version: int = 2023) -> str:
    """The macro for checked cells, whose columns are `CELL_COLUMNS`. It holds no user's text."""
    from jinja2 import Environment, StrictUndefined

    if len(cells) > MAX_CELLS:
        raise InputError(
            f"{len(cells):,} cells are past the limit of {MAX_CELLS:,} for one macro: CST would "
            "take weeks. Split the table."
        )
    rows = [
        [f"{value:.10g}" for value in (*cell, *(floquet_modes(cell, n) for n in (cell[7], 1.0)))]
        for cell in cells
    ]
    numbered = list(enumerate(rows, start=1))
    template = files("nanofin.cst").joinpath("macro.bas.jinja").read_text(encoding="utf-8")
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return environment.from_string(template).render(
        names=PARAMETERS,
        mark=MARK,
        rotations=ROTATIONS_DEG,
        parts=[numbered[i : i + _CELLS_IN_A_SUB] for i in range(0, len(rows), _CELLS_IN_A_SUB)],
        folder="nanofin-" + sha256(repr(rows).encode()).hexdigest()[:8],
        set_unit=cst_version >= _FIRST_WITH_SET_UNIT,
    )


def floquet_modes(cell: np.ndarray, index: float) -> int:
    """How many modes a port must absorb: those that propagate, or fade slowly, on its side.

    Any other keeps under 1% of its amplitude over the one wavelength to the port.
    """
    reach = np.hypot(index, 0.75) * cell[3] / cell[4]
    orders = np.arange(-int(reach), int(reach) + 1)
    return 2 * int((np.hypot(*np.meshgrid(orders, orders)) <= reach).sum())
