"""From a picture to the rows of pixels that a vision transformer reads."""

import numpy as np
from numpy.typing import NDArray

from saltag.vision.types import Pixels


def cut_patches(pixels: Pixels, side: int) -> NDArray[np.float32]:
    """(1, patches, side * side * 3), from 0 to 255, for a picture of whole square patches."""
    rows, columns = pixels.shape[0] // side, pixels.shape[1] // side
    patches = pixels.reshape(rows, side, columns, side * 3).swapaxes(1, 2)
    return patches.astype(np.float32, order="C").reshape(1, rows * columns, -1)
