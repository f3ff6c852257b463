"""Which examples are copies of one another, or come from one sitting."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from saltag.learning.method import votes_of
from saltag.learning.sampling import DUPLICATE_SHARE, split
from saltag.learning.store import Labels
from saltag.vectors import Points

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]

_BLOCK = 256
_CLUSTERED_AT_ONCE = 1024
_SCENE_REACH = 1.6
"""Up to this many times a near-duplicate's distance, a picture tends to show the same scene."""

_CONTRADICTION_SHARE = 0.75
"""Of the usual distance to the nearest of a label's own. Mere look-alikes are no nearer."""


class Likeness:
    """Compares all pairs of raw vectors, so that the labels under test have no say in distances.

    What is no nearer than a picture of another label counts as neither duplicate nor sibling.
    Otherwise labels that differ by a detail could never be tested.
    """

    def __init__(
        self, vectors: Points, labels: Sequence[Labels], duplicate_distance: float
    ) -> None:
        count = len(labels)
        numbers: dict[frozenset[str], int] = {}
        kinds = np.array([numbers.setdefault(frozenset(names), len(numbers)) for names in labels])
        radius = min(duplicate_distance, DUPLICATE_SHARE * _between_labels(vectors, kinds))
        self._labels = labels
        self._kinds = kinds
        self._members = _rows_by_label(labels)
        # As bits: the rows nearer than any other label, and those of them within a scene's reach.
        self._clear, self._close = np.empty((2, count, (count + 7) // 8), np.uint8)
        self.scenes = np.arange(count)
        """For each row, the first of its near-duplicates with the same labels; often itself."""

        is_first = np.zeros(count, bool)
        nearest_own, rivals = [], {}
        for row, distances in enumerate(distances_from(vectors, range(count))):
            distances[row] = np.inf
            same = kinds == kinds[row]
            clear = distances < distances.min(where=~self.kin(row), initial=np.inf)
            self._clear[row] = np.packbits(clear)
            self._close[row] = np.packbits(clear & (distances <= _SCENE_REACH * radius))
            firsts = np.flatnonzero(is_first & same & clear & (distances <= radius))
            self.scenes[row], is_first[row] = (firsts[0], False) if len(firsts) else (row, True)
            nearest_own.append(distances.min(where=same, initial=np.inf))
            distances[same] = np.inf
            rivals[row] = int(distances.argmin()), distances.min()

        radius = min(radius, _CONTRADICTION_SHARE * float(np.median(nearest_own)))
        self.contradictions = {row: rival for row, (rival, gap) in rivals.items() if gap <= radius}
        """For a row that has one, its nearest near-duplicate with other labels."""
        self.folds = _deal(vectors, kinds, self.scenes)
        """For each row. A cluster of a label's scenes stays together, as does a contradiction."""
        for row, twin in self.contradictions.items():
            self.folds[self.scenes == self.scenes[row]] = self.folds[twin]

    def kin(self, row: int) -> Mask:
        """The other rows that share a label with this one. Negatives are each other's kin."""
        mask = np.zeros(len(self._labels), bool)
        for name in votes_of(self._labels[row]):
            mask[self._members[name]] = True
        mask[row] = False
        return mask

    def siblings(self, row: int) -> Mask:
        """The kin that would vouch for it too easily: shots of its scene, or of its sitting."""
        clear, close = (
            np.unpackbits(bits[row], count=len(self._labels)).view(bool)
            for bits in (self._clear, self._close)
        )
        cluster = (self._kinds == self._kinds[row]) & (self.folds == self.folds[row])
        return np.asarray((self.scenes == self.scenes[row]) | close | (clear & cluster))


def distances_from(points: Points, rows: Sequence[int]) -> Iterator[NDArray[np.float32]]:
    """From each of these rows to every point, without ever holding all pairs."""
    squares = np.einsum("ij,ij->i", points, points)
    for start in range(0, len(rows), _BLOCK):
        block = list(rows[start : start + _BLOCK])
        for row, product in zip(block, points[block] @ points.T, strict=True):
            yield np.sqrt((squares + (squares[row] - 2 * product)).clip(min=0))


def _rows_by_label(labels: Sequence[Labels]) -> dict[str, Rows]:
    rows: dict[str, list[int]] = {}
    for row, names in enumerate(labels):
        for name in votes_of(names):
            rows.setdefault(name, []).append(row)
    return {name: np.array(members) for name, members in rows.items()}


def _between_labels(vectors: Points, kinds: Rows) -> float:
    rows = range(min(len(kinds), _BLOCK))
    apart = [d[kinds != kinds[row]][:_BLOCK] for row, d in enumerate(distances_from(vectors, rows))]
    return float(np.median(np.concatenate(apart))) if len(apart[0]) else np.inf


def _deal(vectors: Points, kinds: Rows, scenes: Rows) -> Rows:
    """Clustering holds all of a label's pairs, so a large label is dealt in parts."""
    firsts, scene_numbers = np.unique(scenes, return_inverse=True)
    dealt = Counter[int]()
    parts = []
    for kind in kinds[firsts].tolist():
        parts.append((f"{kind}/{dealt[kind] // _CLUSTERED_AT_ONCE}",))
        dealt[kind] += 1
    return split(vectors[firsts], parts, duplicate_distance=0).folds[scene_numbers]
