"""From response tables to training, validation and test rows."""

import logging
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field
from sklearn.preprocessing import StandardScaler

from nanofin.cells.limits import CELL_COLUMNS
from nanofin.cells.response import AMP_COLUMNS, GEOMETRIC_PHASE, PHASE_COLUMNS
from nanofin.cells.tables import cell_values, checked_responses
from nanofin.common.errors import InputError

logger = logging.getLogger(__name__)

UNNAMED = "unnamed"  # the material of rows that give only n and k
SOURCE_NAMES = {"cst": "CST", "solver": "nanofin's solver"}
_NUMBERS = [*CELL_COLUMNS, *AMP_COLUMNS, *PHASE_COLUMNS]
_LEAST_BARS = 3  # one each to train, validate and test
_FEW_TEST_BARS = 10


class Split(BaseModel, extra="forbid", frozen=True):
    """Shares of the bars, and a material that only the test set holds."""

    validation_share: float = Field(gt=0, le=0.3)
    test_share: float = Field(gt=0, le=0.3)
    unseen_material: str | None


def choose_rows(solver: pd.DataFrame, cst: pd.DataFrame, train_on: str) -> pd.DataFrame:
    """The checked rows of the sources that `train_on` names: auto, cst, solver or both."""
    choices = {"cst": ["cst"], "solver": ["solver"], "both": ["cst", "solver"]}
    choices["auto"] = choices["cst" if len(cst) else "solver"]
    sources = choices.get(str(train_on).lower())
    if sources is None:
        raise InputError(f"train_on is {train_on!r}. Choose auto, cst, solver or both.")
    if "cst" in sources and not len(cst):
        raise InputError(
            f"train_on is {train_on}, but there are no CST rows. "
            "Put exports in data/01_raw/cst, or set train_on to solver."
        )
    tables = {"cst": cst, "solver": solver}
    rows = pd.concat([_checked(tables[name], name) for name in sources], ignore_index=True)
    why = f"train_on is {train_on}" if len(cst) else "there are no CST files"
    logger.info("Using %s, as %s.", describe_sources(rows), why)
    return rows


def describe_sources(rows: pd.DataFrame) -> str:
    """Such as `120 rows from CST and 12,096 rows from nanofin's solver`."""
    counts = rows["source"].value_counts(sort=False).items()
    return " and ".join(f"{count:,} rows from {SOURCE_NAMES[name]}" for name, count in counts)


def fingerprint(rows: pd.DataFrame) -> str:
    """A short digest that changes with any cell or response."""
    numbers = np.nan_to_num(rows[_NUMBERS].to_numpy(dtype="<f8"), nan=-1)
    return sha256(numbers.tobytes()).hexdigest()[:12]


def training_card(train: pd.DataFrame, settings: BaseModel) -> dict[str, Any]:
    """What a saved network says of how it was trained."""
    return {
        "trained_on": describe_sources(train),
        "data_fingerprint": fingerprint(train),
        "settings": settings.model_dump(mode="json"),
    }


def split_rows(
    rows: pd.DataFrame, split: Split, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Training, validation and test rows, with each source and material in proportion.

    A bar stays on one side with all its heights and wavelengths, and with its mirror image. The
    unseen material gives the test set the same share of its bars as the others do, so that it
    does not outweigh them.
    """
    if not isinstance(seed, int) or not 0 <= seed < 2**31:
        raise InputError(f"seed is {seed!r}. Give a whole number from 0 to {2**31 - 1}.")
    rng = np.random.default_rng(seed)
    unseen = (rows["material"] == split.unseen_material).to_numpy()
    if unseen.all():
        logger.warning("%s is the only material, so it is not held out.", split.unseen_material)
        unseen = ~unseen
    bars = _bar_numbers(rows[~unseen])
    if bars.max() + 1 < _LEAST_BARS:
        raise InputError(
            f"The rows to train on hold {bars.max() + 1} distinct bars (length, width and period), "
            f"and training, validation and test need at least {_LEAST_BARS}. "
            "Add exports, or set train_on to both or solver."
        )
    side = np.empty(len(rows), dtype=object)
    side[~unseen] = _sides(rows[~unseen], split, rng)
    if unseen.any():
        side[unseen] = np.where(_sides(rows[unseen], split, rng) == "test", "test", "aside")
    train, validation, test = (
        rows[side == name].reset_index(drop=True) for name in ("train", "validation", "test")
    )
    counts = f"{len(train):,} to train on, {len(validation):,} to validate, {len(test):,} to test"
    aside = (
        f"; {np.sum(side == 'aside'):,} more of the unseen {split.unseen_material} are set aside"
    )
    logger.info("Rows: %s%s.", counts, aside if unseen.any() else "")
    if (tested := _bar_numbers(test).max() + 1) < _FEW_TEST_BARS:
        logger.warning("The test set has only %d bar(s), so its figures are rough.", tested)
    return train, validation, test


def fit_scaler(train: pd.DataFrame) -> StandardScaler:
    """Standard scaling of `CELL_COLUMNS`."""
    return StandardScaler().fit(cell_values(train))


def with_quarter_turns(t_cross: np.ndarray) -> np.ndarray:
    """Responses with the missing rotations that t_cross(r + 90) = -t_cross(r) gives exactly."""
    return np.where(np.isnan(t_cross), -np.roll(t_cross, 4, axis=-1), t_cross)


def completed(t_cross: np.ndarray) -> np.ndarray:
    """Responses with no gaps, for a network's input: what symmetry leaves is geometric phase."""
    t_cross = with_quarter_turns(t_cross)
    geometric = np.nanmean(t_cross / GEOMETRIC_PHASE, axis=-1, keepdims=True) * GEOMETRIC_PHASE
    return np.where(np.isnan(t_cross), geometric, t_cross)


def _checked(table: pd.DataFrame, source: str) -> pd.DataFrame:
    table = checked_responses(table.rename_axis(table.index.name or f"{source} row"))
    names = table.reindex(columns=["material"])["material"].astype("str").fillna("").str.strip()
    rows = table[_NUMBERS].assign(material=names.mask(names == "", UNNAMED), source=source)
    rows.attrs = {}
    return rows


def _bar_numbers(rows: pd.DataFrame) -> np.ndarray:
    sides = np.sort(rows[["length_nm", "width_nm"]].to_numpy(), axis=1)
    shapes = np.column_stack([sides, rows["period_nm"]]).round(3)
    return np.unique(shapes, axis=0, return_inverse=True)[1]


def _sides(rows: pd.DataFrame, split: Split, rng: np.random.Generator) -> np.ndarray:
    """Each row's side. Bars stand shuffled within their source and material, and are picked at
    even steps."""
    bars = _bar_numbers(rows)
    first_rows = np.unique(bars, return_index=True)[1]
    strata = rows.iloc[first_rows].groupby(["source", "material"]).ngroup().to_numpy()
    left = np.lexsort([rng.random(len(strata)), strata])
    side = np.full(len(strata), "train", dtype=object)
    for name, share in (("test", split.test_share), ("validation", split.validation_share)):
        count = min(max(round(share * len(side)), 1), len(left))
        picks = ((np.arange(count) + 0.5) * len(left) / max(count, 1)).astype(int)
        side[left[picks]] = name
        left = np.delete(left, picks)
    return side[bars]
