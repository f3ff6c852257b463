"""Asking about stored examples as if they were new, with the vote that answers live."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

from saltag.learning.classifier import Classifier
from saltag.learning.likeness import Likeness, Mask, distances_from
from saltag.learning.method import Neighborhood, Space
from saltag.learning.sampling import FOLDS, MIN_PER_LABEL, balanced_sample
from saltag.learning.scan import choose
from saltag.learning.store import Record, in_blocks
from saltag.learning.types import Verdict
from saltag.vectors import Points

SAMPLE_LIMIT = 10_000
"""All pairs are compared, so past this many examples a sample stands in for the collection."""

_NEIGHBORS = 16
_CANDIDATES = 100


class Holdout:
    """A copy of the examples of a memory that is not empty. Answers and changes go on meanwhile."""

    def __init__(self, classifier: Classifier, limit: int = SAMPLE_LIMIT) -> None:
        self._classifier = classifier
        self.records = _sample(list(classifier.store.in_order()), limit)
        self.labels = [record.labels for record in self.records]
        vectors = classifier.store.vectors(self.records)
        # Centred, because the papers' features are large numbers with small differences.
        vectors -= vectors.mean(axis=0)
        self.likeness = Likeness(vectors, self.labels, classifier.method.prior.duplicate_distance)

    def verdicts(
        self, rows: Sequence[int], left_out: Callable[[int], Mask], strictness: float
    ) -> Iterator[tuple[int, Verdict]]:
        """Each row's verdict among all the other examples but those in its `left_out`.

        The space is fitted on the other folds: whitening draws each example that it has seen
        towards its label, right or wrong. A row that has nothing left to go by is passed over.
        """
        folds = self.likeness.folds
        for fold in range(FOLDS):
            tried = [row for row in rows if folds[row] == fold]
            others = [self.records[row] for row in np.flatnonzero(folds != fold)]
            if tried and others:
                for row, found in self._search(self._classifier.fit_space(others), tried, left_out):
                    yield row, self._judge(row, found, strictness)

    def _search(
        self, space: Space, rows: Sequence[int], left_out: Callable[[int], Mask]
    ) -> Iterator[tuple[int, Neighborhood]]:
        points = self._embed(space)
        for row, distances in zip(rows, distances_from(points, rows), strict=True):
            distances[left_out(row)] = distances[row] = np.inf
            if np.isfinite(distances).any():
                yield row, self._nearest(points, distances)

    def _embed(self, space: Space) -> Points:
        """Block by block, so that only the result is ever held whole."""
        blocks = map(space.embed, map(self._classifier.store.vectors, in_blocks(self.records)))
        first = next(blocks)
        rows = chain(first, chain.from_iterable(blocks))
        return np.fromiter(rows, np.dtype((np.float32, first.shape[1])), len(self.records))

    def _nearest(self, points: Points, distances: Points) -> Neighborhood:
        method = self._classifier.method
        rows = np.array(choose(self.records, distances, 0, method.voters, method.voters_per_label))
        rows = rows[np.isfinite(distances[rows])]
        return Neighborhood([self.records[row] for row in rows], points[rows], distances[rows])

    def _judge(self, row: int, found: Neighborhood, strictness: float) -> Verdict:
        vector = self._classifier.store.vectors([self.records[row]])[0]
        return self._classifier.verdict(
            vector, found, neighbors=_NEIGHBORS, strictness=strictness, top=_CANDIDATES
        )


def _sample(records: Sequence[Record], limit: int) -> list[Record]:
    """Of very many labels, as many as fit with enough examples each."""
    sizes = Counter(record.labels for record in records)
    totals = accumulate(min(size, MIN_PER_LABEL) for size in sizes.values())
    kept = {labels for labels, total in zip(sizes, totals, strict=True) if total <= limit}
    return balanced_sample((r for r in records if r.labels in kept), limit, per_label=limit)
