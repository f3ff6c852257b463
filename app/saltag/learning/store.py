"""The examples of one collection, as they were given."""

import sys
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from saltag.learning.method import Labels, Points
from saltag.learning.packing import Packing
from saltag.learning.types import Example

Record = tuple[str, Labels, bytes]
"""Id, labels and packed vector. The garbage collector skips plain tuples, but not named ones."""

_OVERHEAD_BYTES = 320
"""What Python spends on a record besides its vector."""

_BLOCK = 128


class Store:
    """Records by id. Each vector is an allocation of its own, so adding one copies no other
    and deleting one frees it.

    The records are sharded by the start of their id: growing or sorting a single table of a
    million would hold the GIL for up to a second.
    """

    def __init__(self, dimensions: int, packing: Packing) -> None:
        self._dimensions = dimensions
        self._packing = packing
        self._shards: dict[str, dict[str, Record]] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def nbytes(self) -> int:
        return self._count * (self._dimensions * self._packing.width + _OVERHEAD_BYTES)

    def get(self, example_id: str) -> Record | None:
        return self._shards.get(example_id[:2], {}).get(example_id)

    def put(self, record: Record) -> bool:
        """Add or replace a record; true if that changed anything."""
        example_id = record[0]
        shard = self._shards.setdefault(example_id[:2], {})
        previous = shard.get(example_id)
        shard[example_id] = record
        self._count += previous is None
        return record != previous

    def remove(self, example_id: str) -> bool:
        """True if the record was there."""
        found = self._shards.get(example_id[:2], {}).pop(example_id, None) is not None
        self._count -= found
        return found

    def in_order(self) -> Iterator[Record]:
        """By id. Other threads may write meanwhile; their changes may or may not show."""
        for _, shard in sorted(self._shards.copy().items()):
            yield from sorted(shard.copy().values())

    def record(self, example: Example) -> Record:
        return (
            example.id,
            tuple(sys.intern(str(name)) for name in example.labels),
            self.pack(example.vector),
        )

    def pack(self, vector: NDArray[np.floating]) -> bytes:
        stored = np.asarray(vector, np.float32)
        if stored.shape != (self._dimensions,):
            raise ValueError(
                f"Expected a vector of shape ({self._dimensions},), got {stored.shape}."
            )
        if not np.isfinite(stored).all():
            raise ValueError("A vector holds a value that is not finite.")
        return self._packing.pack(stored)

    def unpack(self, packed: Sequence[bytes]) -> Points:
        """At least one packed vector, as rows."""
        return self._packing.unpack(b"".join(packed)).reshape(-1, self._dimensions)

    def vectors(self, records: Sequence[Record]) -> Points:
        return self.unpack([packed for _, _, packed in records])


def in_blocks(records: Sequence[Record]) -> Iterator[Sequence[Record]]:
    """Few enough at a time that their vectors stay in the processor's cache."""
    return (records[start : start + _BLOCK] for start in range(0, len(records), _BLOCK))
