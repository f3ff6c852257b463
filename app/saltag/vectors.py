"""Feature vectors, as `vision` makes them and `learning` compares them."""

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
"""(dimensions,)."""

Points = NDArray[np.float32]
"""(count, dimensions)."""


def lengths(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Euclidean norms along the last axis. Never quite zero, so that one can divide by them."""
    return np.asarray(np.sqrt(np.vecdot(vectors, vectors)).clip(min=1e-12), np.float32)


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scaled to length 1 along the last axis; a zero vector stays zero."""
    return np.asarray(vectors / lengths(vectors)[..., None], np.float32)
