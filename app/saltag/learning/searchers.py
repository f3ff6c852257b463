"""Nearest-neighbour search among fixed points: a kd-tree, or for very many an inverted file."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from saltag.vectors import Points, Vector

Rows = NDArray[np.intp]

_CLUSTERS = 256
_COMPARED_PER_RESULT = 256


class Searcher(Protocol):
    nbytes: int

    def nearest(self, point: Vector, count: int) -> Rows:
        """The rows of about `count` nearest points. `count` is at most the number of points."""


class KdTree:
    def __init__(self, batches: Iterator[Points], slack: float = 0.0) -> None:
        """Results may be `1 + slack` times too far. Without slack, all that tie are included."""
        self._tree = KDTree(np.concatenate(list(batches)), leafsize=32, balanced_tree=False)
        self._slack = slack
        self.points: NDArray[np.float64] = self._tree.data
        self.nbytes = int(self.points.nbytes + 2 * self._tree.indices.nbytes)

    def nearest(self, point: Vector, count: int) -> Rows:
        distances, rows = map(np.atleast_1d, self._tree.query(point, count, eps=self._slack))
        if not self._slack:
            rows = self._tree.query_ball_point(point, distances[-1] * 1.0001 + 1e-6)
        return np.asarray(rows, np.intp)


class InvertedFile:
    """faiss's IVF-PQ (Jégou, Douze and Schmid, 2011), which keeps two bits a coordinate and
    compares only the points in the k-means clusters nearest the query."""

    def __init__(self, batches: Iterator[Points]) -> None:
        """The first batch trains it, with faiss's fixed seeds."""
        import faiss  # It takes 50 MB, which smaller collections should not pay.

        # OpenMP keeps this limit for each thread, so each search sets it too.
        self._limit_threads = faiss.omp_set_num_threads
        self._limit_threads(1)
        first = next(batches)
        width = first.shape[1]
        # The random rotation spreads the leading axes' variance over all the codes.
        self._index = faiss.index_factory(width, f"RR{width},IVF{_CLUSTERS},PQ{width // 2}x4fs")
        self._lists = faiss.extract_index_ivf(self._index)
        self._lists.cp.min_points_per_centroid = 1
        self._index.train(first)
        for batch in chain([first], batches):
            self._index.add(batch)
        self.nbytes = int(self._lists.ntotal * (self._lists.code_size + 8))

    def nearest(self, point: Vector, count: int) -> Rows:
        self._limit_threads(1)
        share = min(count * _COMPARED_PER_RESULT / self._lists.ntotal, 1)
        self._lists.nprobe = math.ceil(share * _CLUSTERS)
        rows = self._index.search(point[None], count)[1][0]
        return np.asarray(rows[rows >= 0], np.intp)
