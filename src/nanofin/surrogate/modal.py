"""Prediction with the modal network's trained weights."""

from typing import Any

import numpy as np

from nanofin.cells.response import TERMS_TO_T_CROSS
from nanofin.common.parallel import run_jobs
from nanofin.surrogate import network
from nanofin.surrogate.domain import inside, scaled

BAR = [0, 1, 3, 4, 5, 6]  # of the scaled columns
HEIGHT = [2]
_ROWS_AT_ONCE = 512


class ModalModel:
    """Three stacks of matrices (modes, trunk, error), and a card.

    The card holds the `domain`; `offsets`, which fine-tuning adds to a cell's eight numbers; and
    `error_scale` and `error_floor`, which calibrate the error network.
    """

    kind = "modal"

    def __init__(self, arrays: dict[str, np.ndarray], card: dict[str, Any]) -> None:
        self.arrays, self.card = arrays, card
        self.layers = {
            stack: [arrays[name].astype("float32") for name in sorted(arrays) if stack in name]
            for stack in network.OUTPUTS
        }
        self.offsets = np.array(card["offsets"], dtype=float)
        self._domain = card["domain"]
        self._calibration = card["error_scale"], card["error_floor"]

    @classmethod
    def of_layers(cls, layers: dict[str, list[np.ndarray]], card: dict[str, Any]) -> "ModalModel":
        named = {f"{stack}_{i:02}": m for stack in layers for i, m in enumerate(layers[stack])}
        return cls(named, card)

    def covers(self, cells: np.ndarray) -> np.ndarray:
        """Which rows lie in the trained domain."""
        return np.asarray(inside(cells, self._domain).all(axis=1))

    def predict(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The complex (rows, 8) t_cross, and each row's estimated RMS error."""
        if len(cells) <= _ROWS_AT_ONCE // 2:
            return self._predict(cells)
        parts = np.array_split(cells, 2 * -(-len(cells) // (2 * _ROWS_AT_ONCE)))
        results = [result for _, result in run_jobs(self._predict, parts, processes=False)]
        t_cross, error = map(np.concatenate, zip(*results, strict=True))
        return t_cross, error

    def respond(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """t_cross, and the error network's inputs. Adjacent rows of one bar share the trunk."""
        values = scaled(cells + self.offsets).astype("float32")
        bars, heights = values[:, BAR], values[:, HEIGHT]
        new = np.append(True, (bars[1:] != bars[:-1]).any(axis=1))
        features, q_squared = network.trunk_inputs(np, self.layers["modes"], bars[new])
        outputs = network.perceptron(np, self.layers["trunk"], features)
        if not new.all():
            own = np.cumsum(new) - 1
            own = np.append(own, own + new.sum())
            features, q_squared, outputs = features[own], q_squared[own], outputs[own]
        passage = network.propagate(np, outputs, q_squared, heights)
        terms = (passage.terms.re + 1j * passage.terms.im)[:, 0].T
        t_cross = terms @ TERMS_TO_T_CROSS
        t_cross /= np.maximum(np.abs(t_cross), 1)  # no more light leaves than came in
        return t_cross, network.error_inputs(features, passage, heights)

    def _predict(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        t_cross, inputs = self.respond(cells)
        scale, floor = self._calibration
        raw = np.exp(network.log_error(np, self.layers["error"], inputs).astype(float))
        return t_cross, np.minimum(np.hypot(scale * raw, floor), 1)
