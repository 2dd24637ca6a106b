"""Kedro pipelines: thin shells over the library."""
