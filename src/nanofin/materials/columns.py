"""Telling what the columns of a table of optical constants hold, and in what unit."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nanofin.common.errors import InputError
from nanofin.common.rows import NUMBER, Segment, is_comment, not_a_row, number_rows, split_segments
from nanofin.common.units import units_in, wavelength_nm
from nanofin.materials.dispersion import Dispersion, Spectrum, tabulated

_COMMENT = "#%!/`*"
_EPS = "(?:e|ε|eps|epsilon|permittivity)"
_HEADINGS = {  # in lower case, without spaces, brackets and the like
    "n": r"n|no|nord|nreal|ren|realn|n'|n?(?:refractive)?index(?:ofrefraction)?n?",
    "k": r"k|ko|kord|nimag|imn|imagn|n''|κ|kappa|extinction(?:coeff(?:icient)?)?k?|kextinction\w*",
    "e1": rf"{_EPS}(?:1|'|re|real|r)|(?:re|real){_EPS}",
    "e2": rf"{_EPS}(?:2|''|im|imag|i)|(?:im|imag){_EPS}",
    "wavelength": r"(?:wave(?!n)|wl|wvl|lam|λ)\w*",
    "energy": r"(?:photon)?energy\w*|e|eev",
    "axis": r"(?:freq|wavenumber)\w*",
}
_AXES = ("wavelength", "energy", "axis")
_HEADER_ADVICE = "Put a line such as `nm n k`, `um n k` or `eV e1 e2` above the numbers."


@dataclass(frozen=True)
class Column:
    """One column of n, k, e1 or e2. `note` says what had to be inferred."""

    name: str
    wavelength_nm: np.ndarray
    values: np.ndarray
    line: int
    note: str | None = None


def read_columns(path: Path, text: str) -> list[Column]:
    """The columns of all blocks of numbers in a text."""
    columns: list[Column] = []
    above: list[Segment] = []
    roles: list[str | None] = []
    unit = note = None
    for part in split_segments(_without_remarks(text)):
        if not part.numeric or (not roles and len(_fields(part.text.split("\n")[0])) < 2):
            above.append(part)
            continue
        if not roles and above and _is_damaged_row(above[-1].text, part.text):
            raise not_a_row(above[-1], path)
        header, own = _header(above)
        rows = number_rows(part, path, len(own or roles) or None)
        if own or not roles:
            roles = own or _unheaded(path, part.line, above, rows.shape[1])
            unit, note = _unit(path, part.line, header, above, roles, rows, unit)
        elif stray := [line for line in above if not is_comment(line.text)]:
            raise not_a_row(stray[0], path)
        axis = wavelength_nm(rows[:, _axis_place(roles)], str(unit))
        named = [(role, values) for role, values in zip(roles, rows.T, strict=True) if role]
        columns += [
            Column(role, axis, v, part.line, note) for role, v in named if role not in _AXES
        ]
        above, last = [], part
    if not columns:
        raise InputError(f"{path} line 1: found no rows of n and k. {_HEADER_ADVICE}")
    if above and _is_damaged_row(above[0].text, last.text):
        raise not_a_row(above[0], path)
    return columns


def joined(path: Path, columns: list[Column], n: Spectrum | None = None) -> Dispersion:
    """One measurement from its columns, and from a formula for `n` if there is one."""
    notes = [column.note for column in columns if column.note]
    tables = {
        name: _merged(path, [column for column in columns if column.name == name])
        for name in dict.fromkeys(column.name for column in columns)
    }
    for name in {"k", "e2"} & set(tables):
        axis, loss = tables[name]
        if loss.max() <= 0 and loss.min() < 0:
            tables[name] = axis, -loss
            notes.append(f"{path}: {name} is negative throughout (n - ik), so its sign is dropped.")
        elif loss.min() < -0.05:
            raise InputError(
                f"{path}: {name} has both signs, and is {loss.min():g} at "
                f"{axis[loss.argmin()]:g} nm. Give a fit that has no gain."
            )
    if "e1" in tables and "n" not in tables:
        axis, real = tables["e1"]
        index = np.sqrt(real + 1j * (np.interp(axis, *tables["e2"]) if "e2" in tables else 0))
        tables["n"] = axis, index.real
        if "e2" in tables:
            tables["k"] = axis, index.imag
    if n is None and "n" not in tables:
        raise InputError(f"{path} line 1: the file gives no n. {_HEADER_ADVICE}")
    k = tabulated(*tables["k"]) if "k" in tables else None
    return Dispersion(f"the file {path}", n or tabulated(*tables["n"]), k, tuple(notes))


def _merged(path: Path, columns: list[Column]) -> tuple[np.ndarray, np.ndarray]:
    axis = np.concatenate([column.wavelength_nm for column in columns])
    values = np.concatenate([column.values for column in columns])
    lines = np.concatenate([column.line + np.arange(len(column.values)) for column in columns])
    order = np.argsort(axis, kind="stable")
    order = order[np.isfinite(axis[order])]  # an axis in eV may start at 0
    axis, values, lines = axis[order], values[order], lines[order]
    if not len(axis) or axis[0] <= 0:
        line = lines[0] if len(axis) else columns[0].line
        raise InputError(f"{path} line {line}: the wavelength is not above zero. Correct it.")
    # Rounded axes repeat a wavelength with nearly the same value; a second material does not.
    clash = (np.diff(axis) == 0) & (np.abs(np.diff(values)) > 0.02 * np.maximum(values[1:], 1))
    if clash.any():
        row = int(np.argmax(clash))
        raise InputError(
            f"{path} line {lines[row + 1]}: a second, different {columns[0].name} at "
            f"{axis[row]:g} nm (the first is on line {lines[row]}). Keep one material in a file."
        )
    return axis, values


def _fields(line: str) -> list[str]:
    line = line.lstrip(_COMMENT + " ").replace("\xa0", " ")
    for separator in (r"\t", ";", r"\|", r",(?![^(]*\))"):
        if len(fields := [field for field in re.split(separator, line) if field.strip(' "')]) > 1:
            return [field.strip(' "') for field in fields]
    line = re.sub(r"(?i)\b(refractive|extinction|photon) (?=[ice])", r"\1", line.strip())
    return re.split(r"(?<!/)\s+(?![\s(\[/])", line)


def _role(heading: str) -> str | None:
    key = re.sub(r"[^\w']|_", "", heading.casefold().replace("\N{DOUBLE PRIME}", "''"))
    for role, pattern in _HEADINGS.items():
        if re.fullmatch(pattern, key):
            return role
    return "axis" if units_in(heading) and len(key) <= 11 and not _is_number(heading) else None


def _header(above: list[Segment]) -> tuple[str, list[str | None]]:
    """The heading of the axis and each column's role, from the nearest line that names them."""
    for part in reversed(above[-4:]):
        fields = _fields(part.text)
        roles = [_role(field) for field in fields]
        for place in range(len(fields) - 1, 0, -1):  # `Wavelength nm n k`
            if roles[place] == "axis" and roles[place - 1] in _AXES and len(fields[place]) < 9:
                fields[place - 1 : place + 1] = [" ".join(fields[place - 1 : place + 1])]
                del roles[place]
        if set(roles) & set(_AXES) and set(roles) - {None, *_AXES}:
            return fields[_axis_place(roles)], roles
    return "", []


