"""Queries on what batches did, so that it can be undone."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from saltag.schemas.base import ExampleState
from saltag.storage.collections import Collection, owns
from saltag.storage.examples import Example
from saltag.storage.tables import examples, refs, replaced


class Replaced(NamedTuple):
    example_id: str
    state: ExampleState
    labels: list[str]


class Tally(NamedTuple):
    batch: str
    examples: int
    started_at: datetime


def replaced_by(connection: Connection, collection: Collection, batch: str) -> list[Replaced]:
    rows = connection.execute(
        select(examples.c.id, replaced.c.state, replaced.c.labels)
        .join(replaced)
        .where(replaced.c.batch == batch, owns(collection, replaced.c.example_pk))
    )
    return [Replaced(*row) for row in rows]


def remember_labels(connection: Connection, example: Example, batch: str | None) -> None:
    """Call before relabelling. Only the latest batch to relabel an example can restore it."""
    of_example = replaced.c.example_pk == example.pk
    if batch and connection.scalar(select(replaced.c.batch).where(of_example)) == batch:
        return
    connection.execute(delete(replaced).where(of_example))
    if batch:
        connection.execute(
            insert(replaced).values(
                example_pk=example.pk, batch=batch, state=example.state, labels=example.labels
            )
        )


def rename_remembered(
    connection: Connection, collection: Collection, old: str, new: str | None
) -> None:
    """Keep an undo from bringing back a label that was since renamed or (`None`) removed."""
    rows = connection.execute(
        select(replaced.c.example_pk, replaced.c.labels)
        .join(examples)
        .where(examples.c.collection_id == collection.id)
    )
    for pk, names in rows.all():
        if old in names:
            renamed = (new if name == old else name for name in names)
            kept = [name for name in dict.fromkeys(renamed) if name]
            connection.execute(
                update(replaced)
                .where(replaced.c.example_pk == pk)
                .values(labels=kept, state="labelled" if kept else "review")
            )


def hand_over_shared(connection: Connection, collection: Collection, batch: str) -> bool:
    """Take off the batch's refs, and give away its examples that were since claimed by others.

    Returns whether anything changed.
    """
    added = (examples.c.collection_id == collection.id, examples.c.batch == batch)
    relabelled = select(examples.c.pk, replaced.c.batch).join(replaced).where(*added)
    changed = 0
    for pk, heir in connection.execute(relabelled.where(replaced.c.batch != batch)).all():
        own_refs = update(refs).where(refs.c.example_pk == pk, refs.c.batch == batch)
        connection.execute(own_refs.values(batch=heir))
        connection.execute(update(examples).where(examples.c.pk == pk).values(batch=heir))
        connection.execute(delete(replaced).where(replaced.c.example_pk == pk))
        changed += 1

    its_refs = refs.c.batch == batch, owns(collection, refs.c.example_pk)
    changed += connection.execute(delete(refs).where(*its_refs)).rowcount
    still_named = refs.c.example_pk == examples.c.pk
    namer = select(func.max(refs.c.batch)).where(still_named).scalar_subquery()
    connection.execute(
        update(examples).where(*added, exists().where(still_named)).values(batch=namer)
    )
    return changed > 0


def tally_added(connection: Connection, collection: Collection) -> list[Tally]:
    rows = connection.execute(
        select(examples.c.batch, func.count(), func.min(examples.c.created_at))
        .where(examples.c.collection_id == collection.id, examples.c.batch.is_not(None))
        .group_by(examples.c.batch)
    )
    return [Tally(*row) for row in rows]


def tally_relabelled(connection: Connection, collection: Collection) -> list[Tally]:
    rows = connection.execute(
        select(replaced.c.batch, func.count(), func.min(replaced.c.created_at))
        .join(examples)
        .where(examples.c.collection_id == collection.id)
        .group_by(replaced.c.batch)
    )
    return [Tally(*row) for row in rows]
