"""The pipelines, by the names that the API takes."""

from importlib import import_module

from saltag.pipelines.base import Pipeline
from saltag.schemas.pipelines import PIPELINE_DESCRIPTIONS

PIPELINES: dict[str, Pipeline] = {
    name: import_module(f"saltag.pipelines.{name}").PIPELINE for name in PIPELINE_DESCRIPTIONS
}
