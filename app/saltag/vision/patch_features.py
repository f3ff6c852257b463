"""From a picture to all that the inspector needs of it."""

import io

import numpy as np

from saltag.vectors import unit
from saltag.vision.networks import dinov2
from saltag.vision.networks.patches import grid_for, stretch
from saltag.vision.networks.runtime import Networks
from saltag.vision.types import Pixels

RECIPE = "patches-1"
"""Raise it with any change to what `patch_features` gives."""

MODELS = (dinov2.DINOV2,)
MIN_SIDE = 448

PATCHES = 676
_LONGEST_SIDE_IN_PATCHES = 112

_FINE_WEIGHT = 0.8
"""Of the early block, which sees hairlines and specks, beside the later, which sees shapes."""

_SHARED_DISCOUNT = 0.5
"""What all patches share is mostly the light and the focus, but may be a fault of the whole."""

_STEPS = 512
"""For each unit. The numbers of a unit vector of 384 seldom pass a quarter, so they fit a byte."""

_BRIGHTNESS, _MAX_GAIN = 150, 5


def patch_features(pixels: Pixels, networks: Networks) -> bytes:
    """An .npy file of (rows, columns, 384) int8. The grid covers the whole picture."""
    grid = grid_for(pixels, PATCHES, _LONGEST_SIDE_IN_PATCHES)
    fine, coarse = dinov2.early_patches(pixels, networks, grid, _gain(pixels))
    patches = unit(_FINE_WEIGHT * unit(fine) + unit(coarse))
    patches -= _SHARED_DISCOUNT * patches.mean(axis=(0, 1))
    file = io.BytesIO()
    np.save(file, np.rint(_STEPS * patches).clip(-127, 127).astype(np.int8))
    return file.getvalue()


def _gain(pixels: Pixels) -> float:
    """What evens out the exposure. Fourth powers keep a dark ground from counting for much."""
    brightness = np.mean(stretch(pixels, 64, 64).astype(np.float64) ** 4) ** 0.25
    return _BRIGHTNESS / max(float(brightness), _BRIGHTNESS / _MAX_GAIN)
