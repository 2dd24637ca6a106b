"""What every device's prediction holds."""

from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from nanofin.devices.layout import Layout
from nanofin.devices.propagation import Map
from nanofin.devices.rotations import Turning

MODEL = (
    "The prediction is scalar, and treats each bar as if all its neighbours had its rotation "
    "(the locally periodic approximation). Real neighbours differ, so expect less: full solves "
    "of deflectors gave 7% less light than predicted at 12 degrees, and 11% to 20% less at 23 to "
    "33 degrees."
)


@dataclass(frozen=True, eq=False)
class Prediction:
    """Shares of the power that falls on the bars' cells from inside the substrate.

    `efficiency` goes into the wanted wavefront, `converted` into the opposite helicity with any
    wavefront, and `unconverted` keeps its helicity and goes straight on.
    """

    efficiency: float
    converted: float
    unconverted: float

    @property
    def figures(self) -> dict[str, object]:
        """All but the pictures, as plain numbers."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: [asdict(row) for row in value] if isinstance(value, tuple) else value
            for name, value in values.items()
            if value is not None and not isinstance(value, Map)
        }


def power_budget(layout: Layout, turning: Turning) -> dict[str, Any]:
    """The fields that all predictions share."""
    return {
        "efficiency": layout.efficiency,
        "converted": layout.share(turning.converted),
        "unconverted": layout.share(turning.unconverted),
    }


def spot_width(spot: Map) -> float:
    """The full width at half maximum of the brightest spot, as the mean of cuts along x and y."""
    row, column = np.unravel_index(spot.values.argmax(), spot.values.shape)
    across = _half_width(spot.values[row, column:]) + _half_width(spot.values[row, column::-1])
    up = _half_width(spot.values[row:, column]) + _half_width(spot.values[row::-1, column])
    return float(across * (spot.x[1] - spot.x[0]) + up * (spot.y[1] - spot.y[0])) / 2


def _half_width(falling: np.ndarray) -> float:
    """After how many samples the values first fall to half of the first."""
    lowest = np.minimum.accumulate(falling)
    return float(np.interp(-falling[0] / 2, -lowest, np.arange(len(falling))))
