"""A user's file of n and k: an ellipsometer's text, a sheet, or refractiveindex.info's YAML."""

from collections.abc import Iterator
from pathlib import Path

import yaml

from nanofin.common.errors import InputError
from nanofin.common.files import check_size, open_text
from nanofin.common.rows import Segment, not_a_row, number_list, number_rows, split_segments
from nanofin.materials.columns import Column, joined, read_columns
from nanofin.materials.dispersion import FORMULAS, Dispersion, formula

MAX_FILE_MB = 10


def read_file(path: Path) -> Dispersion:
    """The measurement that a file holds."""
    check_size(path, MAX_FILE_MB)
    text = _text(path)
    if not text.strip():
        raise InputError(f"{path} line 1: the file is empty. Export n and k again.")
    if path.suffix.lower() in (".yml", ".yaml") or "\nDATA:" in "\n" + text:
        return _read_yaml(path, text)
    return joined(path, read_columns(path, text))


def _text(path: Path) -> str:
    if path.suffix.lower() not in (".xlsx", ".xlsm"):
        with open_text(path) as file:
            return file.read()
    from nanofin.common.sheets import excel_rows

    rows = {line: "\t".join(fields) for line, fields in excel_rows(path)}
    return "\n".join(rows.get(line + 1, "") for line in range(max(rows, default=0)))


def _read_yaml(path: Path, text: str) -> Dispersion:
    try:
        entries = _field(path, yaml.compose(text, yaml.SafeLoader), "DATA", yaml.SequenceNode)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"{path} line {mark.line + 1 if mark else 1}: this is not valid YAML "
            f"({getattr(error, 'problem', 'unreadable characters')}). Download it again."
        ) from None
    n = None
    columns: list[Column] = []
    for entry in dict.fromkeys(entries.value):
        kind = _field(path, entry, "type")
        match kind.value.casefold().split():
            case ["tabulated", ("n" | "k" | "nk") as names]:
                columns += _tabulated(path, _field(path, entry, "data"), names)
            case ["formula", number] if number in map(str, FORMULAS):
                coefficients, range_um = (
                    number_list(_numbers(path, _field(path, entry, key))[0], path).tolist()
                    for key in ("coefficients", "wavelength_range")
                )
                n = formula(int(number), coefficients, range_um)
            case _:
                raise InputError(
                    f"{path} line {kind.start_mark.line + 1}: the type {kind.value[:40]!r} is "
                    "not known. Give `tabulated n`, `k` or `nk`, or `formula 1` to `formula 9`."
                )
    return joined(path, columns, n)


def _field(
    path: Path, parent: yaml.Node | None, key: str, kind: type[yaml.Node] = yaml.ScalarNode
) -> yaml.Node:
    names = (key.casefold(), key.removeprefix("wavelength_"))  # older files say `range`
    for name, value in parent.value if isinstance(parent, yaml.MappingNode) else ():
        if str(name.value).casefold() in names and isinstance(value, kind):
            return value
    raise InputError(
        f"{path} line {parent.start_mark.line + 1 if parent else 1}: `{key}` is missing. "
        "Give a data file in the form of refractiveindex.info."
    )


def _numbers(path: Path, node: yaml.Node) -> list[Segment]:
    line = node.start_mark.line + (2 if getattr(node, "style", None) == "|" else 1)
    parts = list(split_segments(node.value, line)) or [Segment(line, "", False)]
    for part in parts:
        if not part.numeric:
            raise not_a_row(part, path)
    return parts


def _tabulated(path: Path, node: yaml.Node, names: str) -> Iterator[Column]:
    for part in _numbers(path, node):
        rows = number_rows(part, path, 1 + len(names))
        for name, values in zip(names, rows.T[1:], strict=True):
            yield Column(name, rows[:, 0] * 1e3, values, part.line)
