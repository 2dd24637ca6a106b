"""A short way to wire a pipeline."""

from collections.abc import Callable

from kedro.pipeline import Node, Pipeline

Names = str | list[str]


def named_nodes(tag: str, *steps: tuple[Callable, Names, Names]) -> Pipeline:
    """A pipeline of (function, inputs, outputs), each node named after its function."""
    return Pipeline([Node(*step, name=step[0].__name__) for step in steps], tags=tag)
