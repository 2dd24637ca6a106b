"""The options that describe a bar to design. They arrive under `design`'s keyword names."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


class SizeType(click.ParamType):
    """One number, or LO:HI."""

    name = "NM|LO:HI"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        low, colon, high = str(value).partition(":")
        try:
            return (float(low), float(high)) if colon else float(low)
        except ValueError:
            self.fail(f"{value!r} is not a number of nanometres, or a range such as 250:400.")


def _index_or_name(_ctx: click.Context, _param: click.Parameter, value: str | None) -> Any:
    with suppress(TypeError, ValueError):
        return float(str(value).replace(",", "."))
    return value


def _size(name: str, default: str) -> Callable[[Command], Command]:
    return click.option(
        f"--{name}", f"{name}_nm", type=SizeType(), help=f"Fixed, or a range. [default: {default}]"
    )


def _number(flag: str, name: str, text: str) -> Callable[[Command], Command]:
    metavar = "NM" if name.endswith("_nm") else "NUMBER"
    return click.option(flag, name, type=float, metavar=metavar, help=text)


_MEDIUM: list[Callable[[Any], Any]] = [
    click.option("--material", metavar="NAME|FILE", help="The bar's material."),
    _number("--n", "n", "The bar's index, in place of a material."),
    _number("--k", "k", "Its extinction coefficient. [default: 0]"),
    click.option(
        "--substrate",
        metavar="INDEX|NAME",
        callback=_index_or_name,
        help="[default: 1.46, where glass is transparent]",
    ),
]
_SHAPE: list[Callable[[Any], Any]] = [
    _size("length", "whatever fits"),
    _size("width", "whatever fits"),
    _size("height", "0.15 to 2.5 wavelengths"),
    _size("period", "under wavelength / substrate index"),
    _number("--min-feature", "min_feature_nm", "The smallest side. [default: 80]"),
    _number("--min-gap", "min_gap_nm", "The least gap at any rotation. [default: 20]"),
    _number("--max-aspect", "max_aspect", "Height over the narrower side. [default: 15]"),
    _number("--grid", "grid_nm", "The writer's grid. [default: 1]"),
    _number("--tolerance", "tolerance_nm", "Error in the sides; twice it in height. [default: 5]"),
]


def _all_of(options: list[Callable[[Any], Any]], command: Command) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def medium_options(command: Command) -> Command:
    """The materials of the bar and the substrate."""
    return _all_of(_MEDIUM, command)


def shape_options(command: Command) -> Command:
    """Everything but the wavelength."""
    return _all_of(_MEDIUM + _SHAPE, command)


def bar_options(command: Command) -> Command:
    """A bar for one wavelength."""
    wavelength = click.option(
        "--wavelength", "wavelength_nm", type=float, required=True, metavar="NM", help="In vacuum."
    )
    return wavelength(shape_options(command))
