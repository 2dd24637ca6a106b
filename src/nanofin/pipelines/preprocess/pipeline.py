"""The nodes of `preprocess`, and their wiring."""

import pandas as pd
from kedro.pipeline import Pipeline

from nanofin.pipelines.wiring import named_nodes
from nanofin.training.data import choose_rows, describe_sources, fingerprint, fit_scaler, split_rows

SPLITS = ["training_rows", "validation_rows", "test_rows"]


def describe_data(
    rows: pd.DataFrame, train: pd.DataFrame, validation: pd.DataFrame, test: pd.DataFrame
) -> dict[str, str]:
    """What a run was trained on, so that MLflow shows whether two runs had the same data."""
    unseen = sorted(set(test["material"]) - set(train["material"]))
    return {
        "sources": describe_sources(rows),
        "fingerprint": fingerprint(rows),
        "training_rows": str(len(train)),
        "validation_rows": str(len(validation)),
        "test_rows": str(len(test)),
        "unseen_materials": ", ".join(unseen),
    }


def create_pipeline() -> Pipeline:
    return named_nodes(
        "preprocess",
        (choose_rows, ["solver_responses", "cst_responses", "params:train_on"], "responses"),
        (split_rows, ["responses", "params:split", "params:seed"], SPLITS),
        (fit_scaler, "training_rows", "cell_scaler"),
        (describe_data, ["responses", *SPLITS], "data_summary"),
    )
