"""Prediction with the paper's amplitude and phase networks, in NumPy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

LEAKY_SLOPE = 0.1
INPUTS = 7  # all of CELL_COLUMNS but the substrate
NEIGHBOURS = 16
_CHUNK_CELLS = 8192

Layer = tuple[np.ndarray, np.ndarray]  # kernel, bias


def dense_layers(arrays: Mapping[str, np.ndarray], prefix: str) -> list[Layer]:
    """The layers stored as PREFIX_kernel_0, PREFIX_bias_0, PREFIX_kernel_1, ..."""
    count = sum(name.startswith(f"{prefix}_kernel_") for name in arrays)
    return [(arrays[f"{prefix}_kernel_{i}"], arrays[f"{prefix}_bias_{i}"]) for i in range(count)]


def run_leaky(layers: Sequence[Layer], x: np.ndarray) -> np.ndarray:
    """Dense layers with leaky ReLU."""
    x = x.astype(np.float32)
    for kernel, bias in layers:
        x = x @ kernel + bias
        x = np.maximum(x, LEAKY_SLOPE * x)
    return x


def run_network(layers: Sequence[Layer], x: np.ndarray) -> np.ndarray:
    """Dense layers with leaky ReLU on all but the last."""
    kernel, bias = layers[-1]
    return (run_leaky(layers[:-1], x) @ kernel + bias).astype(float)


class PaperModel:
    """Two networks from L, W, H, P, wavelength, n and k: to amplitudes, and to phases in turns.

    Beside their layers, `arrays` holds the scaler (`mean`, `scale`), the range of the training
    cells (`low`, `high`), the rotations that they had (`trained`), and the validation cells with
    the error of each (`checked_cells`, `checked_mse`).
    """

    kind = "paper"

    def __init__(self, arrays: dict[str, np.ndarray], card: dict[str, Any]) -> None:
        self.arrays, self.card = arrays, card
        self._amplitude = dense_layers(arrays, "amplitude")
        self._phase = dense_layers(arrays, "phase")

    def predict(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """t_cross (cells, 8), and its RMS error on the nearest validation cells."""
        return self.t_cross(cells), self._error(cells)

    def t_cross(self, cells: np.ndarray) -> np.ndarray:
        """The networks' answer alone."""
        t_cross = np.empty((len(cells), 8), dtype=complex)
        for start in range(0, len(cells), _CHUNK_CELLS):
            rows = slice(start, start + _CHUNK_CELLS)
            x = self._scaled(cells[rows])
            amplitude = run_network(self._amplitude, x).clip(0, 1)
            t_cross[rows] = amplitude * np.exp(2j * np.pi * run_network(self._phase, x))
        return t_cross

    def covers(self, cells: np.ndarray) -> np.ndarray:
        """Which cells lie in the training range. None does if a rotation was never trained."""
        low, high = self.arrays["low"] * (1 - 1e-6), self.arrays["high"] * (1 + 1e-6)
        return ((cells >= low) & (cells <= high)).all(axis=1) & self.arrays["trained"].all()

    def _scaled(self, cells: np.ndarray) -> np.ndarray:
        return ((cells - self.arrays["mean"]) / self.arrays["scale"])[:, :INPUTS]

    def _error(self, cells: np.ndarray) -> np.ndarray:
        from scipy.spatial import KDTree

        mse = self.arrays["checked_mse"]
        ranks = np.arange(min(NEIGHBOURS, len(mse))) + 1
        tree = KDTree(self._scaled(self.arrays["checked_cells"]))
        nearest = tree.query(self._scaled(cells), ranks)[1]
        untrained = 1 - self.arrays["trained"].mean()  # such a rotation may be wrong by 1
        return np.sqrt(mse[nearest].mean(axis=1) + untrained)
