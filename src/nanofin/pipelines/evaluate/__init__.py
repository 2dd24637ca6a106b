"""Write one report on the forward and inverse models."""

from nanofin.pipelines.evaluate.pipeline import create_pipeline

__all__ = ["create_pipeline"]
