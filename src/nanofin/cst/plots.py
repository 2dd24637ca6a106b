"""ASCII exports of plots: blocks under `#` headings, older dashed blocks, and bare numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nanofin.common.errors import InputError
from nanofin.common.rows import Segment, not_a_row, number_rows
from nanofin.common.units import units_in
from nanofin.cst.curves import FLOQUET_NAME, Curve, NotAnExport, Parameters, floquet_ports
from nanofin.cst.parameters import parse_parameters
from nanofin.cst.quantities import contradiction, stated_quantity, true_quantity

PARAMETER_LINE = re.compile(r'[#!"\s]*Parameters\s*=\s*\{(.*)\}', re.IGNORECASE)
_RULE = re.compile(r'[#"\s]*---')
_AXIS = re.compile(r'[#"\s]*((?:freq|wavelength)\w*\s*(?:/\s*[^\s",;]+|[(\[].*?[)\]]))', re.I)
_QUOTED = re.compile(r'"+([^"\t]*\w[^"\t]*)"+')
_LABEL = re.compile(
    r"(?P<name>.*?)(?:\s+\((?P<run>\d+|[^=()]+=.*)\))?\s*(?:\[(?P<hash>[^\[]*)\]|/(?P<dashed>[a-zA-Z]+(?:, ?[a-zA-Z]+)?))?"
)
_COMMENT = "#!%`"


class Block(NamedTuple):
    text: list[Segment]  # the lines above its numbers
    line: int
    rows: np.ndarray


class Label(NamedTuple):
    name: str
    run_id: int | None
    parameters: Parameters
    quantity: str | None


def read_plot(path: Path, parts: Iterable[Segment]) -> tuple[list[Curve], list[str]]:
    """The curves of an ASCII export, and notes on headings that their numbers contradict."""
    curves: list[Curve] = []
    for block in _blocks(path, parts):
        curves += _curves(path, block)
    for before, last in pairwise(
        [curve for curve in curves[::-1] if curve.name == curves[-1].name][:2][::-1]
    ):
        if last.points < before.points and np.array_equal(last.axis, before.axis[: last.points]):
            raise InputError(
                f"{path} line {last.line + last.points - 1}: the last curve stops after "
                f"{last.points} of {before.points} points. The export looks cut short; export it again."
            )
    return curves, _check_quantities(path, curves)


def starts_a_block(text: str) -> bool:
    """Whether a line is one that only CST's plot exports have."""
    return bool(_RULE.match(text) or _AXIS.match(text) or PARAMETER_LINE.match(text))


def _blocks(path: Path, parts: Iterable[Segment]) -> Iterator[Block]:
    above: list[Segment] = []
    block: tuple[list[Segment], int] | None = None
    pieces: list[np.ndarray] = []
    for part in parts:
        if not part.numeric:
            above.append(part)
            continue
        if block is None or any(starts_a_block(line.text) for line in above):
            if block:
                _check_between(path, above)
                yield Block(*block, np.concatenate(pieces))
            block, pieces = (above, part.line), []
            _check_first_row(path, above)
        elif stray := [line for line in above if line.text[0] not in _COMMENT]:
            raise not_a_row(stray[0], path)
        width = pieces[0].shape[1] if pieces else len(_headings(block[0])) or None
        pieces.append(number_rows(part, path, width))
        above = []
    if stray := [line for line in above if line.text[:2] not in ("# ", "! ", "% ", "``")]:
        if block and not re.search(r"#|freq|wavel", stray[0].text, re.IGNORECASE):
            raise not_a_row(stray[0], path)
        raise InputError(
            f"{path} line {stray[-1].line}: there are no numbers under this heading. "
            "The export looks cut short; export it again."
        )
    if block:
        yield Block(*block, np.concatenate(pieces))


def _check_between(path: Path, above: list[Segment]) -> None:
    """Between two blocks stands one header: not a damaged last row, nor a block with no rows."""
    if re.match(r'[\s"]*[-+.]?\d', above[0].text):
        raise not_a_row(above[0], path)


