"""From the neighbours to a vote, and from a vote to a verdict."""

from collections.abc import Iterable
from itertools import islice

import numpy as np

from saltag.learning.calibration import Calibration, ranked
from saltag.learning.method import NEGATIVE, Method, Neighborhood, Vote, tally
from saltag.learning.scan import spread
from saltag.learning.store import Store, in_blocks
from saltag.learning.types import Neighbor, Scored, UnknownReason, Verdict
from saltag.learning.words import Vocabulary
from saltag.vectors import Vector

_NEGATIVE_REACH = 0.85
"""A negative example stands for pictures a little beyond the threshold for unfamiliar."""

NOBODY = Neighborhood([], np.empty((0, 0), np.float32), np.empty(0, np.float32))


def cast_vote(
    query: Vector, found: Neighborhood, method: Method, words: Vocabulary | None, store: Store
) -> Vote:
    voters = found.take(spread(found.labels, method.voters, method.voters_per_label))
    vote = method.vote(voters) if voters.records else Vote({}, 0.0)
    if words is None:
        return vote
    return words.blend(
        vote, voters, np.vstack([query, *map(store.vectors, in_blocks(voters.records))])
    )


def nearest_of(found: Neighborhood, count: int) -> list[Neighbor]:
    pairs = zip(found.records[:count], found.distances.tolist(), strict=False)
    return [Neighbor(record.id, record.labels, distance) for record, distance in pairs]


def judge(
    vote: Vote, calibration: Calibration, neighbors: list[Neighbor], strictness: float, top: int
) -> Verdict:
    if not vote.scores:
        return Verdict([], [], 0.0, "unfamiliar", [])
    labels, scores = zip(*ranked(vote.scores).items(), strict=True)
    by_examples = calibration.thresholds.familiarity(vote.closeness, labels[0])
    familiarity = max(by_examples, vote.word_familiarity)
    return Verdict(
        candidates=_named(labels, calibration.chances(scores), top),
        tags=_named(labels, calibration.tag_chances(scores), top),
        familiarity=familiarity,
        unknown_reason=_unknown_reason(labels[0], familiarity, strictness),
        neighbors=neighbors,
    )


def recognised(vote: Vote, twins: Neighborhood) -> Vote:
    """The query is a stored example, whose own labels outrank whatever surrounds it."""
    others = {label: min(score, 1) / 100 for label, score in vote.scores.items()}
    return Vote(others | tally(twins.labels, [1 / len(twins.records)] * len(twins.records)), 1.0)


def _named(labels: Iterable[str], chances: Iterable[float], top: int) -> list[Scored]:
    pairs = zip(labels, chances, strict=True)
    named = (Scored(label, float(chance)) for label, chance in pairs if label != NEGATIVE)
    return list(islice(named, top))


def _unknown_reason(winner: str, familiarity: float, strictness: float) -> UnknownReason | None:
    # A picture far from everything is not like a negative example, even if that is the nearest.
    if winner == NEGATIVE and familiarity >= _NEGATIVE_REACH * strictness:
        return "negative"
    return "unfamiliar" if familiarity < strictness else None
