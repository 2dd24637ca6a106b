"""Refusing a device's settings in plain words."""

from math import inf, isfinite
from numbers import Real

from nanofin.common.errors import InputError


def check_number(name: str, value: object, above: float = -inf, below: float = inf) -> None:
    """Refuse all but a finite number strictly between the bounds."""
    if isinstance(value, Real) and isfinite(value) and above < float(value) < below:
        return
    bounds = [f" above {above:g}"] * (above > -inf) + [f" below {below:g}"] * (below < inf)
    raise InputError(f"{name} is {value!r}. Give a number{' and'.join(bounds)}.")


def check_whole(name: str, value: object, least: int, most: int) -> None:
    """Refuse all but a whole number within the bounds."""
    if not (isinstance(value, Real) and least <= float(value) <= most and value % 1 == 0):
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} to {most}.")


def check_choice(name: str, value: object, *choices: object) -> None:
    """Refuse all but one of the choices."""
    if value not in choices:
        raise InputError(f"{name} is {value!r}. Choose {' or '.join(map(str, choices))}.")
