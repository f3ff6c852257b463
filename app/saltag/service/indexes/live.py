"""One collection's memory, kept in step with the database."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from saltag.learning.classifier import Classifier
from saltag.learning.store import Record
from saltag.pipelines.base import Pipeline
from saltag.service.indexes.words import WordVectors
from saltag.service.metrics import Metrics
from saltag.storage import collections, vectors
from saltag.storage.collections import Collection
from saltag.storage.database import Database
from saltag.storage.sql import chunks


class Superseded(Exception):
    """The collection was deleted or changed pipeline while its index was being read."""


class LiveIndex:
    """Applying a change means reading that example's present state, so repeats are harmless."""

    def __init__(
        self, pipeline: Pipeline, database: Database, words: WordVectors, metrics: Metrics
    ) -> None:
        self.pipeline = pipeline
        self.classifier = self._empty_classifier()
        self.revision = -1
        """Every write up to this one is in memory."""
        self.used_at = time.monotonic()
        self.refit_seconds = 0.0
        self._database = database
        self._words = words
        self._metrics = metrics
        self._catching_up = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return self._catching_up.locked()

    async def catch_up(self, collection: Collection) -> None:
        self.used_at = time.monotonic()
        if self.revision >= collection.revision:
            return
        async with self._catching_up:
            if self.revision >= collection.revision:
                return
            if self.revision < 0:
                await self._load(collection)
            elif await asyncio.to_thread(self._apply_changes, collection):
                await self._read_words(collection)
            self.revision = collection.revision
            self.used_at = time.monotonic()

    async def refit(self) -> None:
        if not self.classifier.settled:
            started = time.monotonic()
            await asyncio.to_thread(self.classifier.refit)
            self.refit_seconds = time.monotonic() - started
            self._metrics.observe("refit", self.refit_seconds)

    def _empty_classifier(self) -> Classifier:
        return Classifier(self.pipeline.method, self.pipeline.dimensions, self.pipeline.packing)

    async def _load(self, collection: Collection) -> None:
        # A load that broke off may have left examples that have since been deleted.
        self.classifier = self._empty_classifier()
        with self._metrics.timing("load"):
            after: int | None = 0
            while after is not None:
                after = await asyncio.to_thread(self._load_page, collection, after)
        await self._read_words(collection)
        await self.refit()

    async def _read_words(self, collection: Collection) -> None:
        if self.pipeline.words:
            words = await self._words.of(collection, self.pipeline)
            await asyncio.to_thread(self.classifier.set_words, words)

    def _load_page(self, collection: Collection, after: int) -> int | None:
        with self._reading(collection) as connection:
            page = vectors.taught_page(connection, collection, after)
        self.classifier.apply(map(_record, page), ())
        return page[-1].example_pk if page else None

    def _apply_changes(self, collection: Collection) -> bool:
        """Returns whether the declared labels changed too."""
        with self._reading(collection) as connection:
            changed, words_changed = collections.changed_since(
                connection, collection, self.revision
            )
        for ids in chunks(changed):
            with self._reading(collection) as connection:
                present = vectors.taught_among(connection, collection, ids)
            gone = set(ids) - {stored.example_id for stored in present}
            self.classifier.apply(map(_record, present), gone)
        return words_changed

    @contextmanager
    def _reading(self, collection: Collection) -> Iterator[Connection]:
        with self._database.read() as connection:
            present = collections.find(connection, collection.id)
            if not present or present.recipe != collection.recipe:
                raise Superseded
            yield connection


def _record(stored: vectors.StoredVector) -> Record:
    return Record(stored.example_id, tuple(stored.labels), stored.data)
