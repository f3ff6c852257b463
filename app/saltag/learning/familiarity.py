"""How close a picture must be to count as familiar, learned from how close held-out ones were."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from saltag.learning.method import Prior, Trial

_FAR_SHARE = 0.2
_FAR_MARGIN = 1.15
"""Unfamiliar is this many times as far as where the farthest fifth of the trials begins.

A quantile further out would be set by a few odd pictures, and would turn some pictures away
even where all are equally typical.
"""

_TRIALS_TO_TIGHTEN = 4
_TRIALS_TO_LOOSEN = 16
"""The prior's threshold counts as much as this many trials.

Loosening takes more: a trial of a small label goes without a good part of its examples, and so
seems farther than a new picture will.
"""


class Thresholds(NamedTuple):
    by_label: Mapping[str, float]
    untried: float
    """For a label that had no trial."""

    def familiarity(self, closeness: float, label: str) -> float:
        """The closeness, stretched so that the label's threshold lies at one half."""
        threshold = self.by_label.get(label, self.untried)
        return float(np.interp(closeness, [0, threshold, 1], [0, 0.5, 1]))


def fit_thresholds(trials: Sequence[Trial], prior: Prior) -> Thresholds:
    """Labels share one threshold, since each has too few trials to set its own well.

    But a varied label beside tight ones would never be answered, so a label gets its own if the
    shared one would turn away most of its trials.
    """
    by_label: defaultdict[str, list[float]] = defaultdict(list)
    for labels, vote in trials:
        for label in labels:
            by_label[label].append(vote.closeness)
    shared = _threshold([vote.closeness for labels, vote in trials if labels], prior)
    thresholds = {
        label: min(shared, _threshold(own, prior)) if np.median(own) < shared else shared
        for label, own in by_label.items()
    }
    return Thresholds(thresholds, untried=min(shared, prior.closeness))


def _threshold(closeness: Sequence[float], prior: Prior) -> float:
    if not closeness:
        return prior.closeness
    far = 1 - np.quantile(closeness, _FAR_SHARE, method="weibull")
    seen = max(1 - _FAR_MARGIN * far, 0)
    prior_weight = _TRIALS_TO_LOOSEN if seen < prior.closeness else _TRIALS_TO_TIGHTEN
    return float(np.average([seen, prior.closeness], weights=[len(closeness), prior_weight]))
