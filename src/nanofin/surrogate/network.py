"""The modal network, written once for NumPy and for Keras.

The network never sees the height. It gives a bar's Bloch modes, their couplings and their
reflections, and the height enters through the formula that the solver uses. It learns light
polarised along the bar; the other polarisation is the same bar with length and width swapped.

A bar is (length, width, period, n, k, substrate_n), with lengths in wavelengths.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nanofin.surrogate.pairs import Array, Ops, Pair, crossing, decaying_root, joined

MODES = 6
LABELLED_MODES = 8
FREE_TERMS = 3  # they stand for the modes left out
ROUND_TRIPS = 2

_TRIANGLE = MODES * (MODES + 1) // 2  # reflection matrices are symmetric, by reciprocity
_PARTS = 4 * MODES + 2 * _TRIANGLE + 3 * FREE_TERMS
_SYMMETRIC = np.zeros((MODES, MODES), dtype="int32")
_SYMMETRIC[np.triu_indices(MODES)] = np.arange(_TRIANGLE)
_SYMMETRIC = np.maximum(_SYMMETRIC, _SYMMETRIC.T)
_FREE_Q = np.linspace(0.3, 1.2, FREE_TERMS, dtype="float32").reshape(-1, 1, 1, 1)
_GRATING_ORDERS = np.array([1, 2, 4, 5], dtype="float32")  # m^2 + n^2

OUTPUTS = {"modes": 4 * LABELLED_MODES, "trunk": 2 * _PARTS * 3, "error": 1}


def perceptron(ops: Ops, layers: list[Array], inputs: Array) -> Array:
    """A residual stack of gated SiLU blocks. Each matrix has its bias as its last row."""

    def dense(matrix: Array, x: Array) -> Array:
        return ops.matmul(x, matrix[:-1]) + matrix[-1]

    hidden = dense(layers[0], inputs)
    for widen, narrow in zip(layers[1:-1:2], layers[2:-1:2], strict=True):
        gate, value = ops.split(dense(widen, hidden), 2, axis=-1)
        hidden = hidden + dense(narrow, (ops.tanh(gate) + 1) * gate * value)
    return dense(layers[-1], hidden)


def both_polarisations(ops: Ops, bars: Array) -> Array:
    """The bars, and below them the same bars with length and width swapped."""
    return ops.concatenate([bars, ops.take(bars, [1, 0, 2, 3, 4, 5], axis=1)], axis=0)


def shape_features(ops: Ops, bars: Array) -> Array:
    """What the modes depend on, brought near unit size."""
    length, width, period, n, k = (bars[:, i] for i in range(5))
    contrast = ops.sqrt(n * n - 0.99)
    diagonal = ops.sqrt(length * length + width * width) / period
    features = [4 * period - 3, 1 / period - 1.5, 1.3 * n - 4, 6 * k, 4 * ops.sqrt(k + 1e-6) - 0.5]
    features += [5 * diagonal - 3.5, ops.log(ops.maximum(1.05 - diagonal, 0.02)) + 1]
    for side in (length, width):
        features += [4 * side / period - 1.8, side * contrast - 1, 1.5 * ops.log(side * contrast)]
    return ops.stack(features, axis=1)


def mode_estimates(ops: Ops, layers: list[Array], shape: Array, bars: Array) -> Pair:
    """The leading q^2 at 0 and 45 degrees, with negative real parts compressed."""
    real, confinement = ops.split(perceptron(ops, layers, shape), 2, axis=1)
    return Pair(3 * real, confinement * 2 * bars[:, 3:4] * bars[:, 4:5])


def compressed(q_squared: np.ndarray) -> np.ndarray:
    """The real part that `mode_estimates` learns."""
    return np.where(q_squared.real > 0, q_squared.real, -np.log1p(np.abs(q_squared.real)))


def trunk_inputs(ops: Ops, mode_layers: list[Array], bars: Array) -> tuple[Array, Array]:
    """Features (2 x bars, ...) and q^2 (2 x bars, real and imaginary, modes, 3 rotations)."""
    bars = both_polarisations(ops, bars)
    shape = shape_features(ops, bars)
    modes = mode_estimates(ops, mode_layers, shape, bars)
    modes.re = ops.where(modes.re > 0, modes.re, -ops.expm1(ops.clip(-modes.re, 0, 4)))
    modes = modes.each(ops.reshape, (-1, 2, LABELLED_MODES))[:, :, :MODES]
    q = decaying_root(ops, modes).each(ops.reshape, (-1, 2 * MODES))
    other = ops.concatenate(ops.split(q.re, 2, axis=0)[::-1], axis=0)
    # The response has a kink wherever a grating order begins to travel in air or substrate.
    substrate, orders = bars[:, 5:6], _GRATING_ORDERS / (bars[:, 2:3] * bars[:, 2:3])
    square = ops.concatenate([1 - orders[:, :2], substrate * substrate - orders], axis=1)
    travelling, decaying = (ops.sqrt(ops.maximum(side, 1e-8)) for side in (square, -square))
    features = [shape, 8 * substrate - 12.4, 2 * travelling, 2 * ops.tanh(decaying) - 1.5]
    features += [q.re - 0.7, 2 * ops.tanh(q.im) - 1, other - 0.7]
    ends = ops.stack([modes.re, modes.im], axis=1)
    first, last = ends[:, :, 0], ends[:, :, 1]
    return ops.concatenate(features, axis=1), ops.stack([first, (first + last) / 2, last], axis=-1)


@dataclass(frozen=True)
class Passage:
    """Light's way through the layer."""

    terms: Pair  # (7, heights, bars), as in `TERMS_TO_T_CROSS`
    signs_of_doubt: list[Array]  # each (3 rotations, heights, 2 x bars)


