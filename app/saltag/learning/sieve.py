"""Approximate search in many dimensions, where a kd-tree would have to visit most of its leaves.

Each point is turned at random and reduced to the signs of its coordinates. The share of signs on
which two points differ estimates their angle (Charikar, 2002). All signs are compared, and the
full vectors then re-rank the shortlist.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from statistics import median_low

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct

from saltag.learning.method import Sphere
from saltag.learning.scan import choose
from saltag.learning.store import Labels, Record, Store, in_blocks
from saltag.vectors import Points, Vector, lengths, unit

_BITS = 1024
_MIN_SHORTLIST = 1024
_SHORTLIST_PER_ROOT = 2.0
"""The shortlist grows with the square root of the collection."""

_MAX_CROWDS = 3
_CROWD_FACTOR = 8


class Sieve:
    def __init__(self, space: Sphere, store: Store, records: Sequence[Record]) -> None:
        """The records are in order of id."""
        self._space = space
        self._store = store
        self._records = tuple(records)
        self._removed: list[int] = []
        self._centre = space.embed(store.vectors(records[:1024])).mean(axis=0)
        self._flips = np.sign(np.random.default_rng(0).standard_normal(len(self._centre), "f4"))
        self._signs = np.empty((len(records), _BITS // 8), np.uint8)
        self._lengths = np.empty(len(records), np.float32)
        start = 0
        for block in in_blocks(records):
            stretched = space.stretch(store.vectors(block))
            self._signs[start : start + len(block)] = self._sign(unit(stretched))
            self._lengths[start : start + len(block)] = lengths(stretched)
            start += len(block)
        self._crowds = _crowds(records)

    @property
    def nbytes(self) -> int:
        return self._signs.nbytes + self._lengths.nbytes + sum(c.nbytes for c in self._crowds)

    def remove(self, example_id: str) -> None:
        row = bisect_left(self._records, example_id, key=attrgetter("id"))
        if row < len(self._records) and self._records[row].id == example_id:
            self._removed.append(row)

    def nearest(self, point: Vector, count: int, per_label: int) -> list[Record]:
        rows = self._shortlist(point, count)
        if not len(rows):
            return []
        records = [self._records[row] for row in rows.tolist()]
        # Stretching is symmetric, so stretching the query again stands in for stretching them all.
        probe = self._space.stretch(point[None])[0]
        products = [self._store.vectors(block) @ probe for block in in_blocks(records)]
        cosines = np.concatenate(products) / self._lengths[rows]
        return [records[row] for row in choose(records, -cosines, 1e-5, count, per_label)]

    def _shortlist(self, point: Vector, count: int) -> NDArray[np.intp]:
        differences = cv2.batchDistance(
            self._signs, self._sign(point[None]), cv2.CV_32S, normType=cv2.NORM_HAMMING, K=1
        )[0].ravel()
        differences[self._removed] = _BITS + 1
        size = max(_MIN_SHORTLIST, count, int(_SHORTLIST_PER_ROOT * math.sqrt(len(differences))))
        parts = [_least(differences, size)]
        if self._crowds:
            for crowd in self._crowds:
                differences[crowd] = _BITS + 1
            parts.append(_least(differences, _MIN_SHORTLIST))
        return np.unique(np.concatenate(parts))

    def _sign(self, points: Points) -> NDArray[np.uint8]:
        """Random flips and a cosine transform turn points about as a random rotation would."""
        turned = dct((points - self._centre) * self._flips, n=max(_BITS, points.shape[1]))
        return np.packbits(turned[:, :_BITS] > 0, axis=1)


def _least(differences: NDArray[np.generic], count: int) -> NDArray[np.intp]:
    values = np.asarray(differences, np.int32)
    last = min(count, len(values)) - 1
    rows = np.flatnonzero(values <= min(np.partition(values, last)[last], _BITS))
    return rows[np.argsort(values[rows], kind="stable")[:count]]


def _crowds(records: Sequence[Record]) -> list[NDArray[np.intp]]:
    """The rows of labels that dwarf the rest, and could fill a shortlist by themselves."""
    sizes: Counter[Labels] = Counter(record.labels for record in records)
    crowded = max(_CROWD_FACTOR * median_low(sizes.values()), _MIN_SHORTLIST // 4)
    return [
        np.flatnonzero([record.labels == labels for record in records])
        for labels, size in sizes.most_common(_MAX_CROWDS)
        if size >= crowded
    ]
