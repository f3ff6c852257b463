"""The default pipeline: one pass of DINOv2-small gives the vector and the saliency."""

import numpy as np

from saltag.learning.ridge import RidgeVote
from saltag.pipelines.base import Analysis, Pipeline
from saltag.pipelines.objects import describe_objects
from saltag.vision.colour import HISTOGRAM_LENGTH, colour_histogram
from saltag.vision.networks.dinov2 import DINOV2, WIDTH, Tokens, embed
from saltag.vision.networks.runtime import Networks
from saltag.vision.saliency.tokens import patch_saliency, refine
from saltag.vision.types import Pixels, Vector


def describe(pixels: Pixels, networks: Networks) -> Vector:
    return _vector(embed(pixels, networks), pixels)


def analyse(pixels: Pixels, networks: Networks) -> Analysis:
    tokens = embed(pixels, networks)
    saliency = refine(patch_saliency(tokens.patches), pixels)
    return Analysis(_vector(tokens, pixels), describe_objects(pixels, saliency, describe, networks))


def _vector(tokens: Tokens, pixels: Pixels) -> Vector:
    salient = np.tensordot(patch_saliency(tokens.patches) + 0.01, tokens.patches)
    blocks = [_unit(tokens.class_token), 0.6 * _unit(salient), 0.4 * colour_histogram(pixels)]
    return _unit(np.concatenate(blocks))


def _unit(vector: Vector) -> Vector:
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


PIPELINE = Pipeline(
    name="dinov2",
    version=1,
    dimensions=2 * WIDTH + HISTOGRAM_LENGTH,
    stored_as=np.float16,
    min_side=224,
    describe=describe,
    analyse=analyse,
    method=RidgeVote(),
    models=(DINOV2,),
)
