"""Streaming one state of a collection as a zip that an import restores.

A thread copies the collection to a temporary file in one transaction, as fast as the disk allows.
The download follows at its own speed, so a slow one holds no transaction open.
"""

import shutil
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from saltag.datasets.export import ExportedExample, write_export
from saltag.datasets.model import CollectionHeader, DeclaredLabel
from saltag.errors import Overloaded
from saltag.schemas import CollectionSettings
from saltag.service.transfer.spool import Spool
from saltag.service.writes.transactions import Transactions
from saltag.storage import examples, labels
from saltag.storage.collections import Collection

_PAGE_SIZE = 500
# Each takes a connection from the pool that the answers use.
_COPIES_AT_ONCE = 3
_WAIT_SECONDS = 10
_MIN_FREE_BYTES = 2 * 1024**3


class Exports:
    def __init__(self, transactions: Transactions, folder: Path) -> None:
        self._transactions = transactions
        self._folder = folder
        self._copiers = threading.Semaphore(_COPIES_AT_ONCE)

    def stream(self, name: str) -> Generator[bytes]:
        """The first piece is empty: taking it raises any refusal before a response begins."""
        with closing(Spool[ExportedExample](self._folder)) as spool:
            if not self._copiers.acquire(timeout=_WAIT_SECONDS):
                raise Overloaded("Other exports are under way. Try again shortly.")
            started = Future[CollectionHeader]()
            threading.Thread(target=self._copy, args=(name, spool, started), daemon=True).start()
            header = started.result()
            yield b""
            pictures = map(partial(self._with_picture, name), spool)
            yield from write_export(header, pictures, str(self._folder))

    def _copy(
        self, name: str, spool: Spool[ExportedExample], started: Future[CollectionHeader]
    ) -> None:
        try:
            keep_free = max(_MIN_FREE_BYTES, shutil.disk_usage(self._folder).free // 2)
            with self._transactions.read(name) as (connection, collection):
                started.set_result(_header(connection, collection))
                for example in _examples(connection, collection):
                    has_room = shutil.disk_usage(self._folder).free > keep_free
                    data = examples.original(connection, example.pk) if has_room else None
                    spool.put(_exported(example, data))
            spool.finish()
        except Exception as error:
            (spool.finish if started.done() else started.set_exception)(error)
        finally:
            self._copiers.release()

    def _with_picture(self, name: str, example: ExportedExample) -> ExportedExample:
        """Reads one that the disk had no room for. Its bytes cannot change, only be deleted."""
        if example.data is not None:
            return example
        with self._transactions.read(name) as (connection, collection):
            stored = examples.get(connection, collection, example.id)
            return replace(example, data=examples.original(connection, stored.pk))


def _header(connection: Connection, collection: Collection) -> CollectionHeader:
    settings = CollectionSettings.model_fields.keys() - {"pipeline"}
    return CollectionHeader(
        name=collection.name,
        pipeline=collection.pipeline,
        settings={setting: getattr(collection, setting) for setting in sorted(settings)},
        labels=[
            DeclaredLabel(label.name, label.description)
            for label, _ in labels.with_counts(connection, collection)
            if label.declared
        ],
    )


def _examples(connection: Connection, collection: Collection) -> Iterator[examples.Example]:
    after = 0
    while page := examples.page(connection, collection, limit=_PAGE_SIZE, after=after):
        yield from page
        after = page[-1].pk


def _exported(example: examples.Example, data: bytes | None) -> ExportedExample:
    return ExportedExample(
        id=example.id,
        state=example.state,
        labels=example.labels,
        refs=example.refs,
        media_type=example.media_type,
        data=data,
        paths=example.paths,
        keep=example.keep,
    )
