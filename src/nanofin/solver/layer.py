"""Maxwell's equations inside the layer of bars, as matrices.

Lengths are in wavelengths and wave vectors in k0. We work in the bar's frame (u along it, v across
it), so its Fourier coefficients are exact. Each order has a TE and a TM wave, and their amplitudes
E obey  stiffness E = q^2 mass E  for a mode that goes as exp(2 pi i q z).
"""

from dataclasses import dataclass

import numpy as np

from nanofin.solver.symmetry import EVEN, Orders, Parity, excited_orders

POWER = 4


@dataclass(frozen=True)
class Bar:
    """A cell without its height, in wavelengths."""

    length: float
    width: float
    period: float
    index: complex
    substrate_n: float


@dataclass(frozen=True)
class Sector:
    """One independent part of the problem. Its waves are the zero order, then TE, then TM."""

    stiffness: np.ndarray
    tm_mass: np.ndarray  # the mass matrix is the identity on the other waves
    transverse: np.ndarray  # each wave's |G|^2
    polarisations: tuple[int, ...]  # of the zero-order waves: 0 for u, 1 for v

    @property
    def first_tm(self) -> int:
        return len(self.transverse) - len(self.tm_mass)


def sectors(bar: Bar, rotation_deg: float, count: int) -> list[Sector]:
    """The matrices for a bar at one rotation, with at least `count` Fourier orders."""
    orders = excited_orders(count, rotation_deg)
    eps = bar.index**2 if bar.index.imag else bar.index.real**2
    span = np.arange(-orders.reach, orders.reach + 1)
    gu, gv = _turned(span[:, None], span[None, :], rotation_deg)
    length, width = bar.length / bar.period, bar.width / bar.period
    shape = length * width * np.sinc(gu * length) * np.sinc(gv * width)
    ends = _end_field(length, width, rotation_deg, orders.reach)
    wave_vectors = np.array(_turned(*orders.indices.T, rotation_deg)) / bar.period

    def sector(eps_u: np.ndarray, eps_v: np.ndarray, z: Parity, inputs: tuple[int, ...]) -> Sector:
        eps_z = _filled(orders.convolution(shape, z), eps)
        return _sector(orders, wave_vectors, (eps_u, eps_v, eps_z), z, inputs)

    even_u, even_v = _in_plane(orders, shape, ends, eps, EVEN)
    if not orders.mirrored:
        return [sector(even_u, even_v, (1, 0), (0, 1))]
    odd_u, odd_v = _in_plane(orders, shape, ends, eps, (1, 1))
    return [sector(even_u, odd_v, (1, 0), (0,)), sector(odd_u, even_v, (0, 1), (1,))]


def _turned(x: np.ndarray, y: np.ndarray, rotation_deg: float) -> tuple[np.ndarray, np.ndarray]:
    cos, sin = np.cos(np.deg2rad(rotation_deg)), np.sin(np.deg2rad(rotation_deg))
    return x * cos + y * sin, y * cos - x * sin


def _filled(inside: np.ndarray, value: complex) -> np.ndarray:
    """The convolution matrix of a function that is `value` in the bar and 1 around it."""
    matrix = (value - 1) * inside
    matrix.flat[:: len(matrix) + 1] += 1
    return matrix


def _in_plane(
    orders: Orders, shape: np.ndarray, ends: np.ndarray, eps: complex, parity: Parity
) -> tuple[np.ndarray, np.ndarray]:
    """The permittivity for E_u and for E_v: the inverse rule across a wall, Laurent's along it."""
    inside = orders.convolution(shape, parity)
    along, across = _filled(inside, eps), np.linalg.inv(_filled(inside, 1 / eps))
    half = orders.convolution(ends / 2, parity) @ (along - across)
    at_ends = half + half.T
    return along - at_ends, across + at_ends


def _end_field(length: float, width: float, rotation_deg: float, reach: int) -> np.ndarray:
    """Fourier coefficients of a field that is 1 at the bar's ends and 0 along its sides."""
    points = max(48, 3 * reach)
    grid = np.fft.fftfreq(points)
    shifted = grid + np.array([-1, 0, 1])[:, None]
    u, v = _turned(shifted[:, None, :, None], shifted[None, :, None, :], rotation_deg)
    past_end, past_side = np.abs(u) - length / 2, np.abs(v) - width / 2
    to_end = past_end**2 + np.maximum(past_side, 0) ** 2 + 1e-6
    to_side = past_side**2 + np.maximum(past_end, 0) ** 2 + 1e-6
    end, side = ((distance ** (-POWER / 2)).sum(axis=(0, 1)) for distance in (to_end, to_side))
    span = np.arange(-reach, reach + 1)
    return np.fft.fft2(end / (end + side)).real[np.ix_(span, span)] / points**2


def _sector(
    orders: Orders,
    wave_vectors: np.ndarray,
    permittivity: tuple[np.ndarray, np.ndarray, np.ndarray],
    z_parity: Parity,
    polarisations: tuple[int, ...],
) -> Sector:
    eps_u, eps_v, eps_z = permittivity
    tm = np.flatnonzero(orders.carries(z_parity))
    te = np.flatnonzero(orders.carries(z_parity[::-1]))
    order = np.concatenate([np.zeros(len(polarisations), dtype=int), te, tm])
    size = np.hypot(*wave_vectors)
    te_field = wave_vectors[::-1, te] * [[-1], [1]] / size[te]
    u, v = np.hstack([np.eye(2)[:, polarisations], te_field, wave_vectors[:, tm] / size[tm]])
    stiffness = (u[:, None] * eps_u[order]).take(order, axis=1) * u
    stiffness += (v[:, None] * eps_v[order]).take(order, axis=1) * v
    te_waves = np.arange(len(te)) + len(polarisations)
    stiffness[te_waves, te_waves] -= size[te] ** 2
    g = size[tm]
    tm_mass = g[:, None] * np.linalg.inv(eps_z[tm][:, tm] - np.diag(g**2)) * g + np.eye(len(tm))
    return Sector(stiffness, tm_mass, size[order] ** 2, polarisations)
