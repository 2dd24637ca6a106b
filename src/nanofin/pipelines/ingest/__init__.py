"""Turn the exports in data/01_raw/cst into a response table, if they pass the audit."""

from nanofin.pipelines.ingest.pipeline import create_pipeline

__all__ = ["create_pipeline"]
