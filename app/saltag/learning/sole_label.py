"""Confidence where the examples have one label, which wins every vote for lack of a rival."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from saltag.learning.familiarity import Thresholds
from saltag.learning.index import Index
from saltag.learning.method import NEGATIVE, HeldOut, Method, Vote
from saltag.learning.sampling import fit_space
from saltag.learning.store import Record, Store

_MARGIN = 1.75
"""The odds are even this many times as far out as the farthest fifth of the examples begins."""

_SLOPE = 5
_LEAST_DISTANCE = 0.005
_FOLDS, _PER_FOLD = 4, 16


class SoleLabel(NamedTuple):
    name: str
    even_distance: float
    """1 less the closeness at which a picture is as likely to be something else."""

    def share(self, vote: Vote) -> float:
        """How much of its confidence an answer keeps. All of it, if another label has a say."""
        if vote.scores.keys() - {self.name, NEGATIVE}:
            return 1.0
        typical = 1 / (1 + ((1 - vote.closeness) / self.even_distance) ** _SLOPE)
        return max(typical, vote.word_familiarity)


def fit_sole_label(
    method: Method,
    store: Store,
    sample: Sequence[Record],
    held_out: Sequence[HeldOut],
    thresholds: Thresholds,
) -> SoleLabel | None:
    """None unless the sample has exactly one label. Few examples leave it near "unknown"."""
    names = {name for record in sample for name in record.labels}
    if len(names) != 1:
        return None
    (name,) = names
    unknown = max(1 - thresholds.by_label.get(name, thresholds.default), _LEAST_DISTANCE)
    # Parts from one line count as one scene, of which cross-validation holds out nothing.
    closeness = [vote.closeness for labels, vote in held_out if labels] or [
        *_closeness_within_scene(method, store, [record for record in sample if record.labels])
    ]
    if not closeness:
        return SoleLabel(name, unknown)
    seen = np.clip(_MARGIN * (1 - np.quantile(closeness, 0.2)), _LEAST_DISTANCE, unknown)
    return SoleLabel(name, float(seen * (unknown / seen) ** (1 / len(closeness))))


def _closeness_within_scene(method: Method, store: Store, records: list[Record]) -> Iterator[float]:
    """Of some examples to the others, in a space that they did not shape."""
    for start in range(_FOLDS):
        fold = records[start::_FOLDS][:_PER_FOLD]
        others = [record for record in records if record not in fold]
        if fold and others:
            index = Index(fit_space(method, store, others), store, others)
            for vector in store.vectors(fold):
                voters = index.search(vector, method.voters, method.voters_per_label)
                yield method.vote(voters).closeness
