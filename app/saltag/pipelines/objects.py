"""Cutting one object out of a picture, so that it is described from its own pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from saltag.vision.objects import Region
from saltag.vision.types import Pixels

# Examples show their subject with some surroundings, so a crop keeps some too.
_MARGIN = 0.15


def isolate(pixels: Pixels, region: Region, regions: Sequence[Region]) -> Pixels:
    """The region and its surroundings, with the other regions painted out."""
    x, y, width, height = region.box
    across, down = round(_MARGIN * width), round(_MARGIN * height)
    left, top = max(0, x - across), max(0, y - down)
    crop = pixels[top : y + height + down, left : x + width + across].copy()
    hidden = np.zeros(crop.shape[:2], np.uint8)
    for other in regions:
        cv2.fillPoly(hidden, [np.array(other.polygon)], 1, offset=(-left, -top))
    cv2.fillPoly(hidden, [np.array(region.polygon)], 0, offset=(-left, -top))
    crop[hidden > 0] = cv2.mean(crop, 1 - hidden)[:3]
    return crop
