"""Summing a (rows, columns, width) grid of patch tokens up in one vector."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from saltag.vectors import Vector, unit

Grid = NDArray[np.float32]

_RARITY_SHARPNESS = 4.0


def affinities(patches: Grid, sharpness: float) -> NDArray[np.float32]:
    """(patches, patches), in raster order: 1 between equal tokens, near 0 between unlike ones."""
    tokens = unit(patches.reshape(-1, patches.shape[-1]))
    return np.exp(sharpness * (tokens @ tokens.T - 1), dtype=np.float32)


def weighted_mean(patches: Grid, weights: Grid) -> Vector:
    """A unit vector. `weights` is (rows, columns), of any scale."""
    return unit(weights.ravel() @ patches.reshape(weights.size, -1))


def focus(log_odds: Grid) -> Grid:
    """Weights for the likely object, and more so near the centre, where photographers put it.

    They are odds, not chances: where nothing is a clear object, the likeliest patches still lead.
    """
    odds = np.exp(log_odds - log_odds.max())
    return np.asarray(odds / odds.mean() * centrality(*log_odds.shape), np.float32)


@cache
def centrality(rows: int, columns: int) -> Grid:
    """Weights that fall towards the edges. The array is shared: do not change it."""
    down, across = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in (rows, columns))
    return np.asarray(np.exp(-2 * np.add.outer(down, across)), np.float32)


def rarity(patches: Grid) -> Grid:
    """Weights for patches that have few like them, such as a small animal or a flaw."""
    look_alikes = affinities(patches, _RARITY_SHARPNESS).sum(axis=1)
    return np.asarray(look_alikes.reshape(patches.shape[:2]) ** -2, np.float32)
