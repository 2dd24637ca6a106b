"""What this project adds to a Kedro run: plain errors, and parameters that MLflow can compare."""

from typing import Any

import click
from kedro.framework.hooks import hook_impl
from kedro.framework.session import KedroSession
from kedro.io import DataCatalog
from kedro.pipeline.node import Node
from kedro.validation.exceptions import ParameterValidationError
from kedro_mlflow.framework.hooks import MlflowHook
from pydantic import BaseModel

from nanofin.common.errors import InputError


class Session(KedroSession):
    """On the command line, bad input ends a run with its message and no traceback."""

    def run(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        try:
            return super().run(*args, **kwargs)
        except Exception as error:
            fault = _users_fault(error)
            if fault is None or click.get_current_context(silent=True) is None:
                raise
            raise click.ClickException(str(fault)) from None


def _users_fault(error: BaseException | None) -> BaseException | None:
    """The bad input behind an error. Kedro wraps whatever a dataset raises."""
    while error is not None and not isinstance(error, InputError | ParameterValidationError):
        error = error.__cause__
    return error


class TrackingHook(MlflowHook):
    """kedro-mlflow's hook, with each field of a typed parameter logged by itself."""

    @hook_impl
    def before_node_run(
        self, node: Node, catalog: DataCatalog, inputs: dict[str, Any], is_async: bool
    ) -> None:
        plain = {
            name: value.model_dump(mode="json") if isinstance(value, BaseModel) else value
            for name, value in inputs.items()
            if name.startswith("params:")
        }
        super().before_node_run(node, catalog, plain, is_async)
