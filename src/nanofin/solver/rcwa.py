"""One bar at one rotation or at all eight, for any number of heights."""

from dataclasses import dataclass

import numpy as np

from nanofin.cells.response import TERMS_TO_T_CROSS
from nanofin.solver.accuracy import Resolution
from nanofin.solver.layer import Bar, sectors
from nanofin.solver.modes import Modes, find_modes

SOLVED_ROTATIONS_DEG = (0.0, 22.5, 45.0)
_SHARES = np.array([0.25, 0.5, 0.25])  # of the eight rotations that each stands for
_HEIGHTS_AT_ONCE = 64


@dataclass(frozen=True)
class Scattering:
    """What leaves the cell, for each height. Powers are for unpolarised light, over all orders."""

    jones: np.ndarray  # (heights, 2, 2), zero order, in the bar's frame
    transmitted: np.ndarray
    reflected: np.ndarray


def solve_modes(bar: Bar, rotation_deg: float, resolution: Resolution) -> list[Modes]:
    """The costly part of a solve, which all heights share."""
    parts = sectors(bar, rotation_deg, resolution.orders)
    return [find_modes(part, bar, resolution.effort) for part in parts]


def scatter(parts: list[Modes], heights: np.ndarray) -> Scattering:
    """The cheap part of a solve. Heights are in wavelengths."""
    jones = np.zeros((len(heights), 2, 2), dtype=complex)
    power = np.zeros((2, len(heights)))
    for start in range(0, len(heights), _HEIGHTS_AT_ONCE):
        rows = slice(start, start + _HEIGHTS_AT_ONCE)
        for modes in parts:
            waves = modes.scatter(heights[rows])
            own = slice(modes.polarisations[0], modes.polarisations[-1] + 1)
            jones[rows, own, own] = waves[0][:, : len(modes.polarisations)]
            power[:, rows] += [(np.abs(side) ** 2).sum(axis=(1, 2)) / 2 for side in waves]
    return Scattering(jones, *power)


@dataclass(frozen=True)
class SolvedBar:
    """A bar's modes at the three rotations that give all eight."""

    modes: list[list[Modes]]

    def jones(self, heights: np.ndarray) -> np.ndarray:
        """(heights, 3, 2, 2): the bar-frame Jones matrix at `SOLVED_ROTATIONS_DEG`."""
        return np.stack([scatter(parts, heights).jones for parts in self.modes], axis=1)

    def t_cross(self, heights: np.ndarray) -> np.ndarray:
        """(heights, 8): the response."""
        jones = self.jones(heights)
        retarding = (jones[:, :, 0, 0] - jones[:, :, 1, 1]) / 2
        mixing = (jones[:, 1, 0, 1] + jones[:, 1, 1, 0]) / 2
        return np.column_stack([retarding, mixing]) @ TERMS_TO_T_CROSS

    def power(self, height: float) -> dict[str, float]:
        """Where circularly polarised light goes, as a mean over the eight rotations."""
        results = [scatter(parts, np.array([height])) for parts in self.modes]
        zero_order, transmitted, reflected = _SHARES @ [
            [(np.abs(one.jones) ** 2).sum() / 2, one.transmitted[0], one.reflected[0]]
            for one in results
        ]
        converted = (np.abs(self.t_cross(np.array([height]))) ** 2).mean()
        shares = {
            "converted": converted,
            "unconverted": zero_order - converted,
            "diffracted": transmitted - zero_order,
            "reflected": reflected,
            "absorbed": 1 - transmitted - reflected,
        }
        return {name: max(float(share), 0.0) for name, share in shares.items()}


def solve_bar(bar: Bar, resolution: Resolution) -> SolvedBar:
    """Solve a bar that fits at every rotation."""
    return SolvedBar([solve_modes(bar, rotation, resolution) for rotation in SOLVED_ROTATIONS_DEG])
