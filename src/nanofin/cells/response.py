"""A bar's response: t_cross at eight rotations, and what follows from it."""

from dataclasses import dataclass

import numpy as np

from nanofin.cells.cell import Cell

ROTATIONS_DEG = np.arange(8) * 22.5
AMP_COLUMNS = tuple(f"amp_{rotation:g}" for rotation in ROTATIONS_DEG)
PHASE_COLUMNS = tuple(f"phase_{rotation:g}" for rotation in ROTATIONS_DEG)
GEOMETRIC_PHASE = np.exp(2j * np.deg2rad(ROTATIONS_DEG))

# Seven terms in the bar's frame give all eight rotations: tuu and then tvv at 0, 22.5 and 45
# degrees, and (tuv + tvu) / 2 at 22.5. A mirror makes 67.5 of 22.5; a quarter turn changes nothing.
_DIAGONAL = np.array([[1, 0, 0, 0], [0, 1, 0, 1], [0, 0, 1, 0]]) / 2
TERMS_TO_T_CROSS = np.tile([*_DIAGONAL, *-_DIAGONAL, [0, 1j, 0, -1j]], 2) * GEOMETRIC_PHASE


def cross_polarised(jones: np.ndarray) -> np.ndarray:
    """t_cross of Jones matrices (..., 2, 2): (x + iy) in, (x - iy) out."""
    return (jones[..., 0, 0] - jones[..., 1, 1] + 1j * (jones[..., 0, 1] + jones[..., 1, 0])) / 2


def efficiency(t_cross: np.ndarray) -> np.ndarray:
    """The power in the geometric phase, of responses (..., 8)."""
    return np.abs(np.mean(t_cross / GEOMETRIC_PHASE, axis=-1)) ** 2


def wrap_deg(phase_deg: np.ndarray) -> np.ndarray:
    """Phases in [0, 360)."""
    return phase_deg % 360 % 360  # a tiny negative phase first rounds to 360


def phase_deg(t_cross: np.ndarray) -> np.ndarray:
    """The phase in [0, 360)."""
    return wrap_deg(np.angle(t_cross, deg=True))


def phase_distance_deg(first_deg: np.ndarray, second_deg: np.ndarray) -> np.ndarray:
    """The distance between phases on the circle, 0 to 180."""
    return np.abs((first_deg - second_deg + 180) % 360 - 180)


@dataclass(frozen=True, eq=False)
class Response:
    """One cell's complex t_cross at 0, 22.5, ... 157.5 degrees.

    `error` is a prediction's estimated RMS error of t_cross.
    """

    cell: Cell
    t_cross: np.ndarray
    source: str
    error: float | None = None

    @property
    def amplitude(self) -> np.ndarray:
        return np.abs(self.t_cross)

    @property
    def phase_deg(self) -> np.ndarray:
        return phase_deg(self.t_cross)

    @property
    def efficiency(self) -> float:
        return float(efficiency(self.t_cross))

    @property
    def phase_error_deg(self) -> float:
        """The largest departure of the phase from twice the rotation plus a constant."""
        unturned = self.t_cross / GEOMETRIC_PHASE
        return float(np.abs(np.angle(unturned * unturned.mean().conj(), deg=True)).max())
