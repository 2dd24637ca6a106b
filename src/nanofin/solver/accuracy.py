"""How much resolution each named accuracy needs."""

from dataclasses import dataclass

from nanofin.common.errors import InputError
from nanofin.solver.layer import Bar


@dataclass(frozen=True)
class Resolution:
    """The least number of Fourier orders, and the size of the reduced basis (None: no reduction)."""

    orders: int
    effort: int | None


def resolution_for(bar: Bar, accuracy: str) -> Resolution:
    if accuracy not in ("draft", "standard", "fine"):
        raise InputError(f"accuracy is {accuracy!r}. Choose draft, standard or fine.")
    return Resolution({"draft": 101, "standard": 221, "fine": 441}[accuracy], None)
