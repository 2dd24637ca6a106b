"""Fabrication rules, and the bars that keep them."""

from dataclasses import dataclass
from math import hypot, isfinite

import numpy as np

from nanofin.common.errors import InputError

Range = tuple[float, float]
_SLACK = 1e-9  # for rounding in floats


@dataclass(frozen=True)
class Rules:
    """What the cleanroom can make. The aspect ratio is the height over the narrower side."""

    min_feature_nm: float = 80.0
    min_gap_nm: float = 20.0
    max_aspect: float = 15.0
    grid_nm: float = 1.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            may_be_zero = name.startswith("min_")
            if not isfinite(value) or value < 0 or (value == 0 and not may_be_zero):
                least = "of zero or more" if may_be_zero else "above zero"
                raise InputError(f"{name} is {value:g}. Give a number {least}.")

    def up(self, size_nm: np.ndarray | float) -> np.ndarray:
        """Round up to the writer's grid."""
        return np.round(np.ceil(size_nm / self.grid_nm - _SLACK) * self.grid_nm, 9)

    def down(self, size_nm: np.ndarray | float) -> np.ndarray:
        """Round down to the writer's grid."""
        return np.round(np.floor(size_nm / self.grid_nm + _SLACK) * self.grid_nm, 9)


@dataclass(frozen=True)
class Space:
    """The bars in four ranges that keep the rules. Sizes are (length, width, height, period)."""

    length_nm: Range
    width_nm: Range
    height_nm: Range
    period_nm: Range
    rules: Rules
    long_side_first: bool = False  # for goals that a swap of length and width does not change

    def __post_init__(self) -> None:
        self._refuse_if_empty()

    @property
    def free(self) -> np.ndarray:
        """Which of the four sizes can vary."""
        ranges = (self.length_nm, self.width_nm, self.height_nm, self.period_nm)
        return np.array([low < high for low, high in ranges])

    def sizes(self, points: np.ndarray) -> np.ndarray:
        """Map points (..., 4) of the unit cube onto allowed bars on the grid; faces are limits."""
        rules = self.rules
        along, across, upward, apart = np.moveaxis(np.clip(points, 0, 1), -1, 0)
        least_length, least_width = self._least_sides()
        tightest = max(self.period_nm[0], hypot(least_length, least_width) + rules.min_gap_nm)
        period = self._between(tightest, self.period_nm[1], apart)
        room = (period - rules.min_gap_nm) ** 2
        ordered = self.long_side_first and self.length_nm == self.width_nm
        widest = np.sqrt(room / 2 if ordered else room - least_length**2)
        width = self._between(least_width, np.minimum(self.width_nm[1], widest), across)
        longest = np.minimum(self.length_nm[1], np.sqrt(room - width**2))
        length = self._between(width if ordered else least_length, longest, along)
        lowest = self.height_nm[0]
        tallest = np.minimum(self.height_nm[1], rules.max_aspect * np.minimum(length, width))
        height = np.clip(np.round(lowest + upward * (tallest - lowest)), lowest, tallest)
        return np.stack([length, width, height, period], axis=-1)

    def allows(self, sizes: np.ndarray) -> bool:
        """Whether a bar is within the ranges and keeps the rules, the grid aside."""
        low, high = np.array([self.length_nm, self.width_nm, self.height_nm, self.period_nm]).T
        slack = [*self._slack_nm(sizes).values(), *(sizes - low), *(high - sizes)]
        return bool(min(slack) >= -_SLACK)

    def limits_reached(self, sizes: np.ndarray) -> list[str]:
        """The rules and ranges that a bar presses against."""
        pressed, (height, period) = self._slack_nm(sizes), sizes[2:]
        ranges = {"height": (height, self.height_nm), "period": (period, self.period_nm)}
        for name, (size, (low, high)) in ranges.items():
            label = f"{name} of {low:g} nm" if low == high else f"{name} range {low:g}-{high:g} nm"
            pressed[f"the {label}"] = min(size - low, high - size)
        return [name for name, slack in pressed.items() if slack <= 2 * self.rules.grid_nm]

    def _slack_nm(self, sizes: np.ndarray) -> dict[str, float]:
        length, width, height, period = sizes
        rules, side = self.rules, min(length, width)
        return {
            f"the smallest feature of {rules.min_feature_nm:g} nm": side - rules.min_feature_nm,
            f"the gap of {rules.min_gap_nm:g} nm": period - hypot(length, width) - rules.min_gap_nm,
            f"the aspect ratio of {rules.max_aspect:g}": side - height / rules.max_aspect,
        }

    def _between(
        self, low: np.ndarray | float, high: np.ndarray | float, share: np.ndarray
    ) -> np.ndarray:
        low, high = self.rules.up(low), self.rules.down(high)
        return self.rules.down(low + share * (high - low) + self.rules.grid_nm / 2)

    def _least_sides(self) -> tuple[float, float]:
        rules = self.rules
        least = max(rules.min_feature_nm, self.height_nm[0] / rules.max_aspect)
        length, width = rules.up(np.maximum([self.length_nm[0], self.width_nm[0]], least))
        return float(length), float(width)

    def _refuse_if_empty(self) -> None:
        rules = self.rules
        ranges = {"length": self.length_nm, "width": self.width_nm, "period": self.period_nm}
        for name, (low, high) in ranges.items():
            if rules.up(low) > high + _SLACK:
                raise InputError(
                    f"No {name} in {low:g}-{high:g} nm lies on the writer's grid of "
                    f"{rules.grid_nm:g} nm. Change the {name} or the grid."
                )
        length, width = self._least_sides()
        for name, least in (("length", length), ("width", width)):
            if least > ranges[name][1] + _SLACK:
                raise InputError(
                    f"The rules allow no bar: {self._what_sets_the_sides()} needs a {name} of "
                    f"{least:g} nm or more, and the most allowed is {ranges[name][1]:g} nm. "
                    f"Relax that rule or raise the {name}."
                )
        needed = hypot(length, width) + rules.min_gap_nm
        if rules.up(needed) > self.period_nm[1] + _SLACK:
            raise InputError(
                f"The rules allow no bar: {self._what_sets_the_sides()} makes it at least "
                f"{length:g} x {width:g} nm. With the gap of {rules.min_gap_nm:g} nm that needs a "
                f"period of {rules.up(needed):g} nm, and the most allowed is "
                f"{self.period_nm[1]:g} nm. Relax one of these or raise the period."
            )

    def _what_sets_the_sides(self) -> str:
        rules, height = self.rules, self.height_nm[0]
        by_aspect = height / rules.max_aspect
        if min(self.length_nm[0], self.width_nm[0]) >= max(rules.min_feature_nm, by_aspect):
            return "the range of lengths and widths"
        if by_aspect > rules.min_feature_nm:
            return f"the aspect ratio of {rules.max_aspect:g} at a height of {height:g} nm"
        return f"the smallest feature of {rules.min_feature_nm:g} nm"
