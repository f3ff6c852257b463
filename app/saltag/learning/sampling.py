"""Which examples to fit on, and which to hold out together. All repeatable, with no dice."""

from collections.abc import Iterable, Sequence
from itertools import count, zip_longest
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from saltag.learning.method import Labels, Points
from saltag.learning.store import Record

_Item = TypeVar("_Item")

FOLDS = 4

_MIN_PER_LABEL = 12
_SCENES_PER_GROUP = 4
_MIN_GROUPS = 3
_DUPLICATE_SHARE = 0.25
"""Of the usual distance between labels. It matters where all pictures share one background."""


class Split(NamedTuple):
    folds: NDArray[np.intp]
    """Each row's fold. Rows that are much alike share one."""
    scenes: NDArray[np.intp]
    """For each row, the first of its near-duplicates, which may be itself."""
    order: list[int]
    """Those first rows, the labels taking turns."""


def balanced_sample(records: Iterable[Record], limit: int, per_label: int) -> list[Record]:
    """As even a share of each label as there is. Of very many labels, a dozen each of some."""
    groups: dict[Labels, list[Record]] = {}
    promised = 0
    for record in records:
        if promised < limit or record[1] in groups:
            group = groups.setdefault(record[1], [])
            promised += len(group) < _MIN_PER_LABEL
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
        duplicate_distance = min(duplicate_distance, _DUPLICATE_SHARE * between_labels)

    folds, scenes = np.empty((2, len(labels)), np.intp)
    turns, dealer = [], count()
    for rows in by_label:
        scene_of = _clusters(vectors[rows], "average", duplicate_distance, "distance")
        firsts = rows[np.unique(scene_of, return_index=True)[1]]
        wanted = max(_MIN_GROUPS, len(firsts) // _SCENES_PER_GROUP)
        group_of = _clusters(vectors[firsts], "ward", wanted, "maxclust")
        fold_of = np.array([next(dealer) % FOLDS for _ in range(group_of.max() + 1)])
        folds[rows] = fold_of[group_of[scene_of]]
        scenes[rows] = firsts[scene_of]
        turns.append(sorted(firsts.tolist()))
    return Split(folds, scenes, _in_turns(turns))


def _clusters(vectors: Points, link: str, cut: float, criterion: str) -> NDArray[np.intp]:
    """Cluster numbers from 0."""
    if len(vectors) == 1:
        return np.zeros(1, np.intp)
    return np.asarray(fcluster(linkage(_distances(vectors), link), cut, criterion) - 1)


def _distances(vectors: Points) -> NDArray[np.float32]:
    """Between all pairs, condensed: `pdist` by one matrix product, which is far quicker."""
    centred = vectors - vectors.mean(axis=0)
    products = centred @ centred.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return np.asarray(np.sqrt(squareform(squares, checks=False).clip(min=0)))


def _in_turns(groups: Iterable[Sequence[_Item]]) -> list[_Item]:
    return [item for turn in zip_longest(*groups) for item in turn if item is not None]
