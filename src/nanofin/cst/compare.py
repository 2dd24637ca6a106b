"""How far some exported points lie from our solver, and the port planes that bring them closest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from nanofin.cells.cell import Cell
from nanofin.cells.limits import CELL_COLUMNS
from nanofin.common.errors import InputError
from nanofin.cst.bars import ROTATION_STEP_DEG
from nanofin.cst.conventions import jones_terms
from nanofin.solver.api import jones

UNLIKE = 1.4  # the relative error of two unrelated values
_FLOOR = 0.2  # errors are relative to a term's size, or to this if it is smaller
_ROUNDING = 0.01  # errors under this are all equally good
_SOLVED_SCALES = np.linspace(0.88, 1.12, 7)
SCALES = np.linspace(0.88, 1.12, 25)
_PATH_WAVELENGTHS = np.arange(-2 * 72, 30 * 72) / 72


@dataclass(frozen=True)
class Offset:
    """A phase of 2 pi (path - per_height x height) / wavelength + a constant."""

    path_nm: float = 0.0
    per_height: int = 0
    constant_rad: float = 0.0

    def phase(self, points: pd.DataFrame) -> np.ndarray:
        path = self.path_nm - self.per_height * points["height_nm"].to_numpy()
        return 2 * np.pi * path / points["wavelength_nm"].to_numpy() + self.constant_rad


class Solved:
    """Our solver's terms for some points, and for the same bars a little larger and smaller.

    A mesh, a rounded corner or a sloped wall acts much like a change of size, and that must not
    be taken for a wrong convention.
    """

    def __init__(self, points: pd.DataFrame) -> None:
        self.points = points
        self.terms = self.at_scale(1.0)

    def at_scale(self, scale: float) -> np.ndarray:
        """(points, 3), with length and width scaled. NaN for a bar that then leaves its cell."""
        matrices = np.full((len(self.points), 2, 2), np.nan, dtype=complex)
        cells = self.points[list(CELL_COLUMNS)].to_numpy(dtype=float) * [scale, scale, *[1] * 6]
        for row, (cell, turn) in enumerate(zip(cells, self.points["turn"], strict=True)):
            try:
                matrices[row] = jones(Cell(*cell), turn * ROTATION_STEP_DEG)
            except InputError:
                continue
        return jones_terms(matrices)

    @cached_property
    def scaled(self) -> np.ndarray:
        """(`SCALES`, points, 3)."""
        solved = np.stack([self.at_scale(scale) for scale in _SOLVED_SCALES.round(6)])
        for before, after in zip(solved[3:-1], solved[4:], strict=True):
            np.copyto(after, before, where=np.isnan(after))
        weights = [np.interp(SCALES, _SOLVED_SCALES, unit) for unit in np.eye(len(solved))]
        return np.einsum("st,spk->tpk", weights, np.nan_to_num(solved))

    @cached_property
    def _paths(self) -> tuple[np.ndarray, np.ndarray]:
        wavelength = self.points["wavelength_nm"].to_numpy()
        path = _PATH_WAVELENGTHS * wavelength.min()
        return path, np.exp(-2j * np.pi * path[:, None] / wavelength)

    def offsets(self, data: np.ndarray, solved: np.ndarray) -> list[Offset]:
        """The best of each kind: ports that follow the bar's top, fixed ports, and a constant."""
        overlap = np.nansum(data * solved.conj(), axis=1)
        overlap /= np.maximum(np.abs(overlap), _FLOOR**2)
        path, turns = self._paths
        wavelength = self.points["wavelength_nm"].to_numpy()
        # Of paths that fit alike, the shortest that lies outside the bar.
        prior = 0.002 * np.abs(_PATH_WAVELENGTHS) + 0.004 * (_PATH_WAVELENGTHS < -0.2)
        found = []
        for per_height in (0, 1) if self.points["height_nm"].nunique() > 1 else (0,):
            own = overlap * np.exp(-1j * Offset(0, per_height).phase(self.points))
            best = np.argmax((turns @ own).real / len(own) - prior)
            rest = np.median(np.angle(own * turns[best]) * wavelength) / (2 * np.pi)
            found.append(Offset(float(path[best] + rest), per_height))
        mean = np.angle(overlap.sum())
        constant = mean + np.median(np.angle(overlap * np.exp(-1j * mean)))
        return [*found, Offset(constant_rad=float(constant))]


def errors(data: np.ndarray, solved: np.ndarray) -> np.ndarray:
    """Each point's relative error: the larger of t_cross's and the unconverted term's."""
    each = np.abs(data - solved) / np.maximum(np.abs(solved), _FLOOR)
    cross = np.fmax(each[..., 0], each[..., 1])
    return np.where(np.isnan(cross), UNLIKE, np.minimum(np.fmax(cross, each[..., 2]), 2))


def typical(point_errors: np.ndarray) -> np.ndarray:
    """The geometric mean: blind to a few resonances, yet it falls if a part of the points is cured."""
    return np.exp(np.log(point_errors + _ROUNDING).mean(axis=-1))
