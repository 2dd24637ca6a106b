"""Remake the shipped model, its data and its test sets from seeds."""

from nanofin.pipelines.pretrain.pipeline import create_pipeline

__all__ = ["create_pipeline"]
