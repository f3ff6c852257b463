"""What one collection has learned, and its answers."""

import threading
from collections.abc import Iterable, Mapping

import numpy as np
from scipy.special import expit, softmax

from saltag.learning.index import Index
from saltag.learning.method import NEGATIVE, Method
from saltag.learning.store import Record, Store
from saltag.learning.types import (
    DEFAULT_STRICTNESS,
    Example,
    Neighbor,
    Scored,
    UnknownReason,
    Vector,
    Verdict,
)

REFIT_AT_ONCE = 64
"""A collection of up to this many examples refits inside `answer`."""


class Memory:
    """Thread-safe. It starts no thread: call `refit` from one whenever `settled` is false."""

    def __init__(self, method: Method, dimensions: int, dtype: type[np.floating]) -> None:
        self._method = method
        self._store = Store(dimensions, dtype)
        self._words: dict[str, Vector] = {}
        self._index: Index | None = None
        self._settled = True
        self._missed: dict[str, Record | None] | None = None
        self._lock = threading.Lock()
        self._refitting = threading.Lock()

    def __len__(self) -> int:
        return len(self._store)

    @property
    def settled(self) -> bool:
        return self._settled

    @property
    def nbytes(self) -> int:
        index = self._index
        return self._store.nbytes + (index.nbytes if index else 0)

    def apply(self, upserts: Iterable[Example] = (), removals: Iterable[str] = ()) -> None:
        records = [(e.id, tuple(e.labels), self._store.pack(e.vector)) for e in upserts]
        with self._lock:
            for record in records:
                if self._store.put(record):
                    self._note(record[0], record)
            for example_id in removals:
                if self._store.remove(example_id):
                    self._note(example_id, None)

    def set_words(self, words: Mapping[str, Vector]) -> None:
        self._words = dict(words)

    def refit(self) -> None:
        with self._refitting:
            with self._lock:
                if self._settled:
                    return
                missed = self._missed = {}
            records = list(self._store.in_order())
            index = None
            if records:
                sample = records[:4096]
                space = self._method.fit(self._store.vectors(sample), [r[1] for r in sample])
                index = Index(space, self._store, records)
            with self._lock:
                self._index, self._missed, self._settled = index, None, True
                for example_id, record in missed.items():
                    self._note(example_id, record)

    def answer(
        self,
        vector: Vector,
        *,
        neighbors: int = 5,
        strictness: float = DEFAULT_STRICTNESS,
        top: int = 10,
    ) -> Verdict:
        query = self._store.unpack([self._store.pack(vector)])
        if not self._settled and (self._index is None or len(self) <= REFIT_AT_ONCE):
            self.refit()
        with self._lock:
            if self._index is None or not self._store:
                return Verdict([], [], 0.0, "unfamiliar", [])
            point = self._index.space.embed(query)[0]
            shown = self._index.nearest(point, neighbors) if neighbors else None
            voters = self._index.nearest(point, self._method.voters)
        scores, closeness = self._method.vote(voters)
        prior = self._method.prior
        ranked = sorted(scores, key=lambda label: -scores[label])
        chances = softmax([prior.sharpness * scores[label] for label in ranked] + [0])
        reason: UnknownReason | None = None
        if ranked[0] == NEGATIVE:
            reason = "negative"
        elif strictness and closeness < 2 * strictness * prior.closeness:
            reason = "unfamiliar"
        return Verdict(
            [Scored(n, float(p)) for n, p in zip(ranked, chances, strict=False) if n][:top],
            [Scored(n, float(expit(10 * scores[n] - 4))) for n in ranked if n][:top],
            min(max(closeness, 0.0), 1.0),
            reason,
            list(map(Neighbor, shown.ids, shown.labels, shown.distances.tolist())) if shown else [],
        )

    def _note(self, example_id: str, record: Record | None) -> None:
        self._settled = False
        if self._missed is not None:
            self._missed[example_id] = record
        if self._index and record:
            self._index.add(record)
        elif self._index:
            self._index.remove(example_id)
