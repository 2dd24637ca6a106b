"""`nanofin.simulate` and `nanofin.jones`."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, overload

import numpy as np

from nanofin.cells.cell import Cell
from nanofin.cells.response import TERMS_TO_T_CROSS, Response
from nanofin.common.errors import InputError
from nanofin.common.parallel import one_blas_thread
from nanofin.solver.accuracy import resolution_for
from nanofin.solver.layer import Bar
from nanofin.solver.modes import Modes
from nanofin.solver.rcwa import SOLVED_ROTATIONS_DEG, SolvedBar, scatter, solve_modes
from nanofin.solver.table import bar_of, heights_of, solve_cells

if TYPE_CHECKING:
    import pandas as pd


@overload
def simulate(cells: Cell, accuracy: str = ...) -> Response: ...
@overload
def simulate(
    cells: "pd.DataFrame",
    accuracy: str = ...,
    *,
    scheduler: str | None = ...,
    journal: str | Path | None = ...,
) -> "pd.DataFrame": ...
def simulate(
    cells: "Cell | pd.DataFrame",
    accuracy: str = "standard",
    *,
    scheduler: str | None = None,
    journal: str | Path | None = None,
) -> "Response | pd.DataFrame":
    """Solve Maxwell's equations: a `Cell` gives a `Response`, a cell table a response table.

    `accuracy` is draft, standard or fine. A table runs on all cores, or on the Dask cluster at
    `scheduler`. With a `journal` file, a second call resumes where the first one stopped.
    """
    if isinstance(cells, Cell):
        cells.check_fit()
        bar = bar_of(cells.values)
        solved = SolvedBar([_modes(bar, rotation, accuracy) for rotation in SOLVED_ROTATIONS_DEG])
        terms = solved.at(heights_of(cells.values[None]))["terms"][0]
        return Response(cells, terms @ TERMS_TO_T_CROSS, "solver")
    from nanofin.cells.tables import cell_values, checked_cells, with_response

    table = checked_cells(cells)
    path = Path(journal) if journal else None
    t_cross = solve_cells(cell_values(table), accuracy, scheduler=scheduler, journal=path)
    return with_response(table, t_cross, "solver")


def jones(cell: Cell, rotation_deg: float = 0.0, accuracy: str = "standard") -> np.ndarray:
    """The zero-order Jones matrix [[txx, txy], [tyx, tyy]] at one rotation."""
    if not np.isfinite(rotation_deg):
        raise InputError(f"rotation_deg is {rotation_deg}. Give a number of degrees.")
    cos, sin = np.cos(np.deg2rad(rotation_deg)), np.sin(np.deg2rad(rotation_deg))
    turn = np.array([[cos, -sin], [sin, cos]])
    extent_nm = (np.abs(turn) @ [cell.length_nm, cell.width_nm]).max()
    if extent_nm > cell.period_nm * (1 + 1e-12):
        raise InputError(
            f"At {rotation_deg:g} degrees the bar spans {extent_nm:.1f} nm, more than its period "
            f"of {cell.period_nm:g} nm. Shrink the bar or widen the period."
        )
    parts = _modes(bar_of(cell.values), float(rotation_deg) % 90, accuracy)
    return turn @ scatter(parts, heights_of(cell.values[None])).jones[0] @ turn.T


@lru_cache(maxsize=96)
def _modes(bar: Bar, rotation_deg: float, accuracy: str) -> list[Modes]:
    """Recent modes are kept, so that another height costs no eigensolve."""
    with one_blas_thread():
        return solve_modes(bar, rotation_deg, resolution_for(bar, accuracy))
