"""Nearest-neighbour search: kd-trees over the settled examples, and a scan over the newer."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median_low

import numpy as np
from numpy.typing import NDArray

from saltag.learning.axes import leading_axes
from saltag.learning.method import Labels, Neighborhood, Points, Space
from saltag.learning.store import Record, Store
from saltag.learning.trees import ExactTree, ProjectedTree, Tree
from saltag.learning.types import Vector

EXACT_WIDTH = 96
"""Points of up to this many dimensions go into the kd-tree whole, and its search is exact."""

SCAN_LIMIT = 4096
"""Up to this many wider points, scanning them all is quicker than a shortlist, and exact."""

_TREE_WIDTH = 32
_SHORTLIST_FACTOR = 3

_MAX_CROWDS = 3
_CROWD_FACTOR = 8
_BLOCK = 256


class Index:
    """The records in one fitted space. It is not thread-safe."""

    def __init__(self, space: Space, store: Store, records: Sequence[Record]) -> None:
        """There is at least one record."""
        self._store = store
        self._space = space
        self._scan = _Scan(space, store)
        self._trees: list[Tree] = []
        self._outdated: set[str] = set()
        if self._embed(records[:1]).shape[1] <= EXACT_WIDTH:
            self._trees = [ExactTree(records, self._embed(records))]
        elif len(records) > SCAN_LIMIT:
            self._trees = self._plant_projected(records)
        else:
            for record in records:
                self._scan.add(record)

    @property
    def nbytes(self) -> int:
        return self._scan.nbytes + sum(tree.nbytes for tree in self._trees)

    def add(self, record: Record) -> None:
        """Add a record, or replace the one with its id."""
        self.remove(record[0])
        self._scan.add(record)

    def remove(self, example_id: str) -> None:
        self._scan.remove(example_id)
        self._outdated.add(example_id)

    def search(self, vector: Vector, count: int, per_label: int) -> Neighborhood:
        """The `count` nearest records, followed by others for `spread` to choose from.

        Ties go to the lower id.
        """
        point = self._space.embed(vector[None])[0]
        records, points = self._scan.nearest(point, count, per_label)
        shortlist = [r for tree in self._trees for r in tree.query(point, count, self._outdated)]
        if shortlist:
            records += shortlist
            points = np.concatenate([points, self._embed(shortlist)])
        offsets = points - point
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        ids, labels = [record[0] for record in records], [record[1] for record in records]
        order = np.lexsort((ids, distances)).tolist()
        return Neighborhood(ids, labels, points, distances).take(order)

    def _embed(self, records: Sequence[Record]) -> Points:
        return self._space.embed(self._store.vectors(records))

    def _plant_projected(self, records: Sequence[Record]) -> list[Tree]:
        """A label that dwarfs the rest gets its own tree, so that it cannot fill the shortlist."""
        sample = self._embed(records[:SCAN_LIMIT])
        axes = leading_axes(sample - sample.mean(axis=0), _TREE_WIDTH)[0]
        sizes = Counter(record[1] for block in _blocks(records) for record in block)
        crowded = _CROWD_FACTOR * median_low(sizes.values())
        crowds = {labels for labels, size in sizes.most_common(_MAX_CROWDS) if size >= crowded}
        parts: dict[Labels | None, list[Record]] = {}
        for record in records:
            parts.setdefault(record[1] if record[1] in crowds else None, []).append(record)
        trees: list[Tree] = []
        for crowd, part in parts.items():
            sketches = np.empty((len(part), axes.shape[1]))
            for start in range(0, len(part), _BLOCK):
                sketches[start : start + _BLOCK] = self._embed(part[start : start + _BLOCK]) @ axes
            factor = _SHORTLIST_FACTOR if crowd is None else 1
            trees.append(ProjectedTree(part, sketches, axes, factor))
        return trees


def spread(labels: Iterable[Labels], count: int, per_label: int) -> list[int]:
    """The first `count` positions, passing over labels that have had `per_label` already."""
    taken: dict[Labels, int] = {}
    rows: list[int] = []
    for row, names in enumerate(labels):
        taken[names] = taken.get(names, 0) + 1
        if taken[names] <= per_label:
            rows.append(row)
            if len(rows) == count:
                break
    return rows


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

    def nearest(self, point: Vector, count: int, per_label: int) -> tuple[list[Record], Points]:
        """In no order: the `count` nearest, all that tie with them, and those `spread` takes."""
        self._embed_waiting(len(point))
        size = len(self._records)
        if not size:
            return [], np.empty((0, len(point)), np.float32)
        squares = self._squares[:size] - 2 * (self._points[:size] @ point)
        order = np.argsort(squares)
        rounding = 1e-5 * (self._squares[:size].max() + point @ point)
        chosen = squares <= squares[order[:count][-1]] + rounding
        labels = (self._records[row][1] for row in order.tolist())
        chosen[order[spread(labels, count, per_label)]] = True
        rows = np.flatnonzero(chosen)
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
