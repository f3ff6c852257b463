"""The papers' method: the k nearest examples vote with equal weight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from saltag.learning.method import Ballot, Labels, Neighborhood, Points, Prior, Space, tally

RUNNERS_UP = 24
"""Neighbours past the k-th have no vote, but their labels fill the list of candidates."""


@dataclass(frozen=True)
class MajorityVote:
    """A tie goes to the tied label with the nearest example."""

    k: int
    fit_space: Callable[[Points], Space]
    typical_distance: float
    """Between a picture and the nearest example of its kind. Closeness is one half there."""
    prior: Prior

    @property
    def voters(self) -> int:
        return self.k + RUNNERS_UP

    @property
    def voters_per_label(self) -> int:
        return self.voters

    def fit(self, vectors: Points, labels: Sequence[Labels]) -> Space:
        return self.fit_space(vectors)

    def vote(self, neighborhood: Neighborhood) -> Ballot:
        labels = neighborhood.labels
        k = min(self.k, len(labels))
        weights = [1 / k] * k + [0] * (len(labels) - k)
        nearest = float(neighborhood.distances[0])
        return Ballot(tally(labels, weights), 1 / (1 + nearest / self.typical_distance))
