"""From a picture to the rows of pixels that a vision transformer reads."""

import cv2
import numpy as np
from numpy.typing import NDArray

from saltag.vision.types import Pixels


def cut_patches(pixels: Pixels, grid: tuple[int, int], side: int) -> NDArray[np.float32]:
    """Stretch the whole picture over a (rows, columns) grid of square patches.

    The result is (1, rows * columns, side * side * 3), from 0 to 255.
    """
    rows, columns = grid
    resized = _resize(pixels, columns * side, rows * side)
    patches = resized.reshape(rows, side, columns, side * 3).swapaxes(1, 2)
    return patches.astype(np.float32, order="C").reshape(1, rows * columns, -1)


def _resize(pixels: Pixels, width: int, height: int) -> Pixels:
    # Averaging is right for shrinking but blocky for enlarging, and OpenCV averages only when
    # neither side grows. So shrink what is too long first, then enlarge what is too short.
    shrunk_size = min(width, pixels.shape[1]), min(height, pixels.shape[0])
    shrunk = cv2.resize(pixels, shrunk_size, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(shrunk, (width, height), interpolation=cv2.INTER_CUBIC))
