"""Immutable kd-trees over records."""

from collections.abc import Container, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from saltag.learning.method import Points
from saltag.learning.store import Record
from saltag.learning.types import Vector

_SLACK = 1.0
"""The epsilon of a projected tree: it skips a branch that cannot be 1 + epsilon times nearer."""


class _Tree:
    def __init__(self, records: Sequence[Record], points: NDArray[np.floating]) -> None:
        self._records = records
        self._tree = KDTree(points, leafsize=32)

    @property
    def nbytes(self) -> int:
        return int(self._tree.data.nbytes + 2 * self._tree.indices.nbytes)

    def _nearest(
        self, point: Vector, count: int, outdated: Container[str], slack: float
    ) -> tuple[list[Record], float]:
        """The nearest current records, and a distance within which they all lie."""
        asked = min(count, len(self._records))
        while True:
            distances, rows = self._tree.query(point, np.arange(asked) + 1, eps=slack)
            found = self._current(rows.tolist(), outdated)
            if len(found) >= count or asked == len(self._records):
                return found[:count], distances[-1]
            asked = min(2 * asked, len(self._records))

    def _current(self, rows: list[int], outdated: Container[str]) -> list[Record]:
        return [record for row in rows if (record := self._records[row])[0] not in outdated]


class ExactTree(_Tree):
    def query(self, point: Vector, count: int, outdated: Container[str]) -> list[Record]:
        """The `count` nearest and all that tie with them: the tree breaks ties its own way."""
        _, radius = self._nearest(point, count, outdated, slack=0)
        return self._current(self._tree.query_ball_point(point, radius * 1.0001 + 1e-6), outdated)


class ProjectedTree(_Tree):
    def __init__(
        self, records: Sequence[Record], sketches: NDArray[np.floating], axes: Points, factor: int
    ) -> None:
        super().__init__(records, sketches)
        self._axes = axes
        self._factor = factor

    def query(self, point: Vector, count: int, outdated: Container[str]) -> list[Record]:
        """A shortlist that probably holds the `count` nearest."""
        return self._nearest(point @ self._axes, count * self._factor, outdated, _SLACK)[0]


Tree = ExactTree | ProjectedTree
