"""The order in which unlabelled pictures teach the most.

A picture covers those that look like it, and a picture matters as much as its answer is in doubt.
Each pick is the one that covers the most doubt that nothing labelled or picked has covered yet. So
a large unknown group gets an early pick, but only one, and a lone oddity waits.
"""

import heapq

import numpy as np

from saltag.learning.classifier import Classifier
from saltag.learning.likeness import distances_from
from saltag.learning.types import Verdict
from saltag.vectors import Points

_WIDTH_NEIGHBOR = 5
"""A picture's cover fades at the usual distance to its neighbour of this rank."""

_LEAST_DOUBT = 0.01


def review_order(classifier: Classifier, vectors: Points) -> list[int]:
    """The rows of `vectors`, at least one, the most useful first. It compares all pairs."""
    verdicts = [classifier.answer(vector, neighbors=1, top=2) for vector in vectors]
    space = classifier.space or classifier.method.fit(vectors, [()] * len(vectors))
    squares = np.stack(list(distances_from(space.embed(vectors), range(len(vectors))))) ** 2
    rank = min(_WIDTH_NEIGHBOR, len(vectors) - 1)
    width = max(float(np.median(np.partition(squares, rank)[:, rank])), 1e-4)
    gaps = [verdict.neighbors[0].distance if verdict.neighbors else np.inf for verdict in verdicts]
    return _greedy_cover(
        np.exp(-squares / width),
        covered=np.exp(-np.square(gaps, dtype=np.float32) / width),
        doubts=np.array([_doubt(verdict) for verdict in verdicts], np.float32),
    )


def _doubt(verdict: Verdict) -> float:
    if verdict.unknown_reason == "unfamiliar":
        return 1.0
    chances = [candidate.confidence for candidate in verdict.candidates]
    # What the candidates leave over is the chance of a negative, or of a label yet to come.
    best, second, *_ = sorted([*chances, 1 - sum(chances), 0.0], reverse=True)
    return max(1 - (best - second), _LEAST_DOUBT)


def _greedy_cover(covers: Points, covered: Points, doubts: Points) -> list[int]:
    """A row's gain can only fall, so a stale gain is a bound and few need working out again."""

    def loss(row: int) -> float:
        return -float(np.maximum(covers[row] - covered, 0) @ doubts)

    queue = sorted((loss(row), row) for row in range(len(covers)))
    order: list[int] = []
    while queue:
        _, row = heapq.heappop(queue)
        entry = (loss(row), row)
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
        else:
            order.append(row)
            covered = np.maximum(covered, covers[row])
    return order
