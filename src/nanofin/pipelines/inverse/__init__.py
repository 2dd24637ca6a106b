"""Train the paper's inverse networks and ours, and simulate what they propose."""

from nanofin.pipelines.inverse.pipeline import create_pipeline

__all__ = ["create_pipeline"]
