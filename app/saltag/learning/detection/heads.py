"""Three linear maps of each proposal: is it an object, of which label, and how far off?"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from saltag.learning.detection.encoder import Encoded
from saltag.learning.detection.types import Boxes, Floats
from saltag.vectors import Points, Vector

SHARPNESS = 6.0
"""Of the softmax over the labels' scores. The logarithm of their number is added."""

_LEAST_SCORE = 0.005
_MOST_CANDIDATES = 1500
_FURTHEST_MOVE = 0.7


class Candidates(NamedTuple):
    """Pairs of a proposal and a label, best first."""

    boxes: Boxes
    offsets: Floats
    labels: NDArray[np.str_]
    objectness: Floats
    shares: Floats
    """The label's share of the softmax."""


@dataclass(frozen=True)
class Heads:
    labels: NDArray[np.str_]
    objectness: Vector
    classes: Points
    offsets: Points
    label_offsets: Floats
    """(labels, 3, 4): what each label adds to them, from the proposal's size."""

    def __call__(self, picture: Encoded) -> Candidates:
        objectness = picture.rows @ self.objectness
        sharpness = SHARPNESS + math.log(len(self.labels))
        shares = softmax(sharpness * (picture.rows @ self.classes), axis=1)
        scores = objectness[:, None] * shares
        rows, columns = np.nonzero(scores > _LEAST_SCORE)
        best = np.argsort(-scores[rows, columns], kind="stable")[:_MOST_CANDIDATES]
        rows, columns = rows[best], columns[best]
        offsets = (picture.rows @ self.offsets)[rows]
        offsets += np.vecmat(picture.sizes[rows], self.label_offsets[columns])
        return Candidates(
            picture.boxes[rows],
            offsets.clip(-_FURTHEST_MOVE, _FURTHEST_MOVE),
            self.labels[columns],
            objectness[rows],
            shares[rows, columns],
        )
