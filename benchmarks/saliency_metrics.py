"""How well saliency maps match true object masks."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

_BETA_SQUARED = 0.3


def max_f_and_mae(
    maps: Iterable[NDArray[np.generic]], truths: Iterable[NDArray[np.generic]]
) -> tuple[float, float]:
    """The best F-measure over 256 thresholds, and the mean absolute error.

    Each map is resized to its truth, a boolean or 8-bit mask, and stretched to run from 0 to 1.
    Precision and recall are averaged over the pictures before they are combined (the pooled
    convention); averaging each picture's own F gives a lower figure.
    """
    precisions, recalls, errors = [], [], []
    for saliency, truth in zip(maps, truths, strict=True):
        on_object = truth.astype(bool) if truth.dtype == bool else truth.astype(np.uint8) > 128
        resized = cv2.resize(saliency.astype(np.float32), on_object.shape[::-1])
        stretched = (resized - resized.min()) / (np.ptp(resized) or 1)
        levels = np.rint(stretched * 255).astype(np.uint8)
        hits, marked = _count_at_or_above(levels[on_object]), _count_at_or_above(levels)
        precisions.append(hits / np.maximum(marked, 1))
        recalls.append(hits / max(on_object.sum(), 1))
        errors.append(np.abs(stretched - on_object).mean())
    precision, recall = np.mean(precisions, axis=0), np.mean(recalls, axis=0)
    weighted = np.maximum(_BETA_SQUARED * precision + recall, 1e-12)
    f_measures = (1 + _BETA_SQUARED) * precision * recall / weighted
    return float(f_measures.max()), float(np.mean(errors))


def _count_at_or_above(levels: NDArray[np.uint8]) -> NDArray[np.intp]:
    return np.bincount(levels.ravel(), minlength=256)[::-1].cumsum()[::-1]
