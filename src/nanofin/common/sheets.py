"""Tables as people save them: any separator, a title above the header, empty rows, or Excel."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa

from nanofin.common.errors import InputError
from nanofin.common.files import text_lines
from nanofin.common.rows import NUMBER

CHUNK_ROWS = 50_000
_SEPARATORS = ",;\t| "
_HEADER_WITHIN_LINES = 50

Row = tuple[int, list[str]]  # line number, fields


def heading_key(heading: object) -> str:
    """What is left of a heading without case, spaces and punctuation: `Length (nm)` -> lengthnm."""
    return re.sub(r"[\W_]+", "", str(heading).casefold())


def place(table: pd.DataFrame, position: int) -> str:
    """Where a row came from: `cells.csv line 7` for a file, `row 5` for a DataFrame."""
    return f"{table.index.name or 'row'} {table.index[position]}"


def origin(table: pd.DataFrame) -> str:
    """The file that a table came from, or `the table`."""
    name = str(table.index.name)
    return name.removesuffix(" line") if name.endswith(" line") else "the table"


def numbers(table: pd.DataFrame, column: str) -> np.ndarray:
    """A column as floats, with decimal commas understood. An empty field is NaN."""
    values = table[column]
    if pd.api.types.is_any_real_numeric_dtype(values):
        return values.to_numpy(dtype=float, na_value=np.nan)
    text = values.astype("string[pyarrow]")
    with suppress(pa.ArrowInvalid):  # most columns are plain, and need no tidying
        plain = pa.array(text).cast(pa.float64()).to_numpy(zero_copy_only=False)
        if np.isfinite(plain).all():
            return plain.copy()
    text = text.fillna("").str.strip()
    text = text.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
    text = text.mask(text == "", "nan")
    readable = text.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|nan", case=False)
    if not readable.all():
        row = int(np.argmin(readable))
        raise InputError(
            f"{place(table, row)}: {column} is {str(values.iloc[row])[:40]!r}, which is not a "
            "number. Write a plain number, with no unit and no thousands separator."
        )
    return text.astype("float64[pyarrow]").to_numpy(dtype=float, na_value=np.nan, copy=True)


def read_sheet(path: Path, known: Iterable[str]) -> Iterator[pd.DataFrame]:
    """Yield a CSV or Excel table in chunks of text, indexed by line number.

    The header is the line that holds the most of the `known` headings.
    """
    keys = {heading_key(name) for name in known}
    separator = "" if path.suffix.lower() in (".xlsx", ".xlsm") else _separator(path, keys)
    lines = text_lines(path)
    rows = _text_rows(path, separator, lines) if separator else excel_rows(path)
    head = list(islice(rows, _HEADER_WITHIN_LINES))
    if not head:
        raise InputError(f"{path} line 1: the file is empty. Save the table again.")
    start = max(range(len(head)), key=lambda i: _known_count(head[i][1], keys))
    line, header = head[start]
    if not _known_count(header, keys):
        raise InputError(
            f"{path} line {line}: found no header. Start the table with a line of column names, "
            f"such as {', '.join(islice(known, 7))}."
        )
    body = _data_rows(path, header, head[start + 1 :], rows)
    chunk = list(islice(body, CHUNK_ROWS))
    if not chunk:
        raise InputError(f"{path} line {line}: there are no rows under the header. Add some.")
    yield _frame(path, header, chunk)
    if separator and (done := chunk[-1][0]) >= head[-1][0]:
        # A long table is seldom typed by hand: Arrow reads it for as long as it stays regular.
        while block := list(islice(lines, CHUNK_ROWS)):
            if (table := _regular_lines(block, header, separator)) is None:
                break
            yield _labelled(path, header, table, range(done + 1, done + len(block) + 1))
            done += len(block)
        body = _data_rows(path, header, _text_rows(path, separator, chain(block, lines), done))
    while chunk := list(islice(body, CHUNK_ROWS)):
        yield _frame(path, header, chunk)


def _known_count(fields: Sequence[str], keys: set[str]) -> int:
    return len(keys.intersection(map(heading_key, fields)))


def _separator(path: Path, keys: set[str]) -> str:
    lines = [line[:10_000] for line in islice(text_lines(path), _HEADER_WITHIN_LINES)]
    return max(
        _SEPARATORS,
        key=lambda mark: max((_known_count(line.split(mark), keys) for line in lines), default=0),
    )


def _regular_lines(block: list[str], header: list[str], separator: str) -> pd.DataFrame | None:
    """The lines as a table, if each is one full row that needs no tidying."""
    from pyarrow import csv as arrow

    text = "".join(block)
    if separator == " " or f"{separator} " in text or text.count('"') % 2 or not header[-1].strip():
        return None
    names = [str(column) for column in range(len(header))]
    try:
        table = arrow.read_csv(
            pa.py_buffer(text.encode()),
            arrow.ReadOptions(column_names=names, use_threads=False),
            arrow.ParseOptions(delimiter=separator),
            arrow.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    except pa.ArrowInvalid:
        return None
    first = table[names[0]]
    odd = first.isin(["", header[0]]) | (first.str.strip() != first)
    return None if len(table) != len(block) or odd.any() else table


def _text_rows(path: Path, separator: str, lines: Iterable[str], skipped: int = 0) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for fields in reader:
            if "".join(fields).strip():
                yield skipped + reader.line_num, fields
    except csv.Error as error:
        raise InputError(
            f"{path} line {skipped + reader.line_num}: {error}. "
            "Check the quotes at or above this line."
        ) from None


def excel_rows(path: Path) -> Iterator[Row]:
    """The rows that are not empty, of the one sheet of a workbook that holds numbers."""
    try:
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=str, na_filter=False)
    except (ValueError, KeyError, BadZipFile):
        raise InputError(f"{path}: this is not an Excel workbook. Save it again.") from None
    filled = {name: sheet.fillna("#ERROR") for name, sheet in sheets.items() if not sheet.empty}
    filled = {name: sheet for name, sheet in filled.items() if _has_numbers(sheet)} or filled
    if len(filled) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(map(str, filled))} all hold data. "
            "Save the one to read as a file of its own."
        )
    for sheet in filled.values():
        for line, fields in enumerate(sheet.to_numpy().tolist(), start=1):
            if "".join(fields).strip():
                yield line, fields


def _has_numbers(sheet: pd.DataFrame) -> bool:
    numeric = sheet.head(2 * _HEADER_WITHIN_LINES).apply(lambda one: one.str.fullmatch(NUMBER))
    return bool((numeric.sum(axis=1) > 1).any())


def _data_rows(path: Path, header: list[str], *parts: Iterable[Row]) -> Iterator[Row]:
    width = len(header)
    named = max(i for i, name in enumerate(header) if name.strip()) + 1
    for part in parts:
        for line, fields in part:
            if len(fields) == width and named == width:
                if fields != header:
                    yield line, fields
            elif len(fields) >= named and not "".join(fields[named:]).strip():
                if fields[:named] != header[:named]:
                    yield line, fields[:named]
            elif not (fields[0].startswith(("#", "```")) and len(fields) < named):
                advice = (
                    "With decimal commas, separate the columns by semicolons."
                    if len(fields) > named
                    else "The row looks cut short; complete it or delete it."
                )
                raise InputError(
                    f"{path} line {line}: expected {named} values, found {len(fields)}. {advice}"
                )


def _frame(path: Path, header: list[str], rows: list[Row]) -> pd.DataFrame:
    lines, fields = zip(*rows, strict=True)
    return _labelled(path, header, pd.DataFrame(list(fields), dtype="string[pyarrow]"), lines)


def _labelled(
    path: Path, header: list[str], table: pd.DataFrame, lines: Sequence[int]
) -> pd.DataFrame:
    table.columns = [name.strip() for name in header[: table.shape[1]]]
    table.index = pd.Index(lines, name=f"{path} line")
    if any(column.str.contains(",", regex=False).any() for _, column in table.items()):
        _refuse_thousands(table)
    return table


def _refuse_thousands(table: pd.DataFrame) -> None:
    """`1,200` is no decimal where the table's other numbers have points; nor is the reverse."""
    columns = [column.str.strip() for _, column in table.items()]

    def where(pattern: str) -> np.ndarray:
        return np.column_stack([one.str.fullmatch(pattern).to_numpy(bool) for one in columns])

    grouped = {mark: where(rf"-?[1-9]\d?\d?[{mark}]\d\d\d") for mark in ".,"}
    decimal = {mark: (where(rf"-?\d+[{mark}]\d+") & ~grouped[mark]).any() for mark in ".,"}
    for mark, other in (".,", ",."):
        if grouped[mark].any() and decimal[other] and not decimal[mark]:
            row, column = np.argwhere(grouped[mark])[0]
            raise InputError(
                f"{place(table, row)}: {table.columns[column]} is {table.iat[row, column]!r}, but "
                f"other numbers have {other!r} as their decimal mark. Write no thousands separator."
            )
