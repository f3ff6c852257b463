"""Listing, relabelling and deleting examples."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from saltag.labels import clean_label
from saltag.repeats import agree
from saltag.schemas import Deletion, ExampleFilter, ExampleInfo, ExamplePage, ImageSize, Relabelling
from saltag.service.parts import Parts
from saltag.service.writes.assignment import LabelAssignment
from saltag.storage import collections, examples, labels
from saltag.storage.collections import Collection


@dataclass(frozen=True)
class Amendment:
    """What is to become of an example."""

    refs: Iterable[str]
    assignment: LabelAssignment | None = None
    """None keeps its labels."""
    delete: bool = False


class Examples:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def page(self, name: str, wanted: ExampleFilter) -> ExamplePage:
        with self._parts.reading(name) as (connection, collection):
            label = None
            if wanted.label is not None:
                cleaned = clean_label(wanted.label, self._parts.settings.max_label_length)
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
        with self._parts.reading(name) as (connection, collection):
            found = examples.find_many(connection, collection, ids)
        return ExamplePage(items=[example_info(example) for example in found], next=None)

    def get(self, name: str, example_id: str) -> ExampleInfo:
        with self._parts.reading(name) as (connection, collection):
            return example_info(examples.get(connection, collection, example_id))

    def original(self, name: str, example_id: str) -> tuple[bytes, str]:
        """The bytes as they were uploaded, and their media type."""
        with self._parts.reading(name) as (connection, collection):
            example = examples.get(connection, collection, example_id)
            return examples.original(connection, example.pk) or b"", example.media_type

    def thumbnail(self, name: str, example_id: str) -> bytes:
        with self._parts.reading(name) as (connection, collection):
            example = examples.get(connection, collection, example_id)
            return examples.thumbnail(connection, example.pk) or b""

    def relabel(self, name: str, example_id: str, said: Relabelling) -> ExampleInfo:
        assignment = LabelAssignment.checked(said, self._parts.settings.max_label_length)
        with self._parts.writing(name) as (connection, collection):
            example = examples.get(connection, collection, example_id)
            assignment.overwrite(connection, collection, example)
            collections.log_change(connection, collection, [example_id])
            return example_info(examples.get(connection, collection, example_id))

    def delete(self, name: str, example_id: str) -> None:
        with self._parts.writing(name) as (connection, collection):
            examples.get(connection, collection, example_id)
            examples.remove(connection, collection.id, [example_id])
            collections.log_change(connection, collection, [example_id])
        self._parts.database.scrub()

    def delete_by_ref(self, name: str, ref: str) -> Deletion:
        """An example goes with its last ref."""
        with self._parts.writing(name) as (connection, collection):
            unnamed = examples.remove_ref(connection, collection, ref)
            if unnamed is None:
                return Deletion(deleted=0, revision=collection.revision)
            examples.remove(connection, collection.id, unnamed)
            revision = collections.log_change(connection, collection, unnamed)
        self._parts.database.scrub()
        return Deletion(deleted=len(unnamed), revision=revision)

    def refs_starting(self, name: str, prefix: str) -> list[str]:
        with self._parts.reading(name) as (connection, collection):
            return examples.refs_starting(connection, collection, prefix)

    def amend(
        self,
        name: str,
        decide: Callable[[ExampleInfo], Amendment],
        *,
        refs: Iterable[str],
        ids: Iterable[str],
        batch: str,
    ) -> None:
        """Decide on each example with one of these refs or ids, and act, in one transaction."""
        with self._parts.writing(name) as (connection, collection):
            wanted = {*ids, *examples.ids_by_refs(connection, collection, list(refs))}
            changed, deleted = [], []
            for example in examples.find_many(connection, collection, list(wanted)):
                amendment = decide(example_info(example))
                if amendment.delete:
                    deleted.append(example.id)
                elif _carry_out(amendment, connection, collection, example, batch):
                    changed.append(example.id)
            if deleted:
                examples.remove(connection, collection.id, deleted)
            if changed or deleted:
                collections.log_change(connection, collection, [*changed, *deleted])
        if deleted:
            self._parts.database.scrub()


def _carry_out(
    amendment: Amendment,
    connection: Connection,
    collection: Collection,
    example: examples.Example,
    batch: str,
) -> bool:
    """Returns whether anything changed."""
    old_refs, new_refs = {*example.refs}, {*amendment.refs}
    examples.drop_refs(connection, example.pk, list(old_refs - new_refs))
    examples.add_refs(connection, example.pk, list(new_refs - old_refs), batch)
    assignment = amendment.assignment
    if assignment is None or agree(assignment, example):
        return old_refs != new_refs
    # Undoing the batch removes the examples that it added, so those have no labels to restore.
    assignment.overwrite(
        connection, collection, example, batch=None if example.batch == batch else batch
    )
    return True


def example_info(example: examples.Example) -> ExampleInfo:
    return ExampleInfo(
        id=example.id,
        state=example.state,
        labels=example.labels,
        refs=example.refs,
        batch=example.batch,
        image=ImageSize(width=example.width, height=example.height),
        media_type=example.media_type,
        created_at=example.created_at,
    )
