"""`nanofin.predict`: the network where it is sure, and the solver where it is not."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, overload

import numpy as np

from nanofin.cells.cell import Cell
from nanofin.cells.response import Response
from nanofin.common.errors import InputError
from nanofin.surrogate.domain import SCALED_NAMES, inside, scaled
from nanofin.surrogate.store import Model, load_model

if TYPE_CHECKING:
    import pandas as pd

MAX_ERROR = 0.025
SOLVER_ERROR = 0.006  # calibrated like the network's, on the cells that it hands over


@overload
def predict(
    cells: Cell,
    model: str | Path | None = ...,
    *,
    surrogate_only: bool = ...,
    max_error: float = ...,
    journal: Path | None = ...,
) -> Response: ...
@overload
def predict(
    cells: "pd.DataFrame",
    model: str | Path | None = ...,
    *,
    surrogate_only: bool = ...,
    max_error: float = ...,
    journal: Path | None = ...,
) -> "pd.DataFrame": ...
def predict(
    cells: "Cell | pd.DataFrame",
    model: str | Path | None = None,
    *,
    surrogate_only: bool = False,
    max_error: float = MAX_ERROR,
    journal: Path | None = None,
) -> "Response | pd.DataFrame":
    """Predict: a `Cell` gives a `Response`, a cell table a response table.

    `model` is a folder that the forward pipeline wrote; the default is the shipped model. A cell
    outside the trained domain, or whose `error` is above `max_error`, goes to the solver, and its
    `source` says so. With `surrogate_only` nothing is solved, and a cell outside is refused.
    With a `journal` file, a second call repeats none of the first one's solves.
    """
    if not max_error >= 0:
        raise InputError(f"max_error is {max_error}. Give an RMS error of t_cross, such as 0.02.")
    loaded, limit = load_model(model), None if surrogate_only else max_error
    if isinstance(cells, Cell):
        cells.check_fit()
        t_cross, error, source = _answers(
            loaded, cells.values[None], limit, lambda _: "Cell", journal
        )
        return Response(cells, t_cross[0], str(source[0]), float(error[0]))
    from nanofin.cells.tables import cell_values, checked_cells, with_response
    from nanofin.common.sheets import place

    table = checked_cells(cells)
    t_cross, error, source = _answers(
        loaded, cell_values(table), limit, partial(place, table), journal
    )
    return with_response(table, t_cross, source, error)


def check_covered(model: Model, cells: np.ndarray, where: Callable[[int], str]) -> None:
    """Refuse the first cell outside the model's domain."""
    covered = model.covers(cells)
    if covered.all():
        return
    row, cause = int(covered.argmin()), ""
    if model.kind == "modal":
        column = inside(cells[[row]], model.card["domain"])[0].argmin()
        name, value = SCALED_NAMES[column], scaled(cells[[row]])[0, column]
        low, high = model.card["domain"][name]
        unit = " wavelengths" if column < 4 else ""
        cause = f": {name} is {value:.3g}{unit}, and it learned {low:.3g} to {high:.3g}"
    raise InputError(
        f"{where(row)}: this cell is outside the model's domain{cause}. "
        "Without the surrogate-only option the solver answers it."
    )


def _answers(
    model: Model,
    cells: np.ndarray,
    max_error: float | None,
    where: Callable[[int], str],
    journal: Path | None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    covered = model.covers(cells)
    if max_error is None and not covered.all():
        check_covered(model, cells, where)
    t_cross, error = np.empty(cells.shape, dtype=complex), np.full(len(cells), np.nan)
    if covered.any():
        t_cross[covered], error[covered] = model.predict(cells[covered])
    doubtful = ~(error <= (np.inf if max_error is None else max_error))
    if doubtful.any():
        from nanofin.solver.table import solve_cells

        t_cross[doubtful] = solve_cells(cells[doubtful], "standard", journal=journal)
        error[doubtful] = SOLVER_ERROR
    return t_cross, error, np.where(doubtful, "solver", "surrogate")
