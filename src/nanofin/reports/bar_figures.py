"""Figures of one bar."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from nanofin.cells.cell import Cell
from nanofin.cells.response import GEOMETRIC_PHASE, ROTATIONS_DEG, Response
from nanofin.cells.tables import t_cross_of

_EFFICIENCY = (0, 1.02)


def response_figure(response: Response) -> Figure:
    """Amplitude and phase against rotation."""
    figure = Figure((9, 3.2), layout="constrained", label="Amplitude and phase against rotation")
    left, right = figure.subplots(1, 2)
    left.plot(ROTATIONS_DEG, response.amplitude, "o-")
    left.set(ylabel="Amplitude", ylim=(0, 1.05))
    phase = np.unwrap(response.phase_deg, period=360)
    offset = np.mean(phase - 2 * ROTATIONS_DEG)
    right.plot(ROTATIONS_DEG, offset + 2 * ROTATIONS_DEG, color="0.6", label="twice the rotation")
    right.plot(ROTATIONS_DEG, phase, "o", label=response.source)
    right.set(ylabel="Phase, unwrapped (degrees)")
    right.legend()
    for axes in (left, right):
        axes.set(xlabel="Rotation (degrees)", xticks=ROTATIONS_DEG[::2])
    return figure


def spectrum_figure(responses: pd.DataFrame, marked_nm: tuple[float, ...] = ()) -> Figure:
    """Efficiency and phase against wavelength, from a response table of one bar."""
    figure = Figure((9, 3.4), layout="constrained", label="Efficiency and phase against wavelength")
    wavelength = responses["wavelength_nm"].to_numpy()
    useful = (t_cross_of(responses) / GEOMETRIC_PHASE).mean(axis=1)
    curves = {
        "Efficiency": responses["efficiency"].to_numpy(),
        "Phase at rotation 0, unwrapped (degrees)": np.rad2deg(np.unwrap(np.angle(useful))),
    }
    for axes, (name, values) in zip(figure.subplots(1, 2), curves.items(), strict=True):
        axes.plot(wavelength, values, color="0.7", linewidth=1)
        for source, colour in (("surrogate", "C1"), ("solver", "C0")):
            own = (responses["source"] == source).to_numpy()
            if own.any():
                axes.plot(wavelength[own], values[own], ".", color=colour, label=source)
        for mark in marked_nm:
            axes.axvline(mark, color="C3", linestyle=":", linewidth=1)
        axes.set(xlabel="Wavelength (nm)", ylabel=name)
    figure.axes[0].set_ylim(_EFFICIENCY)
    figure.axes[1].legend()
    return figure


def map_figure(responses: pd.DataFrame, cell: Cell, least_side_nm: float, gap_nm: float) -> Figure:
    """Efficiency over length and width, with the rules and the design marked."""
    figure = Figure((6.4, 4.8), layout="constrained", label="Efficiency over length and width")
    axes = figure.subplots()
    half = responses.pivot(index="width_nm", columns="length_nm", values="efficiency")
    grid = half.combine_first(half.T)  # a swap of the sides keeps the efficiency
    image = axes.pcolormesh(grid.columns, grid.index, grid, vmin=0, vmax=1, shading="nearest")
    figure.colorbar(image, label="Efficiency")
    room = cell.period_nm - gap_nm
    start = np.arcsin(min(least_side_nm / room, 0.5**0.5))
    edge = room * np.exp(1j * np.linspace(start, np.pi / 2 - start))
    outline = np.array([least_side_nm * (1 + 1j), *edge, least_side_nm * (1 + 1j)])
    axes.plot(outline.real, outline.imag, color="C3", label="allowed by the rules")
    axes.plot(cell.length_nm, cell.width_nm, "*", ms=15, color="w", mec="k", label="design")
    axes.set(xlabel="Length (nm)", ylabel="Width (nm)", aspect="equal")
    axes.legend(loc="upper right", fontsize="small")
    return figure


def tolerance_figure(responses: pd.DataFrame) -> Figure:
    """Efficiency against the error of each size."""
    figure = Figure((6.4, 3.2), layout="constrained", label="Efficiency against fabrication error")
    axes = figure.subplots()
    for size, rows in responses.groupby("size", sort=False):
        axes.plot(rows["error_nm"], rows["efficiency"], "o-", markersize=4, label=size)
    axes.set(xlabel="Error in one size (nm)", ylabel="Efficiency")
    axes.legend()
    return figure
