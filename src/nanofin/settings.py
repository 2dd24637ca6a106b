"""Kedro's settings for this project."""

import logging
import os
import warnings

os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# Kedro and its plugins are pinned, so a user can do nothing about these.
warnings.filterwarnings("ignore", message=".*register_new_resolver.*")
warnings.filterwarnings("ignore", message="Option '--pipeline' is deprecated")
warnings.filterwarnings("ignore", message=".*Add type hints to the `predict` method")

from omegaconf.resolvers import oc  # noqa: E402

from nanofin.hooks import Session, TrackingHook  # noqa: E402

logging.getLogger("kedro_mlflow").setLevel(logging.WARNING)  # importing it sets INFO

SESSION_CLASS = Session
HOOKS = (TrackingHook(),)
DISABLE_HOOKS_FOR_PLUGINS = ("kedro-mlflow", "kedro_mlflow", "kedro-telemetry")
CONFIG_LOADER_ARGS = {
    "base_env": "base",
    "default_run_env": "local",
    # An environment gives only the keys that it changes.
    "merge_strategy": {"parameters": "soft", "mlflow": "soft"},
    "custom_resolvers": {"oc.env": oc.env},
}
