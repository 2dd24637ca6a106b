"""What makes one bar better than another. A goal scores t_cross (bars, wavelengths, errors, 8)."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from nanofin.cells.response import efficiency
from nanofin.common.errors import InputError


class Goal(Protocol):
    """Higher scores are better, and none is above `ceiling`."""

    @property
    def ceiling(self) -> float: ...

    def score(self, t_cross: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class BestEfficiency:
    """The mean efficiency over fabrication errors; then the mean or worst over wavelengths."""

    over: str = "mean"
    ceiling: float = 1.0

    def __post_init__(self) -> None:
        if self.over not in ("mean", "worst"):
            raise InputError(f"over is {self.over!r}. Choose mean or worst.")

    def score(self, t_cross: np.ndarray) -> np.ndarray:
        by_wavelength = efficiency(t_cross).mean(axis=-1)
        return by_wavelength.mean(axis=-1) if self.over == "mean" else by_wavelength.min(axis=-1)


@dataclass(frozen=True, eq=False)
class NearestResponse:
    """Minus the RMS distance from a target's t_cross, over the rotations that it has."""

    target: np.ndarray
    ceiling: float = 0.0

    def misses(self, t_cross: np.ndarray) -> np.ndarray:
        """(bars, values): real numbers whose norm is the RMS distance."""
        given = ~np.isnan(self.target)
        miss = (t_cross[..., given] - self.target[given]).reshape(len(t_cross), -1)
        return np.hstack([miss.real, miss.imag]) / miss.shape[1] ** 0.5

    def score(self, t_cross: np.ndarray) -> np.ndarray:
        return -np.linalg.norm(self.misses(t_cross), axis=1) if len(t_cross) else np.empty(0)
