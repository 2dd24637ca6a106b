"""The bars as a mask holds them, with corners on its grid, and the rules checked on those."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from nanofin.cells.cell import Cell
from nanofin.common.errors import InputError
from nanofin.devices.aperture import bands
from nanofin.devices.layout import EMPTY, Layout
from nanofin.devices.rotations import LEVEL_DEG
from nanofin.search.rules import Rules

_NUDGES = np.array([complex(*nudge) for nudge in product((-1, 0, 1, 2), repeat=2)])
_SIZE_WEIGHT = 4  # an error in a size changes the response more than a slight turn or shear
_BROKEN_RULE = 1e6
_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Outlines:
    """`corners[level]` are four points x + iy about the site. They and `pitch` count grid steps.

    `size_error_nm` is the most that the grid changes a bar's length or width.
    """

    grid_nm: float
    pitch: int
    corners: np.ndarray
    min_feature_nm: float
    min_gap_nm: float
    size_error_nm: float


def draw_outlines(cell: Cell, layout: Layout, rules: Rules, grid_nm: float) -> Outlines:
    """Put each rotation's corners on the grid, and refuse the result if it breaks a rule."""
    pitch = round(layout.lattice.pitch_nm / grid_nm)
    sizes = np.array([cell.length_nm, cell.width_nm, rules.min_feature_nm]) / grid_nm
    corners = _snapped(*sizes, room=pitch - max(rules.min_gap_nm / grid_nm, 1))
    used = corners[layout.counts > 0]
    drawn = _sizes(used[:, 1] - used[:, 0], used[:, 3] - used[:, 0])
    feature_nm, error_nm = drawn.min() * grid_nm, np.abs(drawn.T - sizes[:2]).max() * grid_nm
    gap_nm = _least_gap(corners, layout.levels, pitch) * grid_nm
    for what, found_nm, name, least_nm in (
        ("narrowest bar", feature_nm, "feature", rules.min_feature_nm),
        ("narrowest gap", gap_nm, "gap", max(rules.min_gap_nm, grid_nm / 2)),
    ):
        if found_nm < least_nm - _ROUNDING:
            raise InputError(
                f"On the mask the {what} would be {found_nm:.1f} nm, under the least {name} of "
                f"{least_nm:g} nm. Change the bar, or lower min_{name}_nm (--min-{name})."
            )
    return Outlines(grid_nm, pitch, corners, float(feature_nm), float(gap_nm), float(error_nm))


def _snapped(length: float, width: float, feature: float, *, room: float) -> np.ndarray:
    """The parallelograms on the grid that are nearest to the turned bar and keep the rules.

    Plain rounding would break a rule by up to 1.4 steps wherever the bar just meets it.
    """
    turn = np.exp(1j * np.deg2rad(LEVEL_DEG))[:, None]
    true_along, true_across = length * turn, 1j * width * turn
    along = _floor(true_along) + np.repeat(_NUDGES, len(_NUDGES))
    across = _floor(true_across) + np.tile(_NUDGES, len(_NUDGES))
    sizes = _sizes(along, across)
    cost = np.abs(along - true_along) ** 2 + np.abs(across - true_across) ** 2
    cost += _SIZE_WEIGHT * ((sizes[0] - length) ** 2 + (sizes[1] - width) ** 2)
    extent = np.maximum(abs(along.real) + abs(across.real), abs(along.imag) + abs(across.imag))
    cost += _BROKEN_RULE * (sizes.min(axis=0) < feature - _ROUNDING)
    cost += _BROKEN_RULE * (extent > room + _ROUNDING)
    best = cost.argmin(axis=1, keepdims=True)
    along, across = (np.take_along_axis(edge, best, axis=1) for edge in (along, across))
    return _floor(-(along + across) / 2) + along * [0, 1, 1, 0] + across * [0, 0, 1, 1]


def _floor(points: np.ndarray) -> np.ndarray:
    return np.floor(points.real) + 1j * np.floor(points.imag)


def _sizes(along: np.ndarray, across: np.ndarray) -> np.ndarray:
    """A parallelogram's distances between its ends and between its sides."""
    area = np.abs((along.conj() * across).imag)
    return area / np.abs([across, along])


def _least_gap(corners: np.ndarray, levels: np.ndarray, pitch: int) -> float:
    """The least distance between two bars that stand side by side or corner to corner."""
    least = 2.0 * pitch - np.ptp([corners.real, corners.imag], axis=(1, 2)).max()
    for step in (1, 1j, 1 + 1j, -1 + 1j):
        first, second = _neighbours(levels, int(step.real), int(step.imag))
        reach = (corners * np.conj(step) / abs(step)).real
        at_least = pitch * abs(step) - reach.max(axis=1)[first] + reach.min(axis=1)[second]
        rank = np.argsort(at_least)
        for part in bands(len(rank), 64):
            pairs = rank[part]
            if at_least[pairs[0]] >= least:
                break
            one, other = corners[first[pairs]], corners[second[pairs]] + pitch * step
            least = min(least, _corner_to_edge(one, other), _corner_to_edge(other, one))
    return least


def _neighbours(levels: np.ndarray, right: int, up: int) -> tuple[np.ndarray, ...]:
    """The distinct pairs of levels that stand one such step apart."""
    rows, columns = levels.shape
    first = levels[: rows - up, max(-right, 0) : columns - max(right, 0)]
    second = levels[up:, max(right, 0) : columns - max(-right, 0)]
    seen = np.zeros((EMPTY + 1, EMPTY + 1), dtype=bool)
    for part in bands(*first.shape):
        seen[first[part], second[part]] = True
    return np.nonzero(seen[:EMPTY, :EMPTY])


def _corner_to_edge(points: np.ndarray, polygons: np.ndarray) -> float:
    """The least distance from a corner in `points` to an edge in the same row of `polygons`."""
    edges = (np.roll(polygons, -1, axis=1) - polygons)[:, None, :]
    offsets = points[:, :, None] - polygons[:, None, :]
    return float(np.abs(offsets - edges * np.clip((offsets / edges).real, 0, 1)).min())
