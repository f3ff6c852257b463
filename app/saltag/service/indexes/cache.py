"""The indexes of all collections: loaded on demand, refitted when quiet, dropped when idle."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from uuid import UUID

from saltag.errors import CollectionNotFound, Recomputing
from saltag.service.indexes.classifier import LiveClassifier
from saltag.service.indexes.live import Superseded
from saltag.service.indexes.words import WordVectors
from saltag.service.metrics import Metrics
from saltag.service.recipes import pipeline_of
from saltag.service.tasks import logging_failure
from saltag.storage import collections, examples, vectors
from saltag.storage.collections import Collection
from saltag.storage.database import Database

_TICK_SECONDS = 0.1
_SWEEP_SECONDS = 60.0
_MIN_QUIET_SECONDS = 0.3
# A collection that is never quiet is refitted anyway, after this many quiet periods.
_MAX_POSTPONEMENT = 30
# A collection in use stays even over budget: loading it for each request would be worse.
_IDLE_SECONDS = 10.0


@dataclass(frozen=True)
class _PendingRefit:
    collection: Collection
    first_write_at: float
    last_write_at: float


class Indexes:
    def __init__(
        self, database: Database, words: WordVectors, metrics: Metrics, *, memory_budget: int
    ) -> None:
        self._database = database
        self._words = words
        self._metrics = metrics
        self._memory_budget = memory_budget
        # Not by name, which can be reused; and by recipe, so that two recipes never meet.
        self._loaded: dict[tuple[UUID, str], LiveClassifier] = {}
        self._pending: dict[UUID, _PendingRefit] = {}
        self._refitting: set[UUID] = set()
        metrics.index_examples.set_function(lambda: sum(len(i.classifier) for i in self._all()))
        metrics.index_bytes.set_function(self._bytes_held)

    async def open(self, name: str) -> tuple[Collection, LiveClassifier]:
        """The collection, and an index that holds every write acknowledged before this call."""
        while True:
            collection = await asyncio.to_thread(self._read_answerable, name)
            key = (collection.id, collection.recipe)
            if key not in self._loaded:
                self._loaded[key] = LiveClassifier(
                    pipeline_of(collection), self._database, self._words, self._metrics
                )
            index = self._loaded[key]
            was_behind = index.revision < collection.revision
            try:
                await index.catch_up(collection)
            except Superseded:
                self._loaded.pop(key, None)
                continue
            if was_behind and not index.classifier.settled:
                self._note_replica_write(collection)
            return collection, index

    def note_write(self, collection: Collection) -> None:
        """Have the index brought up to date and refitted soon. Callable from any thread."""
        now = time.monotonic()
        pending = self._pending.get(collection.id)
        first_write_at = pending.first_write_at if pending else now
        self._pending[collection.id] = _PendingRefit(collection, first_write_at, now)

    def is_settled(self, collection: Collection) -> bool:
        """An index that is not in memory counts as settled, since loading ends with a refit."""
        index = self._index_of(collection)
        if index and (index.revision < collection.revision or not index.classifier.settled):
            self._note_replica_write(collection)
        return collection.id not in self._pending and collection.id not in self._refitting

    def forget(self, collection: Collection) -> None:
        self._loaded.pop((collection.id, collection.recipe), None)

    async def keep_up(self) -> None:
        """Runs as long as the service does."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._follow_replicas())
            while True:
                await asyncio.sleep(_TICK_SECONDS)
                self._evict_idle()
                for collection_id, pending in list(self._pending.items()):
                    if collection_id not in self._refitting and self._is_due(pending):
                        self._refitting.add(collection_id)
                        del self._pending[collection_id]
                        tasks.create_task(self._refit(pending.collection))

    def _note_replica_write(self, collection: Collection) -> None:
        """Unlike a write of our own, noticing one must not put off a refit that is on its way."""
        if collection.id not in self._pending and collection.id not in self._refitting:
            self.note_write(collection)

    def _is_due(self, pending: _PendingRefit) -> bool:
        # Waiting as long as the last refit took bounds the share of time that refits get.
        index = self._index_of(pending.collection)
        quiet = max(_MIN_QUIET_SECONDS, index.refit_seconds if index else 0)
        now = time.monotonic()
        return (
            now - pending.last_write_at >= quiet
            or now - pending.first_write_at >= quiet * _MAX_POSTPONEMENT
        )

    async def _refit(self, collection: Collection) -> None:
        with logging_failure("refitting"), suppress(CollectionNotFound, Recomputing):
            _, index = await self.open(collection.name)
            await index.refit()
            if not index.classifier.settled:
                self.note_write(collection)
        self._refitting.discard(collection.id)

    async def _follow_replicas(self) -> None:
        """Another replica may have written to a collection, deleted it, or changed its pipeline."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            with logging_failure("following other replicas"):
                loaded = set(self._loaded)
                current = await asyncio.to_thread(self._current)
                for key in loaded - current.keys():
                    self._loaded.pop(key, None)
                # Catching up now saves loading anew once the log has been pruned.
                for key in loaded & current.keys():
                    self.is_settled(current[key])

    def _current(self) -> dict[tuple[UUID, str], Collection]:
        with self._database.read() as connection:
            return {(c.id, c.recipe): c for c in collections.list_all(connection)}

    def _evict_idle(self) -> None:
        excess = self._bytes_held() - self._memory_budget
        if excess <= 0:
            return
        for key, index in sorted(self._loaded.copy().items(), key=lambda item: item[1].used_at):
            is_idle = time.monotonic() - index.used_at > _IDLE_SECONDS and not index.is_busy
            if excess > 0 and is_idle:
                excess -= index.classifier.nbytes
                self._loaded.pop(key, None)

    def _read_answerable(self, name: str) -> Collection:
        with self._database.read() as connection:
            collection = collections.get(connection, name)
            pipeline = pipeline_of(collection)
            if pipeline.recipe == collection.recipe:
                return collection
            done = vectors.count(connection, collection, pipeline.recipe)
            total = examples.count_by_state(connection, collection).total()
        raise Recomputing(
            f"This release describes pictures anew, and {done} of the {total} examples of "
            f"{name!r} are done. Try again shortly.",
            {"done": done, "total": total},
        )

    def _index_of(self, collection: Collection) -> LiveClassifier | None:
        return self._loaded.get((collection.id, collection.recipe))

    def _all(self) -> list[LiveClassifier]:
        return list(self._loaded.values())

    def _bytes_held(self) -> int:
        return sum(index.classifier.nbytes for index in self._all())