def _without_remarks(text: str) -> str:
    """The text with 0 in each column that its header gives no role, such as a column of notes."""
    lines = text.split("\n")
    roles: list[str | None] = []
    for place, line in enumerate(lines):
        if not re.search("[^0-9eE.,;+\\-\\s]", line) and None not in roles:
            continue
        fields = _fields(line[:1000])
        roles = _header([Segment(place, line[:1000], False)])[1] or roles
        fields += [""] * (len(roles) - len(fields))
        pairs = list(zip(roles, fields, strict=False))
        if (
            None in roles
            and len(fields) == len(roles)
            and all(_is_number(f) for role, f in pairs if role)
        ):
            lines[place] = "\t".join(field if role else "0" for role, field in pairs)
    return "\n".join(lines)


def _axis_place(roles: list[str | None]) -> int:
    return next(place for place, role in enumerate(roles) if role in _AXES)


def _unheaded(path: Path, line: int, above: list[Segment], width: int) -> list[str | None]:
    words = " ".join(part.text for part in above).casefold()
    last = _fields(above[-1].text) if above else []
    other = len(last) == width and _role(last[0]) in _AXES and "e1e2" not in words
    if re.search(r"\be1\W?e2\b", words) and width == 3:
        return ["axis", "e1", "e2"]
    unsure = re.search(r"permittivity|dielectric (func|const)|epsilon|\bpsi\b", words)
    if width > 3 or width < 2 or other or (unsure and not re.search(r"\bn\W{0,2}k\b", words)):
        raise InputError(f"{path} line {line}: cannot tell what the columns hold. {_HEADER_ADVICE}")
    return ["axis", "n", "k"][:width]  # type: ignore[return-value]


def _unit(
    path: Path,
    line: int,
    heading: str,
    above: list[Segment],
    roles: list[str | None],
    rows: np.ndarray,
    earlier: str | None,
) -> tuple[str, str | None]:
    """The unit of the axis, with a note if the file does not state it."""
    role = roles[_axis_place(roles)]
    words = " ".join(part.text for part in above if "thick" not in part.text.casefold())
    nearby = set(units_in(re.sub(rf"{NUMBER}[ -]?[^\W\d]+", " ", words))) - {"m", "cm", "mm"}
    nearby -= {"eV"} if role == "wavelength" else set()
    if stated := units_in(heading) or (["eV"] if role == "energy" else []):
        return stated[0], None
    if len(nearby) == 1 or earlier:
        return earlier or nearby.pop(), None
    unit = _unit_from_numbers(roles, rows)
    if unit is None:
        raise InputError(f"{path} line {line}: the axis has no unit. {_HEADER_ADVICE}")
    return unit, f"{path} states no unit; its numbers show that the axis is in {unit}."


def _unit_from_numbers(roles: list[str | None], rows: np.ndarray) -> str | None:
    rows = rows[np.argsort(rows[:, _axis_place(roles)])]
    axis = rows[:, _axis_place(roles)]
    if axis[-1] < 1e-3:
        return "m"
    if axis[-1] > 150:  # ellipsometers that count in angstroms start near 1900
        return "nm" if 20 < axis[0] < 1500 else None
    if "wavelength" in roles:
        return "um"
    # Where a material is clear, n rises with energy and falls with wavelength.
    clear = np.abs(rows[:, 2]) < 0.05 if rows.shape[1] > 2 else np.full(len(rows), True)
    slope = np.sign(np.diff(rows[:, 1]))[clear[1:] & clear[:-1]]
    slope = slope[slope != 0]
    if not len(slope) or abs(slope.mean()) < 0.6:
        return None
    return "um" if slope.mean() < 0 else "eV"


def _is_number(field: str) -> bool:
    return bool(re.fullmatch(NUMBER, field.strip()))


def _is_damaged_row(text: str, rows: str) -> bool:
    fields, width = _fields(text), len(_fields(rows.split("\n", 1)[0]))
    numbers = sum(map(_is_number, fields))
    return not is_comment(text) and len(fields) <= width + 1 and numbers >= max(width - 1, 1)
