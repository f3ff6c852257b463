"""Nearest-neighbour search: a tree or sieve over the settled examples, and a scan of the newer."""

from collections.abc import Sequence

import numpy as np

from saltag.learning.method import Neighborhood, Space, Sphere
from saltag.learning.scan import Scan
from saltag.learning.sieve import Sieve
from saltag.learning.store import Record, Store
from saltag.learning.tree import Tree
from saltag.vectors import Vector

SCAN_LIMIT = 8192
"""Up to this many points on a sphere, scanning them all is quicker than a sieve, and exact."""


class Index:
    """The records in one fitted space. It is not thread-safe."""

    def __init__(self, space: Space, store: Store, records: Sequence[Record]) -> None:
        """The records, at least one, are in order of id."""
        self.space = space
        self._store = store
        self._scan = Scan(space, store)
        self._built: Tree | Sieve | None = None
        if not isinstance(space, Sphere):
            self._built = Tree(space, store, records)
        elif len(records) > SCAN_LIMIT:
            self._built = Sieve(space, store, records)
        else:
            for record in records:
                self._scan.add(record)
            self._scan.embed_waiting()

    @property
    def nbytes(self) -> int:
        return self._scan.nbytes + (self._built.nbytes if self._built else 0)

    def add(self, record: Record) -> None:
        """Add a record, or replace the one with its id."""
        self.remove(record.id)
        self._scan.add(record)

    def remove(self, example_id: str) -> None:
        self._scan.remove(example_id)
        if self._built:
            self._built.remove(example_id)

    def search(self, vector: Vector, count: int, per_label: int) -> Neighborhood:
        """The `count` nearest records, followed by others for `spread` to choose from.

        Ties go to the lower id.
        """
        point = self.space.embed(vector[None])[0]
        records, points = self._scan.nearest(point, count, per_label)
        if self._built and (more := self._built.nearest(point, count, per_label)):
            records += more
            points = np.concatenate([points, self.space.embed(self._store.vectors(more))])
        offsets = points - point
        distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        order = np.lexsort(([record.id for record in records], distances)).tolist()
        return Neighborhood(records, points, distances).take(order)
