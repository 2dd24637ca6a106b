"""Files in which rows of numbers stand between lines of text, as instruments write them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, NoReturn

import numpy as np

from nanofin.common.errors import InputError
from nanofin.common.files import open_text

NUMBER = r"[+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?"

_PIECE_CHARS = 1 << 22
_LINE_CHARS = 100_000
_NOT_IN_NUMBERS = re.compile('[^0-9eE.,;|"+\\-\N{MINUS SIGN} \t\n\xa0]')
_RULE = re.compile(r'[\s"]*--.*\n?')
_DIGIT = re.compile("[0-9]")
_OTHER_SEPARATOR = re.compile(r'[\d.]"?[ \t;|]+"?[-+.\d]|"[-+]?\d+,\d+[^",\n]*"')
_PLAIN = str.maketrans(';|"\xa0\N{MINUS SIGN}', "    -")


class Segment(NamedTuple):
    """One line of text, or many lines that hold only numbers."""

    line: int
    text: str
    numeric: bool


def segments(path: Path) -> Iterator[Segment]:
    """A file's segments, without blank ones. A long run of numbers comes in several."""
    line = 1
    with open_text(path) as file:
        while piece := file.read(_PIECE_CHARS) + file.readline():
            yield from split_segments(piece, line)
            line += piece.count("\n")


def split_segments(text: str, line: int = 1) -> Iterator[Segment]:
    """The segments of `text`, which starts at `line`."""
    start = 0
    while start < len(text):
        if rule := _RULE.match(text, start):
            letter = rule.end() - 1
        else:
            found = _NOT_IN_NUMBERS.search(text, start)
            letter = found.start() if found else -1
        stop = max(text.rfind("\n", start, letter) + 1, start) if letter >= 0 else len(text)
        if digit := _DIGIT.search(text, start, stop):
            first = max(text.rfind("\n", start, digit.start()) + 1, start)
            yield Segment(line + text.count("\n", start, first), text[first:stop], True)
        if letter < 0:
            return
        line += text.count("\n", start, stop)
        start = text.find("\n", letter) + 1 or len(text)
        if words := text[stop:start].strip().strip("\x1a\ufeff"):
            yield Segment(line, words[:_LINE_CHARS], False)
        line += 1


def number_rows(rows: Segment, where: object, width: int | None = None) -> np.ndarray:
    """The (rows, columns) of a numeric segment, whatever its separator and decimal mark."""
    lines = _plain(rows, where).split("\n")
    try:
        values = np.loadtxt(lines, comments=None, ndmin=2)
    except ValueError:
        _refuse(lines, rows.line, where, width or len(lines[0].split()))
    if values.shape[1] != (width or values.shape[1]) or not np.isfinite(values).all():
        _refuse(lines, rows.line, where, width)
    return values


def number_list(rows: Segment, where: object) -> np.ndarray:
    """All numbers of a numeric segment, however many stand on a line."""
    text = _plain(rows, where)
    try:
        values = np.array(text.split(), dtype=float)
    except ValueError:
        _refuse(text.split("\n"), rows.line, where, None)
    if not np.isfinite(values).all():
        _refuse(text.split("\n"), rows.line, where, None)
    return values


def is_comment(text: str) -> bool:
    """Whether a line is a comment, and not a row that starts with a spreadsheet's error."""
    return bool(re.match(r"[%!`*]|//|#(?!N/A|(?:NUM|VALUE|DIV/0|REF|NULL)!|NAME\?|ERROR)", text))


def not_a_row(segment: Segment, where: object) -> InputError:
    """The error for a line of text where numbers should be."""
    return InputError(
        f"{where} line {segment.line}: expected numbers, found {segment.text[:60]!r}. "
        "Correct or delete this line."
    )


def cut_short(where: object, line: int, cause: str) -> InputError:
    """The error for a file that lacks a part."""
    return InputError(f"{where} line {line}: {cause}. The file looks cut short; export it again.")


def _plain(rows: Segment, where: object) -> str:
    text = rows.text
    if "," in text:
        decimal = _OTHER_SEPARATOR.search(text, 0, 2000)
        if decimal and "." in text:
            line = rows.line + text.count("\n", 0, max(text.index(","), text.index(".")))
            raise InputError(
                f"{where} line {line}: the numbers hold both points and commas. "
                "Write them with one decimal mark and no thousands separator."
            )
        text = text.replace('","', " ").replace(",", "." if decimal else " ")
    odd = not text.isascii() or ";" in text or '"' in text or "|" in text
    return text.translate(_PLAIN) if odd else text


def _refuse(lines: list[str], first: int, where: object, width: int | None) -> NoReturn:
    for line, text in enumerate(lines, start=first):
        fields = text.split()
        if not all(re.fullmatch(NUMBER, field) and np.isfinite(float(field)) for field in fields):
            raise not_a_row(Segment(line, text.strip(), False), where)
        if fields and width and len(fields) != width:
            cause = f"expected {width} numbers, found {len(fields)}"
            if len(fields) < width:
                raise cut_short(where, line, cause)
            raise InputError(
                f"{where} line {line}: {cause}. Write no thousands separator, and semicolons "
                "between decimal commas."
            )
    raise not_a_row(Segment(first, lines[0], False), where)
