"""Train the paper's forward networks and ours, and test them beside the shipped weights."""

from nanofin.pipelines.forward.pipeline import create_pipeline

__all__ = ["create_pipeline"]