def _check_first_row(path: Path, above: list[Segment]) -> None:
    marks = [place for place, line in enumerate(above) if starts_a_block(line.text)]
    for line in above[marks[-1] + 1 if marks else 0 :]:
        if line.text[0] not in _COMMENT and (marks or re.match(r"[-+.]?\d", line.text)):
            raise not_a_row(line, path)
    rules = [line for line in above if _RULE.match(line.text) and marks[0] < above.index(line)]
    if len(rules) > 1 and sum(bool(_AXIS.match(line.text)) for line in above) > 1:
        raise InputError(
            f"{path} line {rules[0].line}: there are no numbers under this heading. Export it again."
        )


def _headings(above: list[Segment]) -> list[str]:
    lines = [line.text for line in above if not PARAMETER_LINE.match(line.text)]
    ruled = [text for text, rule in pairwise(lines) if _RULE.match(rule)]
    text = ([text for text in lines if _AXIS.match(text)] or ruled or [""])[-1]
    if len(quoted := _QUOTED.findall(text)) > 1:
        return quoted
    if axis := _AXIS.match(text):
        text = axis[1] + "\t" + text[axis.end() :].lstrip('",; \t')
    fields = (field.strip('#", ') for field in re.split(r"\t|\s{2,}|;(?![^(]*\))", text))
    return [field for field in fields if field]


@lru_cache(maxsize=1 << 12)
def _label(heading: str) -> Label:
    found = _LABEL.fullmatch(" ".join(heading[:2000].split()))
    assert found  # every part is optional
    run = found["run"] or ""
    return Label(
        found["name"].rpartition("\\")[2],
        int(run) if run.isdecimal() else None,
        parse_parameters(run),
        stated_quantity(found["hash"] or found["dashed"] or ""),
    )


def _labels_from_name(path: Path, width: int) -> list[Label]:
    """Bare numbers: the file's name is the curve's, and two more columns are Re and Im."""
    found = FLOQUET_NAME.search(path.stem)
    name = found[0] if found else path.stem
    stated = stated_quantity(FLOQUET_NAME.sub(" ", path.stem)) if found else None
    if width == 2:
        return [Label(name, None, {}, stated)]
    if width not in (3, 5):  # the last two of five are the port's impedance
        raise NotAnExport(
            f"{path} line 1: {width} columns with no heading are no form that CST writes."
        )
    names = [name, name, "Ref.Imp.", "Ref.Imp."][: width - 1]
    return [Label(one, None, {}, ("real", "imaginary")[i % 2]) for i, one in enumerate(names)]


def _curves(path: Path, block: Block) -> Iterator[Curve]:
    lists = [found[1] for line in block.text if (found := PARAMETER_LINE.match(line.text))]
    parameters = parse_parameters(lists[-1]) if lists else {}
    axis_name, *headings = _headings(block.text) or [""]
    labels = list(map(_label, headings)) or _labels_from_name(path, block.rows.shape[1])
    unit = next(iter(units_in(axis_name)), None)
    axis, *columns = np.ascontiguousarray(block.rows.T)
    place = 0
    while place < len(labels):
        label, values = labels[place], columns[place]
        quantity = label.quantity
        if quantity == "real" and labels[place + 1 : place + 2] == [
            label._replace(quantity="imaginary")
        ]:
            place += 1
            values, quantity = values + 1j * columns[place], "re_im"
        own = (
            parameters
            if label.parameters.keys() <= parameters.keys()
            else {**label.parameters, **parameters}
        )
        yield Curve(
            label.name,
            own,
            axis,
            values,
            quantity,
            axis_name or None,
            unit,
            path,
            block.line,
            label.run_id,
        )
        place += 1


def _check_quantities(path: Path, curves: list[Curve]) -> list[str]:
    alike = defaultdict(list)
    for curve in curves:
        if floquet_ports(curve.name) or re.match(r"S\d", curve.name):
            alike[curve.quantity].append(curve)
        elif curve.quantity == "magnitude" and curve.values.max() <= 0 > curve.values.min():
            alike["magnitude"].append(curve)
    notes = []
    for stated, group in alike.items():
        true = true_quantity(stated, [curve.values for curve in group])
        if true != stated:
            notes.append(contradiction(f"{path} line {group[0].line}", stated, true))
            for curve in group:
                curve.quantity = true
    return notes
