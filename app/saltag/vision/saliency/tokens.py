"""Saliency by label propagation over DINOv2's patch tokens."""

import cv2
import numpy as np
from numpy.typing import NDArray

from saltag.vision.networks.dinov2 import embed
from saltag.vision.networks.runtime import Networks
from saltag.vision.types import Pixels, SaliencyMap


def tokens_saliency(pixels: Pixels, networks: Networks) -> SaliencyMap:
    """The map of a picture, from one pass of the network."""
    return refine(patch_saliency(embed(pixels, networks).patches), pixels)


def patch_saliency(patches: NDArray[np.float32]) -> SaliencyMap:
    """One value a patch: how little of the border's label reaches it."""
    rows, columns, width = patches.shape
    tokens = patches.reshape(-1, width)
    tokens = tokens / np.linalg.norm(tokens, axis=1, keepdims=True)
    affinity = np.exp(10 * (tokens @ tokens.T - 1))
    affinity /= affinity.sum(axis=1, keepdims=True)
    border = np.pad(np.zeros((rows - 2, columns - 2), np.float32), 1, constant_values=1).ravel()
    reached = border
    for _ in range(20):
        reached = 0.9 * affinity @ reached + 0.1 * border
    saliency = (reached.max() - reached) / (np.ptp(reached) or 1)
    return np.asarray(saliency.reshape(rows, columns), np.float32)


def refine(coarse: SaliencyMap, pixels: Pixels) -> SaliencyMap:
    if (pixels == pixels[0, 0]).all():
        return np.zeros(pixels.shape[:2], np.float32)
    return np.asarray(cv2.resize(coarse, pixels.shape[1::-1]), np.float32)
