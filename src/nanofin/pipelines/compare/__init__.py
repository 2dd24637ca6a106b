"""Our search and the inverse networks against open optimisers."""

from nanofin.pipelines.compare.pipeline import create_pipeline

__all__ = ["create_pipeline"]
