"""The thresholds for unknown, learned from how close held-out examples were to the others."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from saltag.learning.method import HeldOut, Prior

_FAR_SHARE = 0.2
_FAR_MARGIN = 1.15
"""Unfamiliar is this many times as far as where the farthest fifth of the held-out begins.

A quantile further out would be set by a few odd pictures, and would turn some pictures away
even where all are equally typical.
"""

_PRIOR_WEIGHT_TO_TIGHTEN = 4
_PRIOR_WEIGHT_TO_LOOSEN = 16
"""The prior's threshold counts as much as this many held-out examples.

Loosening takes more: a fold takes a good part of a small label's examples with it, so they
seem farther than a new picture will.
"""


class Thresholds(NamedTuple):
    by_label: Mapping[str, float]
    default: float
    """For a label that had no held-out example."""

    def familiarity(self, closeness: float, label: str) -> float:
        """The closeness, stretched so that the label's threshold lies at one half."""
        threshold = self.by_label.get(label, self.default)
        return float(np.interp(closeness, [0, threshold, 1], [0, 0.5, 1]))


def fit_thresholds(held_out: Sequence[HeldOut], prior: Prior) -> Thresholds:
    """Labels share one threshold, since each has too few examples to set its own well.

    But a varied label beside tight ones would never be answered, so a label gets its own if the
    shared one would turn away most of its examples.
    """
    by_label: defaultdict[str, list[float]] = defaultdict(list)
    for labels, vote in held_out:
        for label in labels:
            by_label[label].append(vote.closeness)
    shared = _threshold([vote.closeness for labels, vote in held_out if labels], prior)
    thresholds = {
        label: min(shared, _threshold(own, prior)) if np.median(own) < shared else shared
        for label, own in by_label.items()
    }
    return Thresholds(thresholds, default=min(shared, prior.closeness))


def _threshold(closeness: Sequence[float], prior: Prior) -> float:
    if not closeness:
        return prior.closeness
    far = 1 - np.quantile(closeness, _FAR_SHARE, method="weibull")
    seen = max(1 - _FAR_MARGIN * far, 0)
    weight = _PRIOR_WEIGHT_TO_LOOSEN if seen < prior.closeness else _PRIOR_WEIGHT_TO_TIGHTEN
    return float(np.average([seen, prior.closeness], weights=[len(closeness), weight]))
