"""ASALTAG's 67 features: the colour, texture and shape of a picture's masked object.

Hendrawati and Khrisne, "ASALTAG: Automatic Image Annotation Through Salient Object Detection and
Improved k-Nearest Neighbor Feature Matching".
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from saltag.vectors import Vector
from saltag.vision.types import Mask, Pixels, SaliencyMap

Grey = NDArray[np.uint8]
"""(height, width)."""

DIMENSIONS = 67
LEVELS = 256
GREY_WEIGHTS = np.array([0.2125, 0.7154, 0.0721])
# (rows, columns) at distances 1, 2 and 3 and at 0, 45, 90 and 135 degrees. Rounding makes the
# diagonals at distance 2 repeat those at 1, in the paper too.
OFFSETS = (
    *((0, 1), (1, 1), (1, 0), (1, -1)),
    *((0, 2), (1, 1), (2, 0), (1, -1)),
    *((0, 3), (2, 2), (3, 0), (2, -2)),
)


def otsu_mask(saliency: SaliencyMap) -> Mask:
    """The pixels above Otsu's threshold, or all of them if none is."""
    levels = np.rint(saliency * 255).astype(np.uint8)
    mask = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1] > 0
    return mask if mask.any() else ~mask


def features(picture: Pixels, mask: Mask) -> Vector:
    """12 of colour, 48 of texture and 7 of shape, from the pixels in `mask`, which has some.

    The paper leaves open whether the blackened background counts. If it does, most of the
    texture features measure only the mask's size.
    """
    grey = to_grey(picture) * mask
    blocks = block_truncation(picture[mask]), co_occurrence(grey, mask), hu_moments(grey)
    return np.concatenate(blocks, dtype=np.float32)


def to_grey(picture: Pixels) -> Grey:
    return np.asarray(np.rint(picture @ GREY_WEIGHTS), np.uint8)


def block_truncation(colours: NDArray[np.uint8]) -> NDArray[np.float64]:
    """For R, G and B: the mean and deviation of the values above the mean, then of the rest.

    `colours` is (pixels, 3).
    """
    levels = np.arange(LEVELS)
    moments = []
    for channel in colours.T:
        counts = np.bincount(channel, minlength=LEVELS)
        high = levels > np.average(levels, weights=counts)
        moments += [_mean_and_deviation(levels[group], counts[group]) for group in (high, ~high)]
    return np.ravel(moments)


def _mean_and_deviation(levels: NDArray[np.intp], counts: NDArray[np.intp]) -> tuple[float, float]:
    if not counts.any():
        return 0, 0
    mean = np.average(levels, weights=counts)
    return float(mean), float(np.sqrt(np.average((levels - mean) ** 2, weights=counts)))


def co_occurrence(grey: Grey, mask: Mask) -> NDArray[np.float64]:
    """Energy at each of the `OFFSETS`, then entropy, contrast and homogeneity likewise."""
    statistics = {offset: _pair_statistics(grey, mask, *offset) for offset in set(OFFSETS)}
    return np.transpose([statistics[offset] for offset in OFFSETS]).ravel()


def _pair_statistics(grey: Grey, mask: Mask, down: int, across: int) -> list[float]:
    """All are 0 if the mask is too small to hold a pair."""
    if across < 0:
        grey, mask, across = grey[:, ::-1], mask[:, ::-1], -across
    first, second = np.s_[: -down or None, : -across or None], np.s_[down:, across:]
    codes = grey[first].astype(np.intp) * LEVELS + grey[second]
    counts = np.bincount(codes[mask[first] & mask[second]])
    pairs = np.flatnonzero(counts > 0)
    shares = counts[pairs] / max(1, counts.sum())
    gaps = (pairs // LEVELS - pairs % LEVELS) ** 2
    return [float(shares @ term) for term in (shares, -np.log(shares), gaps, 1 / (1 + gaps))]


def hu_moments(grey: Grey) -> NDArray[np.float64]:
    """Hu's seven invariants of the grey levels, without a logarithm."""
    return np.asarray(cv2.HuMoments(cv2.moments(grey)), np.float64).ravel()
