"""An inspection's scores drawn as a grey map, or laid over the picture.

`heat` is a coarse (rows, columns) grid of scores from 0 to 1 that covers the whole picture.
"""

import io

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from saltag.schemas.inspection import CUTOFF
from saltag.vision.types import Pixels

Heat = NDArray[np.float32]

_SCORES = np.arange(256) / 255
# Amber is close to the cut-off, and red is past it. Both are faint, so that the fault shows.
_TINTS = (
    ((255, 190, 0), np.interp(_SCORES, [0.8 * CUTOFF, CUTOFF], [0, 0.3]) * (_SCORES <= CUTOFF)),
    ((255, 0, 40), np.interp(_SCORES, [CUTOFF, 1], [0.2, 0.45]) * (_SCORES > CUTOFF)),
)
_OUTLINE_COLOUR = (255, 0, 40)
_PIXELS_PER_LINE_WIDTH = 400


def grey_map(heat: Heat, width: int, height: int) -> bytes:
    """A PNG in which 255 is a score of 1."""
    file = io.BytesIO()
    Image.fromarray(_levels(heat, width, height)).save(file, "PNG", compress_level=1)
    return file.getvalue()


def overlay(heat: Heat, pixels: Pixels) -> bytes:
    """A JPEG of the pixels' size, with what is past the cut-off tinted and outlined."""
    image = Image.fromarray(pixels)
    levels = _levels(heat, *image.size)
    for colour, opacity in _TINTS:
        mask = cv2.LUT(levels, np.rint(255 * opacity).astype(np.uint8))
        image.paste(colour, mask=Image.fromarray(mask))
    image.paste(_OUTLINE_COLOUR, mask=Image.fromarray(_outlines(levels)))
    file = io.BytesIO()
    # JPEG takes sides of up to 65,500 pixels, and a line-scan camera's may be longer.
    image.thumbnail((65_500, 65_500))
    image.save(file, "JPEG", quality=90, subsampling=0)
    return file.getvalue()


def _levels(heat: Heat, width: int, height: int) -> NDArray[np.uint8]:
    coarse = np.rint(heat * 255).astype(np.uint8)
    return np.asarray(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)


def _outlines(levels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    is_past = (levels > 255 * CUTOFF).view(np.uint8)
    contours, _ = cv2.findContours(is_past, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    line_width = max(1, round(levels.size**0.5 / _PIXELS_PER_LINE_WIDTH))
    mask = np.zeros_like(levels)
    cv2.drawContours(mask, contours, -1, 255, line_width, cv2.LINE_AA)
    return mask
