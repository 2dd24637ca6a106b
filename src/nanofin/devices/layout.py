"""Which rotation stands at each site."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from nanofin.common.errors import InputError
from nanofin.devices.aperture import Aperture, Lattice, bands
from nanofin.devices.rotations import LEVEL_DEG, LEVELS, Turning

EMPTY = LEVELS  # the level of a site that has no bar
_PHASE_STEPS = 4096

# The wanted phase in radians at x (a row) and y (a column) in micrometres; NaN where no bar goes.
Pattern = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Layout:
    """`levels[y, x]` indexes `LEVEL_DEG`, or is `EMPTY`. `counts` has the bars at each level.

    `efficiency` is the share of the incident power that goes into the wanted wavefront.
    """

    lattice: Lattice
    levels: np.ndarray
    counts: np.ndarray
    efficiency: float

    @property
    def bars(self) -> int:
        return int(self.counts.sum())

    @property
    def rotation_deg(self) -> np.ndarray:
        """Each site's rotation, counter-clockwise from x to y; NaN where there is no bar."""
        return np.append(LEVEL_DEG, np.nan).astype(np.float32)[self.levels]

    def share(self, amplitudes: np.ndarray) -> float:
        """The share of the incident power that leaves with these amplitudes, one for each level."""
        return float(self.counts @ np.abs(amplitudes) ** 2 / self.bars)

    def sites(self) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """Each level in use, with the rows and columns of its bars."""
        order = np.argsort(self.levels, axis=None, kind="stable")
        for level, flat in enumerate(np.split(order, np.cumsum(self.counts))[:LEVELS]):
            if len(flat):
                yield level, *np.divmod(flat, self.levels.shape[1])


def lay_out(pattern: Pattern, aperture: Aperture, lattice: Lattice, turning: Turning) -> Layout:
    """Give each site in the aperture the rotation whose simulated phase is the wanted one."""
    steps_rad = np.arange(_PHASE_STEPS) * 2 * np.pi / _PHASE_STEPS
    level_of_step = turning.nearest_levels(steps_rad)
    levels = np.full(lattice.shape, EMPTY, dtype=np.int16)
    wanted = np.zeros(_PHASE_STEPS, dtype=np.int64)
    for rows in bands(*lattice.shape):
        x_um, y_um = lattice.x_um[None, :], lattice.y_um[rows, None]
        phase_rad = np.broadcast_to(pattern(x_um, y_um), levels[rows].shape)
        filled = aperture.holds(x_um, y_um) & np.isfinite(phase_rad)
        steps = np.rint(phase_rad[filled] / steps_rad[1]).astype(np.int64) % _PHASE_STEPS
        levels[rows][filled] = level_of_step[steps]
        wanted += np.bincount(steps, minlength=_PHASE_STEPS)
    if not wanted.any():
        raise InputError("The phase is NaN all over the aperture, so there are no bars to write.")
    overlap = np.average(turning.converted[level_of_step] / np.exp(1j * steps_rad), weights=wanted)
    counts = np.bincount(level_of_step, wanted, LEVELS).astype(np.int64)
    return Layout(lattice, levels, counts, float(abs(overlap) ** 2))
