"""The default method: a small kernel ridge regression over the nearest examples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saltag.learning.method import Ballot, Labels, Neighborhood, Points, Prior, tally


@dataclass(frozen=True)
class UnitSphere:
    projection: Points

    def embed(self, vectors: Points) -> Points:
        return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)


@dataclass(frozen=True)
class RidgeVote:
    voters: int = 128
    voters_per_label: int = 128
    prior: Prior = Prior(sharpness=12.0, closeness=0.25)
    gamma: float = 1.0
    penalty: float = 0.03

    def fit(self, vectors: Points, labels: Sequence[Labels]) -> UnitSphere:
        sample = vectors[:256]
        return UnitSphere(np.linalg.svd(sample - sample.mean(0), full_matrices=False)[2][:32].T)

    def vote(self, neighborhood: Neighborhood) -> Ballot:
        points = neighborhood.points
        kernel = np.exp(self.gamma * (points @ points.T - 1))
        kernel[np.diag_indices_from(kernel)] += self.penalty
        cosines = 1 - neighborhood.distances**2 / 2
        weights = np.linalg.solve(kernel, np.exp(self.gamma * (cosines - 1)))
        return Ballot(tally(neighborhood.labels, weights.tolist()), float(cosines[0]))
