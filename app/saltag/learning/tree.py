"""Exact search in few dimensions."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from saltag.learning.method import Space
from saltag.learning.store import Record, Store, in_blocks
from saltag.vectors import Vector


class Tree:
    """A kd-tree over embedded records. Removed ones stay in it and are passed over."""

    def __init__(self, space: Space, store: Store, records: Sequence[Record]) -> None:
        self._records = tuple(records)
        self._removed: set[str] = set()
        blocks = [space.embed(store.vectors(block)) for block in in_blocks(records)]
        self._tree = KDTree(np.concatenate(blocks))

    @property
    def nbytes(self) -> int:
        return int(self._tree.data.nbytes + 2 * self._tree.indices.nbytes)

    def remove(self, example_id: str) -> None:
        self._removed.add(example_id)

    def nearest(self, point: Vector, count: int, per_label: int) -> list[Record]:
        """The `count` nearest and all that tie with them: the tree breaks ties its own way.

        Being exact, it gives no label a wider search than another.
        """
        asked = count
        while True:
            distances, rows = self._tree.query(point, range(1, min(asked, len(self._records)) + 1))
            if asked >= len(self._records) or len(self._present(rows.tolist())) >= count:
                radius = distances[-1] * 1.0001 + 1e-6
                return self._present(self._tree.query_ball_point(point, radius))
            asked *= 2

    def _present(self, rows: list[int]) -> list[Record]:
        return [record for row in rows if (record := self._records[row]).id not in self._removed]
