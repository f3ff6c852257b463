"""From the neighbours to a ballot, and from a ballot to a verdict."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from saltag.learning.calibration import Calibration, ranked
from saltag.learning.method import NEGATIVE, Ballot, Method, Neighborhood, tally
from saltag.learning.scan import spread
from saltag.learning.store import Store
from saltag.learning.types import Neighbor, Scored, UnknownReason, Vector, Verdict
from saltag.learning.words import Vocabulary

_NEGATIVE_REACH = 0.85
"""A negative example stands for pictures a little beyond the threshold for unfamiliar."""

NOBODY = Neighborhood([], [], np.empty((0, 0), np.float32), np.empty(0, np.float32), [])


def cast_vote(
    query: Vector, found: Neighborhood, method: Method, words: Vocabulary | None, store: Store
) -> Ballot:
    voters = found.take(spread(found.labels, method.voters, method.voters_per_label))
    ballot = method.vote(voters) if voters.ids else Ballot({}, 0.0)
    if words is None:
        return ballot
    return words.blend(ballot, voters, store.unpack([store.pack(query), *voters.packed]))


def nearest_of(found: Neighborhood, count: int) -> list[Neighbor]:
    return list(map(Neighbor, found.ids[:count], found.labels, found.distances.tolist()))


def judge(
    ballot: Ballot, calibration: Calibration, neighbors: list[Neighbor], strictness: float, top: int
) -> Verdict:
    if not ballot.scores:
        return Verdict([], [], 0.0, "unfamiliar", [])
    labels, scores = zip(*ranked(ballot.scores).items(), strict=True)
    by_examples = calibration.thresholds.familiarity(ballot.closeness, labels[0])
    familiarity = max(by_examples, ballot.word_familiarity)
    return Verdict(
        candidates=_named(labels, calibration.chances(scores), top),
        tags=_named(labels, calibration.tag_chances(scores), top),
        familiarity=familiarity,
        unknown_reason=_unknown_reason(labels[0], familiarity, strictness),
        neighbors=neighbors,
    )


def recognised(ballot: Ballot, twins: Neighborhood) -> Ballot:
    """The query is a stored example, whose own labels outrank whatever surrounds it."""
    others = {label: min(score, 1) / 100 for label, score in ballot.scores.items()}
    return Ballot(others | tally(twins.labels, [1 / len(twins.ids)] * len(twins.ids)), 1.0)


def _named(labels: Iterable[str], chances: Iterable[float], top: int) -> list[Scored]:
    pairs = zip(labels, chances, strict=True)
    named = (Scored(label, float(chance)) for label, chance in pairs if label != NEGATIVE)
    return list(islice(named, top))


def _unknown_reason(winner: str, familiarity: float, strictness: float) -> UnknownReason | None:
    # A picture far from everything is not like a negative example, even if that is the nearest.
    if winner == NEGATIVE and familiarity >= _NEGATIVE_REACH * strictness:
        return "negative"
    return "unfamiliar" if familiarity < strictness else None
