"""What a way of learning must supply: a space to search in, and a vote among the neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float32]
"""(count, dimensions)."""

Labels = tuple[str, ...]

NEGATIVE = ""
"""The name under which negative examples vote. No real label is empty."""


class Space(Protocol):
    """A fitted, immutable transform. Distance is Euclidean between embedded vectors."""

    def embed(self, vectors: Points) -> Points: ...

    @property
    def projection(self) -> Points | None:
        """(embedded dimensions, few): the axes on which the kd-tree draws up a shortlist.

        None puts the embedded points themselves in the tree, and its search is then exact.
        """


@dataclass(frozen=True)
class Neighborhood:
    """The examples that vote on a query, nearest first."""

    ids: Sequence[str]
    labels: Sequence[Labels]
    points: Points
    """Embedded."""
    distances: NDArray[np.float32]


class Ballot(NamedTuple):
    scores: dict[str, float]
    """By label, about 0 for none of the vote and 1 for all. The earlier label wins a tie."""
    closeness: float
    """From about 0, far from every example, to about 1, on top of one."""


@dataclass(frozen=True)
class Prior:
    """What calibration assumes until a collection's own examples say otherwise."""

    sharpness: float = 4.0
    """Log-odds between two labels for each unit of difference in their scores."""
    closeness: float = 0.0
    """The closeness below which a picture is unfamiliar."""
    duplicate_distance: float = 0.02
    """Examples nearer than this are shots of one scene, and are no test for each other."""


class Method(Protocol):
    @property
    def voters(self) -> int:
        """How many of the nearest examples vote."""

    @property
    def voters_per_label(self) -> int:
        """How many of them may carry the same labels."""

    @property
    def prior(self) -> Prior: ...

    def fit(self, vectors: Points, labels: Sequence[Labels]) -> Space:
        """A repeatable function of a sample of at least one example."""

    def vote(self, neighborhood: Neighborhood) -> Ballot:
        """The neighbourhood is never empty."""


def tally(labels: Sequence[Labels], weights: Sequence[float]) -> dict[str, float]:
    """Each label's total weight, in the order in which the labels first appear."""
    scores: dict[str, float] = {}
    for names, weight in zip(labels, weights, strict=True):
        for name in names or (NEGATIVE,):
            scores[name] = scores.get(name, 0.0) + weight
    return scores
