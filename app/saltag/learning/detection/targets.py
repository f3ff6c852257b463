"""What a picture's drawn boxes say about each of its proposals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from saltag.learning.detection.boxes import iou, offsets
from saltag.learning.detection.types import BoxedPicture, Boxes, Floats

LEAST_OVERLAP = 0.35


class Targets(NamedTuple):
    objectness: Floats
    """(proposals,): from 0 for background to 1 for the very box that was drawn."""
    rows: NDArray[np.intp]
    """The proposals whose objectness is above 0."""
    labels: NDArray[np.object_]
    """(rows,): of the drawn box that each fits best."""
    offsets: Floats
    """(rows, 4): to that box."""


def targets(proposals: Boxes, picture: BoxedPicture) -> Targets:
    drawn = picture.boxes
    overlaps = iou(proposals, drawn)
    # An object that no proposal fits well, often a small one, must still be learned.
    overlaps /= np.sqrt(overlaps.max(axis=0).clip(min=LEAST_OVERLAP))
    objectness = (overlaps.max(axis=1, initial=0) - LEAST_OVERLAP).clip(min=0) / (1 - LEAST_OVERLAP)
    rows = np.flatnonzero(objectness)
    nearest = overlaps[rows].argmax(axis=1) if len(rows) else rows
    labels = np.array([box.label for box in picture.objects], np.object_)
    return Targets(objectness, rows, labels[nearest], offsets(proposals[rows], drawn[nearest]))
