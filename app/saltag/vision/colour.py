"""Which colours a picture holds."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from saltag.vectors import Vector
from saltag.vision.types import Pixels

_HUES, _SATURATIONS, _VALUES = _BINS = 24, 5, 3
HISTOGRAM_LENGTH = math.prod(_BINS)
_SAMPLES = (64, 64)


def colour_histogram(pixels: Pixels, weights: NDArray[np.float32]) -> Vector:
    """A unit vector: the square roots of the shares of 24 hues by 5 saturations by 3 values.

    `weights` is a positive grid of any size, stretched over the picture. Under the square root,
    the dot product of two histograms is their Bhattacharyya coefficient.
    """
    hsv = cv2.cvtColor(cv2.resize(pixels, _SAMPLES), cv2.COLOR_RGB2HSV_FULL).astype(np.int32)
    hue, saturation, value = (hsv[..., axis] * bins >> 8 for axis, bins in enumerate(_BINS))
    bins = (hue * _SATURATIONS + saturation) * _VALUES + value
    counts = np.bincount(bins.ravel(), cv2.resize(weights, _SAMPLES).ravel(), HISTOGRAM_LENGTH)
    return np.asarray(np.sqrt(counts / counts.sum()), np.float32)
