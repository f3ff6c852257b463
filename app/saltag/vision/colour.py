"""Which colours a picture holds, wherever they are."""

import cv2
import numpy as np

from saltag.vision.types import Pixels, Vector

_BINS = (12, 4, 3)
HISTOGRAM_LENGTH = 12 * 4 * 3
_SAMPLES_PER_SIDE = 96


def colour_histogram(pixels: Pixels) -> Vector:
    """Square roots of the shares of 12 hues by 4 saturations by 3 values: a unit vector."""
    size = (_SAMPLES_PER_SIDE, _SAMPLES_PER_SIDE)
    hsv = cv2.cvtColor(cv2.resize(pixels, size), cv2.COLOR_RGB2HSV)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, _BINS, [0, 180, 0, 256, 0, 256]).ravel()
    return np.sqrt(counts / counts.sum(), dtype=np.float32)
