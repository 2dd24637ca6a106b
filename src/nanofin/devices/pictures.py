"""Reading an image, or a grid of numbers. Row 0 is the top, as a person sees the file."""

import re
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps, UnidentifiedImageError

from nanofin.common.errors import InputError
from nanofin.common.files import check_size, open_text
from nanofin.common.rows import NUMBER, not_a_row, number_rows, split_segments

IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".bmp", ".jpg", ".jpeg", ".gif", ".webp", ".pgm")
MAX_FILE_MB = 1000
_NAN = re.compile(r"\bnan\b", re.IGNORECASE)
_EMPTY_FIELD = re.compile(r"\d(?:,,+|;;+)[-+.\d]")
_NO_BAR = 9e300  # stands for NaN while the rows are parsed, since only finite numbers pass


def open_image(path: Path) -> Image.Image:
    """The image, turned as its EXIF tag says."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        try:
            return ImageOps.exif_transpose(Image.open(file))
        except UnidentifiedImageError:
            raise InputError(f"{path}: this is not an image. Save it as a PNG.") from None
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise InputError(f"{path}: it is past the limit of 89 megapixels. Shrink it.") from None
        except (OSError, SyntaxError, ValueError) as error:
            raise InputError(f"{path}: the image is damaged ({error}). Save it again.") from None


def read_brightness(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """An image's grey values and its opacity, both from 0 to 1."""
    image = open_image(path)
    if image.mode.startswith(("I", "F")):
        grey = np.asarray(image, dtype=np.float32)
        return grey / (grey.max() or 1), np.ones(1, dtype=np.float32)
    both = np.asarray(image.convert("RGBA").convert("LA"), dtype=np.float32) / 255
    return both[..., 0], both[..., 1]


def read_turns(path: Path) -> np.ndarray:
    """A grey image as fractions of a turn: level 256 (or 65,536) would be one whole turn."""
    image = open_image(path)
    if image.mode.startswith("I;16"):
        return np.asarray(image, dtype=np.float32) / 65536
    colours = np.asarray(image.convert("RGBA"))
    grey = colours[..., 0]
    if image.mode in ("I", "F") or (colours[..., 1:3] != grey[..., None]).any():
        raise InputError(
            f"{path}: a phase image must be 8- or 16-bit grey. Save the phase itself, not a "
            "coloured plot of it, or give the numbers as .npy or .csv."
        )
    return np.where(colours[..., 3] > 127, grey / np.float32(256), np.float32("nan"))


def as_grid(values: ArrayLike, name: str) -> np.ndarray:
    """Rows and columns of real numbers, or a refusal."""
    try:
        grid = np.asarray(values)
    except ValueError:
        raise InputError(f"{name}: the rows differ in length. Give a full grid.") from None
    if grid.ndim != 2 or grid.dtype.kind not in "fiub" or not grid.size:
        raise InputError(
            f"{name}: expected rows and columns of real numbers, found {grid.dtype} of shape "
            f"{grid.shape}. Give a two-dimensional array."
        )
    if np.isinf(grid).any():
        row, column = np.argwhere(np.isinf(grid))[0] + 1
        raise InputError(f"{name}: the value in row {row}, column {column} is infinite. Mend it.")
    return grid


def read_grid(path: Path) -> np.ndarray:
    """A NumPy .npy file, or text with one line for each row."""
    check_size(path, MAX_FILE_MB)
    if path.suffix.lower() != ".npy":
        return as_grid(_text_grid(path), str(path))
    try:
        values = np.load(path, allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError(f"{path}: this is not an array of numbers. Use numpy.save.") from None
    return as_grid(values, str(path))


def _text_grid(path: Path) -> np.ndarray:
    with open_text(path) as file:
        text = _NAN.sub(f"{_NO_BAR:g}", file.read())
    if hole := _EMPTY_FIELD.search(text):
        line = text.count("\n", 0, hole.start()) + 1
        raise InputError(f"{path} line {line}: a value is missing. Write nan where no bar goes.")
    blocks: list[np.ndarray] = []
    for segment in split_segments(text):
        if segment.numeric:
            blocks.append(number_rows(segment, path, blocks[0].shape[1] if blocks else None))
        elif not segment.text.startswith("# ") and (blocks or _mostly_numbers(segment.text)):
            raise not_a_row(segment, path)
    if not blocks:
        raise InputError(f"{path} line 1: found no rows of numbers. Give one line for each row.")
    grid = np.vstack(blocks)
    for name, lines in (("row", grid), ("column", grid.T)):
        counting = (np.diff(lines[:2]) == 1).all(axis=1)
        if lines[0, 0] in (0, 1) and counting[0] and not counting[-1]:
            raise InputError(f"{path}: the first {name} counts 1, 2, 3 like labels. Delete it.")
    return np.where(grid == _NO_BAR, np.nan, grid)


def _mostly_numbers(line: str) -> bool:
    """A first row with a typing error is no title, and must not be dropped as one."""
    words = re.findall(r'[^\s,;|"]+', line)
    numbers = sum(bool(re.fullmatch(NUMBER, word)) for word in words)
    return numbers >= max(3, 0.7 * len(words))
