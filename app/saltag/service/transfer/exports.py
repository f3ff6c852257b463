"""Streaming a collection as a zip that an import restores."""

from collections.abc import Iterator

from saltag.datasets.export import ExportedExample, write_export
from saltag.datasets.model import CollectionHeader, DeclaredLabel
from saltag.schemas import CollectionSettings
from saltag.service.writes.transactions import Transactions
from saltag.storage import examples, labels
from saltag.storage.collections import Collection
from saltag.storage.database import Database

_PAGE_SIZE = 500


class Exports:
    def __init__(self, database: Database, transactions: Transactions) -> None:
        self._database = database
        self._transactions = transactions

    def stream(self, name: str) -> Iterator[bytes]:
        """Raises at once for an unknown collection, before any of the zip is sent."""
        with self._transactions.read(name) as (connection, collection):
            counted = labels.with_counts(connection, collection)
        settings = CollectionSettings.model_fields.keys() - {"pipeline"}
        header = CollectionHeader(
            name=name,
            pipeline=collection.pipeline,
            settings={setting: getattr(collection, setting) for setting in sorted(settings)},
            labels=[
                DeclaredLabel(label.name, label.description)
                for label, _ in counted
                if label.declared
            ],
        )
        return write_export(header, self._examples(collection))

    def _examples(self, collection: Collection) -> Iterator[ExportedExample]:
        # Short transactions: a slow download must not hold a connection, or keep deleted bytes.
        after = 0
        while page := self._page(collection, after):
            for example in page:
                with self._database.read() as connection:
                    data = examples.original(connection, example.pk)
                if data is not None:
                    yield ExportedExample(
                        id=example.id,
                        state=example.state,
                        labels=tuple(example.labels),
                        refs=tuple(example.refs),
                        media_type=example.media_type,
                        data=data,
                    )
            after = page[-1].pk

    def _page(self, collection: Collection, after: int) -> list[examples.Example]:
        # If it was deleted meanwhile this raises, so that half an export never looks whole.
        with self._transactions.read(collection.id) as (connection, _):
            return examples.page(connection, collection, limit=_PAGE_SIZE, after=after)
