"""Averages of a feature map over parts of boxes (as in RoIAlign; He et al., 2017)."""

from collections.abc import Sequence

import numpy as np

from saltag.learning.detection.types import Boxes, Floats


def pool(patches: Floats, boxes: Boxes, edges: Sequence[float]) -> Floats:
    """(boxes, cells, channels): the mean of (rows, columns, channels) in each cell, row by row.

    `edges` cut each box both ways, from 0 at one side to 1 at the other, and may lie beyond it.
    What is outside the picture counts as zero.
    """
    rows, columns, channels = patches.shape
    down = _shares(boxes[:, 1], boxes[:, 3], edges, rows)
    across = _shares(boxes[:, 0], boxes[:, 2], edges, columns)
    bands = down.reshape(-1, rows) @ patches.reshape(rows, -1)
    cells = across[:, None] @ bands.reshape(len(boxes), len(edges) - 1, columns, channels)
    return np.asarray(cells.reshape(len(boxes), -1, channels))


def _shares(starts: Floats, ends: Floats, edges: Sequence[float], length: int) -> Floats:
    """(boxes, cells, length): the share of each cell that lies in each patch, along one axis."""
    cuts = length * (starts[:, None] + np.outer(ends - starts, np.array(edges, np.float32)))
    centres = (cuts[:, 1:, None] + cuts[:, :-1, None]) / 2
    # Widening a cell to one patch interpolates linearly between patches.
    reach = np.diff(cuts).clip(min=1)[..., None] / 2
    patch = np.arange(length, dtype=np.float32)
    covered = np.minimum(centres + reach, patch + 1) - np.maximum(centres - reach, patch)
    return np.asarray(covered.clip(min=0) / (2 * reach))
