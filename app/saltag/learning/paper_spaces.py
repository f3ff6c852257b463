"""The spaces in which the papers measure distance: scaled features, and principal components."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from saltag.vectors import Points

# Hu moments span forty orders of magnitude; beyond this, squared distances would overflow.
_FARTHEST = 1e15


@dataclass(frozen=True)
class Scaling:
    origin: NDArray[np.floating]
    factors: NDArray[np.float64]

    def embed(self, vectors: Points) -> Points:
        scaled = (vectors.astype(np.float64) - self.origin) * self.factors
        return np.asarray(scaled.clip(-_FARTHEST, _FARTHEST), np.float32)


@dataclass(frozen=True)
class Components:
    mean: Points
    axes: NDArray[np.float64]
    """(dimensions, components). In float32, a vector's point would depend on its batch."""

    def embed(self, vectors: Points) -> Points:
        return np.asarray((vectors - self.mean) @ self.axes, np.float32)


def min_max(vectors: Points) -> Scaling:
    """Each feature runs from 0 to 1 over `vectors`, and a constant one is 0 everywhere."""
    lowest = vectors.min(axis=0).astype(np.float64)
    spans = vectors.max(axis=0) - lowest
    if not spans.any():
        # A lone example has no range. Dropping every feature would make any picture equal to it.
        spans = np.maximum(np.abs(lowest), 1)
    return Scaling(lowest, np.divide(1, spans, out=np.zeros_like(spans), where=spans > 0))


def unscaled(vectors: Points) -> Scaling:
    return Scaling(np.zeros(vectors.shape[1]), np.ones(vectors.shape[1]))


def principal_components(vectors: Points, count: int) -> Components | Scaling:
    """The leading `count` axes, unwhitened.

    If the examples span no more than that, projecting would change no query's order of
    neighbours. It would only hide how far the query, or a newer example, lies from them all.
    """
    if len({vector.tobytes() for vector in vectors}) - 1 <= count:
        return unscaled(vectors)

    from sklearn.decomposition import PCA

    pca = PCA(count, svd_solver="full").fit(vectors)
    return Components(pca.mean_, pca.components_.T.astype(np.float64))
