"""Which examples to fit on, and which to hold out together. All repeatable, with no dice."""

from collections.abc import Iterable, Sequence
from itertools import count, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from saltag.learning.store import Labels, Record
from saltag.vectors import Points

_Item = TypeVar("_Item")

FOLDS = 4
MIN_PER_LABEL = 12
"""A sample keeps this many of a label or none: a label cut down to one cannot be tested."""

_SCENES_PER_GROUP = 4
_MIN_GROUPS = 3
_SITTING_SHARE = 0.9
"""Of the usual distance within the label."""
DUPLICATE_SHARE = 0.25
"""Of the usual distance between labels. It matters where all pictures share one background."""


class Split(NamedTuple):
    folds: NDArray[np.intp]
    """Each row's fold. Rows that are much alike share one."""
    scenes: list[int]
    """One row for each set of near-duplicates, the labels taking turns."""


def balanced_sample(records: Iterable[Record], limit: int, per_label: int) -> list[Record]:
    """As even a share of each label as there is. Of very many labels, a dozen each of some."""
    groups: dict[Labels, list[Record]] = {}
    promised = 0
    for record in records:
        if promised < limit or record.labels in groups:
            group = groups.setdefault(record.labels, [])
            promised += len(group) < MIN_PER_LABEL
            if len(group) < per_label:
                group.append(record)
    return sorted(_in_turns(groups.values())[:limit])


def split(vectors: Points, labels: Sequence[Labels], duplicate_distance: float) -> Split:
    """Deal each label's clusters of similar pictures to the folds.

    Pictures come in bursts and sittings. Were one held out alone, its siblings would vouch
    for it, and everything measured on it would be too good.
    """
    rows_by_label: dict[Labels, list[int]] = {}
    for row, names in enumerate(labels):
        rows_by_label.setdefault(names, []).append(row)
    by_label = [np.array(rows) for rows in rows_by_label.values()]
    if len(by_label) > 1:
        some = vectors[[rows[0] for rows in by_label[:256]]]
        between_labels = float(np.median(_distances(some)))
        duplicate_distance = min(duplicate_distance, DUPLICATE_SHARE * between_labels)

    folds = np.empty(len(labels), np.intp)
    scenes, dealer = [], count()
    for rows in by_label:
        scene_of = _scenes(vectors[rows], duplicate_distance)
        firsts = rows[np.unique(scene_of, return_index=True)[1]]
        group_of = _sittings(vectors[firsts])
        fold_of = np.array([next(dealer) % FOLDS for _ in range(group_of.max() + 1)])
        folds[rows] = fold_of[group_of[scene_of]]
        scenes.append(sorted(firsts.tolist()))
    return Split(folds, _in_turns(scenes))


def _scenes(vectors: Points, duplicate_distance: float) -> NDArray[np.intp]:
    """Numbers from 0, the same for near-duplicates."""
    if len(vectors) == 1:
        return np.zeros(1, np.intp)
    tree = linkage(_distances(vectors), "average")
    return np.asarray(fcluster(tree, duplicate_distance, "distance") - 1)


def _sittings(vectors: Points) -> NDArray[np.intp]:
    """Numbers from 0, the same for a few scenes that are more alike than their label's others.

    Ward's method keeps the groups small, but finds them even in noise; the second cut does not.
    """
    if len(vectors) == 1:
        return np.zeros(1, np.intp)
    distances = _distances(vectors)
    wanted = max(_MIN_GROUPS, len(vectors) // _SCENES_PER_GROUP)
    small = fcluster(linkage(distances, "ward"), wanted, "maxclust")
    real = fcluster(
        linkage(distances, "average"), _SITTING_SHARE * np.median(distances), "distance"
    )
    return np.unique(small * (len(vectors) + 1) + real, return_inverse=True)[1]


def _distances(vectors: Points) -> NDArray[np.float32]:
    """Between all pairs, condensed: `pdist` by one matrix product, which is far quicker."""
    centred = vectors - vectors.mean(axis=0)
    products = centred @ centred.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return np.asarray(np.sqrt(squareform(squares, checks=False).clip(min=0)))


def _in_turns(groups: Iterable[Sequence[_Item]]) -> list[_Item]:
    return [item for turn in zip_longest(*groups) for item in turn if item is not None]
