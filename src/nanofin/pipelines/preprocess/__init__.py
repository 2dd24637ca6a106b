"""Choose the rows to train on, check them, split them and fit the scaler."""

from nanofin.pipelines.preprocess.pipeline import create_pipeline

__all__ = ["create_pipeline"]
