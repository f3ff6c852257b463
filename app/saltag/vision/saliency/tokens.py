"""Saliency from DINOv2's tokens: a probe's labels, propagated among patches that look alike."""

import numpy as np
from numpy.typing import NDArray

from saltag.vision.networks.dinov2 import Tokens, embed
from saltag.vision.networks.runtime import Networks
from saltag.vision.pooling import affinities
from saltag.vision.saliency.probe import object_log_odds
from saltag.vision.saliency.refinement import refine, sigmoid
from saltag.vision.types import Pixels, SaliencyMap

_AFFINITY_SHARPNESS = 10.0
_PROPAGATED_SHARE = 0.4
# The probe is shy of things unlike those it was fitted on, so a picture's best patches are
# pulled part of the way to the log-odds of a clear object, and the others move with them.
_CLEAR_OBJECT, _PULL, _BEST_PATCHES = 4.0, 0.3, 4
# A picture whose channels each span fewer levels than this shows nothing.
_MIN_RANGE = 8


def tokens_saliency(pixels: Pixels, networks: Networks) -> SaliencyMap:
    return saliency_from_tokens(pixels, embed(pixels, networks))


def saliency_from_tokens(pixels: Pixels, tokens: Tokens) -> SaliencyMap:
    """The map of a picture that has already been through the network."""
    if all(np.ptp(pixels[..., channel]) < _MIN_RANGE for channel in range(3)):
        return np.zeros(pixels.shape[:2], np.float32)
    log_odds = propagated_log_odds(tokens)
    best = np.sort(log_odds, axis=None)[-_BEST_PATCHES]
    return refine(sigmoid(log_odds + _PULL * (_CLEAR_OBJECT - best)), pixels)


def propagated_log_odds(tokens: Tokens) -> NDArray[np.float32]:
    """(rows, columns): the probe's verdict on each patch, mixed with those on its look-alikes."""
    labels = object_log_odds(tokens)
    affinity = affinities(tokens.patches, _AFFINITY_SHARPNESS)
    np.fill_diagonal(affinity, 0)
    received = (affinity @ labels.ravel() / affinity.sum(axis=1)).reshape(labels.shape)
    return np.asarray((1 - _PROPAGATED_SHARE) * labels + _PROPAGATED_SHARE * received, np.float32)
