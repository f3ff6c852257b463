"""Listing, relabelling and deleting examples."""

from collections.abc import Sequence

from saltag.labels import clean_label
from saltag.schemas import Deletion, ExampleFilter, ExampleInfo, ExamplePage, ImageSize, Relabelling
from saltag.service.writes.assignment import LabelAssignment
from saltag.service.writes.transactions import Transactions
from saltag.storage import examples, labels


class Examples:
    def __init__(self, transactions: Transactions, max_label_length: int) -> None:
        self._transactions = transactions
        self._max_label_length = max_label_length

    def page(self, name: str, wanted: ExampleFilter) -> ExamplePage:
        with self._transactions.read(name) as (connection, collection):
            label = None
            if wanted.label is not None:
                cleaned = clean_label(wanted.label, self._max_label_length)
                label = labels.find(connection, collection, cleaned)
                if label is None:
                    return ExamplePage(items=[], next=None)
            found = examples.page(
                connection,
                collection,
                limit=wanted.limit + 1,
                after=int(wanted.cursor or 0),
                state=wanted.state,
                label_pk=label.pk if label else None,
                ref=wanted.ref,
                batch=wanted.batch,
            )
        shown = found[: wanted.limit]
        return ExamplePage(
            items=[example_info(example) for example in shown],
            next=str(shown[-1].pk) if len(found) > wanted.limit else None,
        )

    def look_up(self, name: str, ids: Sequence[str]) -> ExamplePage:
        with self._transactions.read(name) as (connection, collection):
            found = examples.find_many(connection, collection, ids)
        return ExamplePage(items=[example_info(example) for example in found], next=None)

    def get(self, name: str, example_id: str) -> ExampleInfo:
        with self._transactions.read(name) as (connection, collection):
            return example_info(examples.get(connection, collection, example_id))

    def original(self, name: str, example_id: str) -> tuple[bytes, str]:
        """The bytes as they were uploaded, and their media type."""
        with self._transactions.read(name) as (connection, collection):
            example = examples.get(connection, collection, example_id)
            return examples.original(connection, example.pk) or b"", example.media_type

    def thumbnail(self, name: str, example_id: str) -> bytes:
        with self._transactions.read(name) as (connection, collection):
            example = examples.get(connection, collection, example_id)
            return examples.thumbnail(connection, example.pk) or b""

    def relabel(self, name: str, example_id: str, said: Relabelling) -> ExampleInfo:
        assignment = LabelAssignment.checked(said, self._max_label_length)
        with self._transactions.write(name) as work:
            work.relabel(work.get(example_id), assignment)
            return example_info(work.get(example_id))

    def delete(self, name: str, example_id: str) -> None:
        with self._transactions.write(name) as work:
            work.remove([work.get(example_id).id])

    def delete_by_ref(self, name: str, ref: str) -> Deletion:
        """An example goes with its last ref."""
        with self._transactions.write(name) as work:
            unnamed = []
            for example in examples.find_by_refs(work.connection, work.collection, [ref]):
                if example.refs == [ref]:
                    unnamed.append(example.id)
                else:
                    work.remove_refs(example, [ref])
            work.remove(unnamed)
        return Deletion(deleted=len(unnamed), revision=work.revision)


def example_info(example: examples.Example) -> ExampleInfo:
    size = ImageSize(width=example.width, height=example.height)
    return ExampleInfo(**vars(example), image=size)
