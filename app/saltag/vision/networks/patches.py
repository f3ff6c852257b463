"""From a picture to the rows of pixels that a vision transformer reads."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from saltag.vision.types import Pixels


def grid_for(pixels: Pixels, patches: int, longest: int) -> tuple[int, int]:
    """About that many patches, as (rows, columns) in the picture's proportions.

    No side is longer than `longest`: a thin strip is stretched across instead.
    """
    height, width = pixels.shape[:2]
    rows = round(math.sqrt(patches * height / width))
    rows = min(max(rows, math.ceil(patches / longest)), longest)
    return rows, round(patches / rows)


def stretch(pixels: Pixels, width: int, height: int) -> Pixels:
    # Averaging is right for shrinking but blocky for enlarging, and OpenCV averages only when
    # neither side grows. So shrink what is too long first, then enlarge what is too short.
    shrunk_size = min(width, pixels.shape[1]), min(height, pixels.shape[0])
    shrunk = cv2.resize(pixels, shrunk_size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(shrunk, (width, height), interpolation=cv2.INTER_CUBIC))


def cut_patches(pixels: Pixels, side: int) -> NDArray[np.float32]:
    """(1, patches, side * side * 3), from 0 to 255, for a picture of whole square patches."""
    rows, columns = pixels.shape[0] // side, pixels.shape[1] // side
    patches = pixels.reshape(rows, side, columns, side * 3).swapaxes(1, 2)
    return patches.astype(np.float32, order="C").reshape(1, rows * columns, -1)
