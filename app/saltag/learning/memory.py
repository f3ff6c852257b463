"""What one collection has learned, and its answers."""

import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from saltag.learning.calibration import Calibration, Trial, calibrate
from saltag.learning.index import Index
from saltag.learning.method import Method, Space
from saltag.learning.sampling import balanced_sample
from saltag.learning.store import Record, Store
from saltag.learning.trials import cross_validate
from saltag.learning.types import DEFAULT_STRICTNESS, Example, HeldOut, Vector, Verdict
from saltag.learning.verdicts import judge, nearest_of, recognised, voters_among

REFIT_AT_ONCE = 64
"""A collection of up to this many examples refits inside `answer`."""

_SAMPLE = 4096
_SAMPLE_PER_LABEL = 512
_HELD_OUT_PER_LABEL = 2048
_TRIALS = 600
_STOPGAP_SAMPLE = 256


@dataclass(frozen=True)
class _Snapshot:
    """What a refit makes. Only the index's contents change afterwards."""

    index: Index | None
    calibration: Calibration
    size: int


class Memory:
    """Thread-safe. It starts no thread: call `refit` from one whenever `settled` is false."""

    def __init__(self, method: Method, dimensions: int, dtype: type[np.floating]) -> None:
        self._method = method
        self._store = Store(dimensions, dtype)
        self._words: dict[str, Vector] = {}
        self._snapshot = _Snapshot(None, Calibration(method.prior), 0)
        self._settled = True
        self._missed: dict[str, Record | None] | None = None
        """The changes since the running refit began; None stands for a removal."""
        self._lock = threading.Lock()
        self._refitting = threading.Lock()

    def __len__(self) -> int:
        return len(self._store)

    @property
    def settled(self) -> bool:
        """No refit is due. Settled memories with the same examples answer alike."""
        return self._settled

    @property
    def nbytes(self) -> int:
        index = self._snapshot.index
        return self._store.nbytes + (index.nbytes if index else 0)

    @property
    def space(self) -> Space | None:
        """Where distances are measured at present; None until something is learned."""
        index = self._snapshot.index
        return index.space if index else None

    def apply(self, upserts: Iterable[Example] = (), removals: Iterable[str] = ()) -> None:
        """Add or relabel, then remove. The next answer shows it; repeating it changes nothing."""
        records = [self._store.record(example) for example in upserts]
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
        """Fit, index and calibrate afresh, while answers and changes go on."""
        with self._refitting:
            with self._lock:
                if self._settled:
                    return
                missed = self._missed = {}
            snapshot = self._fit(_SAMPLE, _TRIALS)
            with self._lock:
                # The old snapshot is kept for a moment, to be freed outside the lock.
                snapshot, self._snapshot = self._snapshot, snapshot
                self._missed, self._settled = None, True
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
        """A picture is unfamiliar if its familiarity is below `strictness`."""
        packed = self._store.pack(vector)
        query = self._store.unpack([packed])[0]
        with self._lock:
            self._refit_if_quick()
            index, calibration = self._snapshot.index, self._snapshot.calibration
            if index is None or not self._store:
                return Verdict([], [], 0.0, "unfamiliar", [])
            if len(self) > 2 * self._snapshot.size:
                calibration = Calibration(self._method.prior)
            count = max(neighbors, self._method.voters)
            found = index.search(query, count, self._method.voters_per_label)
            twins = [
                row
                for row in np.flatnonzero(found.distances < 1e-3).tolist()
                if self._store[found.ids[row]][2] == packed
            ]
        ballot = self._method.vote(voters_among(found, self._method))
        if twins:
            ballot = recognised(ballot, found.take(twins))
        return judge(ballot, calibration, nearest_of(found, neighbors), strictness, top)

    def held_out(
        self,
        *,
        limit: int = 20_000,
        neighbors: int = 5,
        strictness: float = DEFAULT_STRICTNESS,
        top: int = 10,
    ) -> Iterator[HeldOut]:
        """Each example's verdict, had it and those most like it never been learned.

        Past `limit` examples, a balanced sample stands in. Answers and changes go on meanwhile.
        """
        self.refit()
        calibration = self._snapshot.calibration
        sample = balanced_sample(self._store.in_order(), limit, _HELD_OUT_PER_LABEL)
        for hearing in cross_validate(self._method, self._store, sample) if sample else ():
            ballot = self._method.vote(voters_among(hearing.found, self._method))
            nearest = nearest_of(hearing.found, neighbors)
            verdict = judge(ballot, calibration, nearest, strictness, top)
            yield HeldOut(hearing.id, hearing.labels, hearing.scene, hearing.fair, verdict)

    def _note(self, example_id: str, record: Record | None) -> None:
        self._settled = False
        if self._missed is not None:
            self._missed[example_id] = record
        if index := self._snapshot.index:
            if record:
                index.add(record)
            else:
                index.remove(example_id)

    def _refit_if_quick(self) -> None:
        fitted = self._snapshot.size
        if not self._settled and len(self) <= REFIT_AT_ONCE:
            self._snapshot, self._settled = self._fit(_SAMPLE, _TRIALS), True
        elif fitted <= REFIT_AT_ONCE and len(self) > 2 * fitted:
            # A space fitted on a handful, such as a PCA with one axis, cannot serve so many.
            self._snapshot = self._fit(_STOPGAP_SAMPLE, trials=0)

    def _fit(self, sample_size: int, trials: int) -> _Snapshot:
        method, store = self._method, self._store
        records = list(store.in_order())
        if not records:
            return _Snapshot(None, Calibration(method.prior), 0)
        sample = balanced_sample(records, sample_size, _SAMPLE_PER_LABEL)
        space = method.fit(store.vectors(sample), [record[1] for record in sample])
        outcomes = [
            Trial(hearing.labels, method.vote(voters_among(hearing.found, method)))
            for hearing in (cross_validate(method, store, sample, trials) if trials else ())
        ]
        return _Snapshot(
            Index(space, store, records), calibrate(outcomes, method.prior), len(records)
        )
