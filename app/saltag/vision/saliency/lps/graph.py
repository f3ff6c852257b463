"""Which regions pass labels to each other, and how readily."""

import numpy as np

from saltag.vision.saliency.lps.superpixels import Flags, Values
from saltag.vision.saliency.working import norm

AFFINITY_SCALE = 10
BOUNDARY_DROPPED = 0.3


def affinities(colours: Values, touching: Flags, on_border: Flags) -> Values:
    """(regions, regions) weights that fall with colour distance, and are 0 without a link.

    Links reach two hops, where all regions on the border count as touching each other.
    """
    near = (touching | np.outer(on_border, on_border)).astype(np.float32)
    linked = near + near @ near > 0
    np.fill_diagonal(linked, False)
    weights = np.zeros(linked.shape)
    if linked.any():
        first, second = np.nonzero(linked)
        distances = np.linalg.norm(colours[first] - colours[second], axis=1)
        weights[linked] = np.exp(-AFFINITY_SCALE * norm(distances))
    return weights


def boundary_labels(weights: Values, on_border: Flags) -> Flags:
    """The border regions, less those least like the others: they may be part of an object."""
    border = np.flatnonzero(on_border)
    likeness = weights[np.ix_(border, border)].sum(axis=1)
    dropped = max(0, int(BOUNDARY_DROPPED * len(border)) - 1)
    labels = on_border.copy()
    labels[border[np.argsort(likeness, kind="stable")[:dropped]]] = False
    return labels
