"""The cells that the shipped model was trained over. Lengths are in wavelengths."""

import numpy as np

from nanofin.surrogate.pairs import Array, Ops

SCALED_NAMES = ("length", "width", "height", "period", "n", "k", "substrate_n")
DOMAIN = {
    "length": (0.07, 1.25),
    "width": (0.07, 1.25),
    "height": (0.15, 2.5),
    "period": (0.35, 1.25),
    "n": (1.7, 4.3),
    "k": (0.0, 0.55),
    "substrate_n": (1.4, 1.8),
}


def scaled(cells: Array, ops: Ops = np) -> Array:
    """Cells with the columns `SCALED_NAMES`: Maxwell's equations have no scale."""
    return ops.concatenate([cells[:, :4] / cells[:, 4:5], cells[:, 5:]], axis=1)


def inside(cells: np.ndarray, domain: dict[str, tuple[float, float]]) -> np.ndarray:
    """(rows, 7): whether each scaled value is in its range."""
    low, high = np.array([domain[name] for name in SCALED_NAMES]).T
    values = scaled(cells)
    return (values >= low - 1e-9) & (values <= high + 1e-9)
