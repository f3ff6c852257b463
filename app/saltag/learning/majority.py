"""The papers' method: the k nearest examples vote with equal weight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from saltag.learning.method import Neighborhood, Prior, Space, Vote, tally, votes_of
from saltag.learning.store import Labels
from saltag.vectors import Points

RUNNERS_UP = 24
"""Neighbours past the k-th have no vote, but their labels fill the list of candidates."""


@dataclass(frozen=True)
class MajorityVote:
    """A tie goes to the tied label with the nearest example."""

    k: int
    fit_space: Callable[[Points], Space]
    typical_distance: float
    """Between a picture and the nearest example of its kind. Closeness is one half there."""
    unfamiliar_distance: float
    """Beyond it a picture is unknown, until the collection's own examples set the limit."""

    @property
    def voters(self) -> int:
        return self.k + RUNNERS_UP

    @property
    def voters_per_label(self) -> int:
        return self.voters

    @property
    def prior(self) -> Prior:
        # With fewer than k examples of each, every label gets votes; only a clear lead is a tag.
        return Prior(
            sharpness=4.0,
            tag_weights=(-1.2, 4.5, -3.0),
            closeness=self._closeness(self.unfamiliar_distance),
        )

    def fit(self, vectors: Points, labels: Sequence[Labels]) -> Space:
        return self.fit_space(vectors)

    def vote(self, neighborhood: Neighborhood) -> Vote:
        voting = neighborhood.labels[: self.k]
        votes = tally(voting, [1] * len(voting))
        scores: dict[str, float] = {}
        for rank, labels in enumerate(neighborhood.labels, 1):
            for label in votes_of(labels):
                # A label's nearest example adds 1 / rank: it breaks ties and overturns no vote.
                scores.setdefault(label, (votes.get(label, 0) + 1 / rank) / (len(voting) + 1))
        return Vote(scores, self._closeness(float(neighborhood.distances[0])))

    def _closeness(self, distance: float) -> float:
        return 1 / (1 + distance / self.typical_distance)
