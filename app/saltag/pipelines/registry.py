"""The pipelines, by the names that the API takes."""

from saltag.pipelines import asaltag, dinov2, lps, siglip2
from saltag.pipelines.base import Pipeline

PIPELINES: dict[str, Pipeline] = {
    pipeline.name: pipeline
    for pipeline in [
        dinov2.PIPELINE,
        siglip2.PIPELINE,
        asaltag.PIPELINE,
        lps.PIPELINE,
    ]
}
