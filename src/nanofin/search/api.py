"""`nanofin.design` and `nanofin.match`."""

from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from nanofin.common.errors import InputError
from nanofin.common.parallel import one_blas_thread, run_jobs
from nanofin.search.goals import BestEfficiency, Goal, NearestResponse
from nanofin.search.problem import Problem, make_problem
from nanofin.search.proof import HOLDS_TO, Proven, Prover
from nanofin.search.results import DesignResult, describe
from nanofin.search.screen import Screen
from nanofin.surrogate.store import load_model

if TYPE_CHECKING:
    import pandas as pd

MAX_COUNT = 20
MET_WITHIN = 0.03  # RMS distance in t_cross


def design(*, count: int = 3, over: str = "mean", seed: int = 0, **problem: Any) -> DesignResult:
    """The best distinct bars, proven by the solver.

    The keywords are those of `make_problem`: `wavelength_nm` (one or several) or `band_nm`;
    `material`, or `n` and `k`; `substrate`; `length_nm`, `width_nm`, `height_nm` and `period_nm`,
    each a number or a (low, high) pair; `min_feature_nm`, `min_gap_nm`, `max_aspect`, `grid_nm`
    and `tolerance_nm`. `over` is mean or worst, for several wavelengths.
    """
    if not 1 <= count <= MAX_COUNT:
        raise InputError(f"count is {count}. Ask for 1 to {MAX_COUNT} designs.")
    posed = make_problem(**problem)
    bars, runs = find_bars(posed, BestEfficiency(over), count, seed)
    return describe(posed, bars, runs, count, over)


def match(targets: "pd.DataFrame", *, seed: int = 0, **problem: Any) -> "pd.DataFrame":
    """For each row of a response table, the bar whose solved response is nearest.

    A row needs `wavelength_nm`, its material and its response. The keywords are `design`'s, for
    sizes and rules; they may also give the wavelength, material or substrate of every row.
    The result is a response table with `target_error` (RMS), `target_met` and `solver_runs`;
    any sizes that the targets had are ignored, and kept as `target_length_nm` and so on.
    """
    from nanofin.cells.limits import SIZE_COLUMNS
    from nanofin.cells.tables import t_cross_of, with_response
    from nanofin.search.targets import posed_targets

    table, problems = posed_targets(targets, problem)
    jobs = list(zip(problems, map(NearestResponse, t_cross_of(table)), strict=True))
    work = run_jobs(partial(_nearest, seed), jobs, processes=len(jobs) > 3, label="Matching")
    results = [result for _, result in sorted(work, key=lambda result: result[0])]
    bars = [found[0] for found, _ in results]
    sizes = SIZE_COLUMNS[:4]
    table = table.rename(columns={name: f"target_{name}" for name in sizes})
    table = table.loc[:, ~table.columns.duplicated(keep="first")]
    for position, name in enumerate(sizes):
        table.insert(position, name, [bar.sizes[position] for bar in bars])
    t_cross = np.array([bar.t_cross[0, 0] for bar in bars]).reshape(-1, 8)
    error = np.array([-bar.score for bar in bars])
    found = with_response(table, t_cross, "solver")
    return found.assign(
        target_error=error.round(6),
        target_met=error <= MET_WITHIN,
        solver_runs=[runs for _, runs in results],
    )


def find_bars(problem: Problem, goal: Goal, count: int, seed: int = 0) -> tuple[list[Proven], int]:
    """Up to `count` distinct bars, best first, and the solver runs that they took."""
    screen = Screen(problem, load_model(), np.random.default_rng(seed))
    with one_blas_thread():
        pool = screen.explore(goal)
        bars = list(islice(Prover(screen, goal, pool).bars(), count))
        if isinstance(goal, NearestResponse) and all(-bar.score > MET_WITHIN / 2 for bar in bars):
            bars += islice(Prover(screen, goal, screen.retry_on_solver(pool, goal)).bars(), count)
    if not bars:
        raise InputError(
            f"The best bars here sit on resonances so sharp that the solver cannot give their "
            f"efficiency to {HOLDS_TO}. Widen the ranges, or give a tolerance above zero."
        )
    return sorted(bars, key=lambda bar: -bar.score)[:count], screen.solver_runs


def _nearest(seed: int, job: tuple[Problem, Goal]) -> tuple[list[Proven], int]:
    return find_bars(*job, 1, seed)
