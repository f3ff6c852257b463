"""What one collection has learned, and its answers."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from saltag.learning.calibration import Calibration, calibrate
from saltag.learning.index import Index
from saltag.learning.method import Method, Neighborhood, Space, is_tagging
from saltag.learning.packing import Packing
from saltag.learning.sampling import balanced_sample
from saltag.learning.store import Record, Store
from saltag.learning.trials import run_trials
from saltag.learning.types import DEFAULT_STRICTNESS, Verdict
from saltag.learning.verdicts import NOBODY, cast_vote, judge, nearest_of, recognised
from saltag.learning.words import Vocabulary
from saltag.vectors import Vector

REFIT_AT_ONCE = 64
"""A collection of up to this many examples refits inside `answer`."""

_SAMPLE = 4096
_SAMPLE_PER_LABEL = 512
_STOPGAP_SAMPLE = 256


@dataclass(frozen=True)
class _Snapshot:
    """What a refit makes. Only the index's contents change afterwards."""

    index: Index | None
    calibration: Calibration
    size: int


class Classifier:
    """Thread-safe. It starts no thread: call `refit` from one whenever `settled` is false."""

    def __init__(self, method: Method, dimensions: int, packing: Packing) -> None:
        self.method = method
        self.packing = packing
        self.store = Store(dimensions, packing)
        """For reading. Changes go through `apply`."""
        self._words: Vocabulary | None = None
        self._snapshot = _Snapshot(None, Calibration.untried(method.prior), 0)
        self._settled = True
        self._missed: dict[str, Record | None] | None = None
        """The changes since the running refit began; None stands for a removal."""
        self._lock = threading.Lock()
        self._refitting = threading.Lock()

    def __len__(self) -> int:
        return len(self.store)

    @property
    def settled(self) -> bool:
        """No refit is due. Settled memories with the same examples answer alike."""
        return self._settled

    @property
    def nbytes(self) -> int:
        parts = (self.store, self._snapshot.index, self._words)
        return sum(part.nbytes for part in parts if part)

    @property
    def space(self) -> Space | None:
        """Where distances are measured at present; None until something is learned."""
        index = self._snapshot.index
        return index.space if index else None

    def apply(self, upserts: Iterable[Record] = (), removals: Iterable[str] = ()) -> None:
        """Add or relabel, then remove. The next answer shows it; repeating it changes nothing."""
        records = [self.store.checked(record) for record in upserts]
        with self._lock:
            for record in records:
                if self.store.put(record):
                    self._note(record.id, record)
            for example_id in removals:
                if self.store.remove(example_id):
                    self._note(example_id, None)

    def set_words(self, words: Mapping[str, Vector]) -> None:
        """Replace the labels' word vectors. A label needs no example if it has one of these."""
        vocabulary = Vocabulary(words, self.method.prior) if words else None
        with self._lock:
            if vocabulary != self._words:
                self._words, self._settled = vocabulary, False

    def refit(self) -> None:
        """Fit, index and calibrate afresh, while answers and changes go on."""
        with self._refitting:
            with self._lock:
                if self._settled:
                    return
                missed = self._missed = {}
                words = self._words
            snapshot = self._fit()
            with self._lock:
                # The old snapshot is kept for a moment, to be freed outside the lock.
                snapshot, self._snapshot = self._snapshot, snapshot
                self._missed, self._settled = None, words is self._words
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
        packed = self.packing.pack(vector)
        query = self.store.unpack([packed])[0]
        with self._lock:
            self._refit_if_quick()
            found, index, calibration = NOBODY, self._snapshot.index, self._calibration
            if index and self.store:
                count = max(neighbors, self.method.voters)
                found = index.search(query, count, self.method.voters_per_label)
        vote = cast_vote(query, found, self.method, self._words, self.store)
        if twins := [row for row, record in enumerate(found.records) if record.packed == packed]:
            vote = recognised(vote, found.take(twins))
        return judge(vote, calibration, nearest_of(found, neighbors), strictness, top)

    def verdict(
        self, vector: Vector, found: Neighborhood, *, neighbors: int, strictness: float, top: int
    ) -> Verdict:
        """The answer from neighbours that the caller found, such as all but the picture itself."""
        vote = cast_vote(vector, found, self.method, self._words, self.store)
        return judge(vote, self._calibration, nearest_of(found, neighbors), strictness, top)

    def fit_space(self, records: Sequence[Record]) -> Space:
        sample = balanced_sample(records, _SAMPLE, _SAMPLE_PER_LABEL)
        return self.method.fit(self.store.vectors(sample), [record.labels for record in sample])

    @property
    def _calibration(self) -> Calibration:
        """Trials say little about a collection that has doubled since."""
        calibration = self._snapshot.calibration
        if len(self) > 2 * self._snapshot.size:
            return Calibration.untried(self.method.prior, tagging=calibration.tagging)
        return calibration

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
            self._snapshot, self._settled = self._fit(), True
        elif fitted <= REFIT_AT_ONCE and len(self) > 2 * fitted:
            # A space fitted on a handful, such as a PCA with one axis, cannot serve so many.
            self._snapshot = self._fit(stopgap=True)

    def _fit(self, *, stopgap: bool = False) -> _Snapshot:
        records = list(self.store.in_order())
        if not records:
            return _Snapshot(None, Calibration.untried(self.method.prior), 0)
        limit = _STOPGAP_SAMPLE if stopgap else _SAMPLE
        sample = balanced_sample(records, limit, _SAMPLE_PER_LABEL)
        trials = [] if stopgap else list(run_trials(sample, self.method, self._words, self.store))
        tagging = is_tagging([record.labels for record in sample])
        calibration = calibrate(trials, self.method.prior, tagging=tagging)
        index = Index(self.fit_space(sample), self.store, records)
        return _Snapshot(index, calibration, len(records))
