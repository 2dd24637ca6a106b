"""Draw cells from the paper's ranges, and solve them."""

from nanofin.pipelines.simulate.pipeline import create_pipeline

__all__ = ["create_pipeline"]
