"""From a saliency map to separate objects, each with a box and an outline."""

from dataclasses import dataclass

import cv2
import numpy as np

from saltag.vision.types import Mask, SaliencyMap

MAX_OBJECTS = 6
MAX_CORNERS = 48
THRESHOLD = 0.5

# Anything smaller than either share is a speck.
_MIN_SHARE_OF_PICTURE = 0.004
_MIN_SHARE_OF_LARGEST = 0.05
# How far an outline may stray from the mask, as a share of its box's diagonal.
_OUTLINE_TOLERANCE = 0.005


@dataclass(frozen=True)
class Region:
    """One object, in the coordinates of the pixels in which it was found."""

    box: tuple[int, int, int, int]
    """x, y, width, height."""
    polygon: list[tuple[int, int]]
    """The outline's (x, y) corners: three or more, all within the box."""


def object_mask(saliency: SaliencyMap) -> Mask:
    return saliency > THRESHOLD


def find_regions(saliency: SaliencyMap) -> list[Region]:
    """The map's separate objects, the most salient first. A flat map has none."""
    mask = object_mask(saliency)
    if mask.all() or not mask.any():
        return []
    count, parts, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    masses = np.bincount(parts[mask], weights=saliency[mask], minlength=count)[1:]
    min_area = max(_MIN_SHARE_OF_PICTURE * mask.size, _MIN_SHARE_OF_LARGEST * areas.max())
    kept = [part for part in np.argsort(-masses, kind="stable") if areas[part] >= min_area]
    return [_region(parts == part + 1) for part in kept[:MAX_OBJECTS]]


def _region(mask: Mask) -> Region:
    (contour,), _ = cv2.findContours(
        mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )
    x, y, width, height = map(int, cv2.boundingRect(contour))
    tolerance = max(1.0, _OUTLINE_TOLERANCE * float(np.hypot(width, height)))
    while len(corners := cv2.approxPolyDP(contour, tolerance, closed=True)) > MAX_CORNERS:
        tolerance *= 1.25
    polygon = [(column, row) for column, row in corners.reshape(-1, 2).tolist()]
    if len(polygon) < 3:  # a line has no inside, so its box stands in
        polygon = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    return Region((x, y, width, height), polygon)
