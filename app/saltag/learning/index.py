"""Nearest-neighbour search: a kd-tree over the settled examples, and a scan over the newer."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from saltag.learning.method import Neighborhood, Points, Space
from saltag.learning.store import Record, Store
from saltag.learning.types import Vector

SCAN_LIMIT = 4096
"""Up to this many examples, scanning them all is quicker than a shortlist, and exact."""

_SHORTLIST = 384
_TREE_SLACK = 1.0
"""The kd-tree's epsilon: it skips a branch that cannot be 1 + epsilon times nearer."""

_BLOCK = 256


class Index:
    """The records in one fitted space. It is not thread-safe."""

    def __init__(self, space: Space, store: Store, records: Sequence[Record]) -> None:
        self.space = space
        self._store = store
        self._scan = _Scan(space, store)
        self._tree = None
        if space.projection is None or len(records) > SCAN_LIMIT:
            self._tree = _Tree(space, store, records)
        else:
            for record in records:
                self._scan.add(record)

    @property
    def nbytes(self) -> int:
        return self._scan.nbytes + (self._tree.nbytes if self._tree else 0)

    def add(self, record: Record) -> None:
        """Add a record, or replace the one with its id."""
        self.remove(record[0])
        self._scan.add(record)

    def remove(self, example_id: str) -> None:
        self._scan.remove(example_id)
        if self._tree:
            self._tree.remove(example_id)

    def nearest(self, point: Vector, count: int) -> Neighborhood:
        """The `count` records nearest to an embedded point; ties go to the lower id."""
        records, points = self._scan.nearest(point, count)
        if self._tree and (found := self._tree.shortlist(point, count)):
            records += found
            points = np.concatenate([points, self.space.embed(self._store.vectors(found))])
        offsets = points - point
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        order = np.lexsort(([record[0] for record in records], distances))[:count]
        chosen = [records[row] for row in order.tolist()]
        return Neighborhood(
            ids=[record[0] for record in chosen],
            labels=[record[1] for record in chosen],
            points=points[order],
            distances=distances[order],
        )


class _Tree:
    def __init__(self, space: Space, store: Store, records: Sequence[Record]) -> None:
        self._projection = space.projection
        self._records = list(records)
        self._removed: set[str] = set()
        self._tree = KDTree(
            np.concatenate([self._project(space.embed(store.vectors(b))) for b in _blocks(records)])
        )

    @property
    def nbytes(self) -> int:
        return int(self._tree.data.nbytes + 2 * self._tree.indices.nbytes)

    def remove(self, example_id: str) -> None:
        self._removed.add(example_id)

    def shortlist(self, point: Vector, count: int) -> list[Record]:
        exact = self._projection is None
        wanted = asked = count if exact else max(count, _SHORTLIST)
        query = self._project(point)
        while True:
            asked = min(asked, len(self._records))
            distances, rows = self._tree.query(
                query, range(1, asked + 1), eps=0 if exact else _TREE_SLACK
            )
            found = self._living(rows.tolist())
            if len(found) >= wanted or asked == len(self._records):
                break
            asked *= 2
        if exact:
            # The tree breaks ties its own way, so take all that are as near as the last.
            return self._living(self._tree.query_ball_point(query, distances[-1] * 1.0001 + 1e-6))
        return found[:wanted]

    def _living(self, rows: list[int]) -> list[Record]:
        return [record for row in rows if (record := self._records[row])[0] not in self._removed]

    def _project(self, points: Points) -> Points:
        return points if self._projection is None else points @ self._projection


class _Scan:
    """Embedded points, compared one by one. Records are embedded when first searched."""

    def __init__(self, space: Space, store: Store) -> None:
        self._space = space
        self._store = store
        self._waiting: dict[str, Record] = {}
        self._rows: dict[str, int] = {}
        self._records: list[Record] = []
        self._points: Points = np.empty((0, 0), np.float32)
        self._squares: NDArray[np.float32] = np.empty(0, np.float32)

    @property
    def nbytes(self) -> int:
        return self._points.nbytes

    def add(self, record: Record) -> None:
        self._waiting[record[0]] = record

    def remove(self, example_id: str) -> None:
        self._waiting.pop(example_id, None)
        row = self._rows.pop(example_id, None)
        if row is None:
            return
        moved, last = self._records.pop(), len(self._records)
        if row != last:
            self._records[row], self._rows[moved[0]] = moved, row
            self._points[row], self._squares[row] = self._points[last], self._squares[last]

    def nearest(self, point: Vector, count: int) -> tuple[list[Record], Points]:
        """At least the `count` nearest, with all that tie with them, in no order."""
        self._embed_waiting(len(point))
        size = len(self._records)
        if not size:
            return [], np.empty((0, len(point)), np.float32)
        squares = self._squares[:size] - 2 * (self._points[:size] @ point)
        last = min(count, size) - 1
        rounding = 1e-5 * (self._squares[:size].max() + point @ point)
        rows = np.flatnonzero(squares <= np.partition(squares, last)[last] + rounding)
        return [self._records[row] for row in rows.tolist()], self._points[rows]

    def _embed_waiting(self, width: int) -> None:
        needed = len(self._records) + len(self._waiting)
        if needed > len(self._points):
            capacity = max(needed, len(self._points) * 3 // 2)
            self._points = np.resize(self._points, (capacity, width))
            self._squares = np.resize(self._squares, capacity)
        for block in _blocks(list(self._waiting.values())):
            start = len(self._records)
            points = self._space.embed(self._store.vectors(block))
            self._points[start : start + len(block)] = points
            self._squares[start : start + len(block)] = np.einsum("ij,ij->i", points, points)
            self._rows.update((record[0], row) for row, record in enumerate(block, start))
            self._records += block
        self._waiting.clear()


def _blocks(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    return (records[start : start + _BLOCK] for start in range(0, len(records), _BLOCK))
