"""The long-lived things that use cases work with."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import Connection

from saltag.learning.types import DEFAULT_STRICTNESS
from saltag.pipelines.base import Pipeline
from saltag.service.indexes.cache import Indexes
from saltag.service.indexes.words import WordVectors
from saltag.service.metrics import Metrics
from saltag.service.workers.models import Models
from saltag.service.workers.pool import WorkerPool
from saltag.settings import Settings
from saltag.storage import collections
from saltag.storage.collections import Collection
from saltag.storage.database import Database


@dataclass(frozen=True)
class Parts:
    """Use cases that are plain functions block on the database: call them from a thread."""

    settings: Settings
    default_pipeline: Pipeline
    database: Database
    pool: WorkerPool
    models: Models
    words: WordVectors
    indexes: Indexes
    metrics: Metrics

    @contextmanager
    def reading(self, name: str) -> Iterator[tuple[Connection, Collection]]:
        with self.database.read() as connection:
            yield connection, collections.get(connection, name)

    @contextmanager
    def writing(self, name: str) -> Iterator[tuple[Connection, Collection]]:
        """A transaction that holds the collection's lock. Its index hears of it after commit."""
        with self.database.write() as connection:
            collection = collections.get(connection, name, lock=True)
            yield connection, collection
        self.indexes.note_write(collection)

    @contextmanager
    def writing_or_creating(
        self, name: str, pipeline: Pipeline
    ) -> Iterator[tuple[Connection, Collection, bool]]:
        """Like `writing`, and also tells whether the collection had to be made."""
        with self.database.write() as connection:
            collection, created = collections.lock_or_create(
                connection,
                name,
                pipeline=pipeline.name,
                recipe=pipeline.recipe,
                strictness=DEFAULT_STRICTNESS,
            )
            yield connection, collection, created
        self.indexes.note_write(collection)