def propagate(ops: Ops, outputs: Array, q_squared: Array, heights: Array) -> Passage:
    """Send light through bars of these heights (bars, heights), given the trunk's outputs."""
    parts = ops.reshape(_bars_last(ops, outputs, (1, 0)), (2, _PARTS, 3, 1, -1))
    parts, given = Pair(parts[0], parts[1]), _bars_last(ops, q_squared, (1, 2, 3, 0))[:, :, :, None]
    height = ops.transpose(ops.concatenate([heights, heights], axis=0))
    edges = np.cumsum([0, *[MODES] * 4, *[_TRIANGLE] * 2, *[FREE_TERMS] * 3]).tolist()
    nudge, enter, leave, mix, bottom, top, free_q, free_leave, free_mix = (
        parts[start:end] for start, end in pairwise(edges)
    )
    q = decaying_root(ops, Pair(given[0] + 0.3 * nudge.re, given[1] + 0.05 * nudge.im))
    x = crossing(ops, q, height)
    first_pass = x * Pair(enter.re + 0.3, enter.im)
    field, unsettled = _resonate(ops, x, first_pass, bottom.scaled(0.4), top.scaled(0.4))
    damping = ops.log1p(ops.exp(ops.minimum(2 * free_q.im - 1, 20.0)))
    free = crossing(ops, Pair(free_q.re + _FREE_Q, damping), height).scaled(0.3)
    stand_in = (free_leave * free).each(ops.sum, axis=0)
    diagonal = (Pair(leave.re + 0.3, leave.im) * field).each(ops.sum, axis=0) + stand_in
    middle = np.s_[:, 1:2]
    mixing = (mix[middle] * field[middle]).each(ops.sum, axis=0).scaled(0.3)
    mixing = mixing + (free_mix[middle] * free[middle]).each(ops.sum, axis=0)
    (uu, vv), (uv, vu) = _halves(ops, diagonal), _halves(ops, mixing)
    doubts = [ops.sum(part.power(), axis=0) for part in (field, field - first_pass, unsettled)]
    doubts += [stand_in.power(), diagonal.power(), (diagonal - diagonal[1:2]).power()]
    return Passage(joined(ops, [uu, vv, uv - vu], axis=0), doubts)


def error_inputs(features: np.ndarray, passage: Passage, heights: np.ndarray) -> np.ndarray:
    """(2 x bars, ...) for the error network, at one height a bar."""
    doubts = np.concatenate(passage.signs_of_doubt)[:, 0]
    signs = np.vstack([np.log(doubts + 1e-4) / 2 + 1, np.tile(heights.T, 2) - 1])
    return np.hstack([features, signs.T])


def log_error(ops: Ops, layers: list[Array], inputs: Array) -> Array:
    """The logarithm of each bar's RMS error; the two polarisations' errors add as variances."""
    along, across = ops.split(perceptron(ops, layers, inputs)[:, 0], 2)
    return ops.logaddexp(2 * along, 2 * across) / 2 - 4


def _resonate(ops: Ops, x: Pair, first_pass: Pair, bottom: Pair, top: Pair) -> tuple[Pair, Pair]:
    """The modes at the top face, and their last change.

    Each mode's own echoes are summed exactly; those between modes take `ROUND_TRIPS` steps.
    """
    own = np.diag(_SYMMETRIC)
    loop = x * x * (bottom.each(ops.take, own, axis=0) * top.each(ops.take, own, axis=0))
    gain = Pair(1 - loop.re, loop.im)
    gain = gain.scaled(1 / (gain.power() + 1e-3))
    faces = [face.each(ops.take, _SYMMETRIC, axis=0) for face in (top, bottom)]
    field = gain * first_pass
    for _ in range(ROUND_TRIPS):
        echo = field
        for face in faces:
            echo = x * (face * echo[None]).each(ops.sum, axis=1)
        change = gain * (first_pass + echo - field)
        field = field + change
    return field, change


def _bars_last(ops: Ops, array: Array, axes: tuple[int, ...]) -> Array:
    """Long contiguous rows are what makes the elementwise work fast."""
    moved = ops.transpose(array, axes)
    return np.ascontiguousarray(moved) if ops is np else moved


def _halves(ops: Ops, pair: Pair) -> list[Pair]:
    return list(map(Pair, ops.split(pair.re, 2, axis=-1), ops.split(pair.im, 2, axis=-1)))
