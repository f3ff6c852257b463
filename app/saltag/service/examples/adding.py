"""Adding an example. Doing so twice changes nothing, which is what lets imports resume."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from saltag.pipelines.base import Pipeline
from saltag.repeats import outcome_of_repeat
from saltag.schemas import AddedExample, AddOptions, Relabelling
from saltag.schemas.examples import AddOutcome, example_id
from saltag.service.parts import Parts
from saltag.service.recipes import pipeline_of
from saltag.service.workers import jobs
from saltag.service.workers.pool import Ticket
from saltag.service.writes.assignment import LabelAssignment
from saltag.storage import collections, examples, labels, vectors
from saltag.storage.collections import Collection

# Behind a slow write, the others wait here, and leave the threads to the answers.
_MAX_WRITERS = 6


@dataclass(frozen=True)
class NewExample:
    data: bytes
    assignment: LabelAssignment
    refs: Sequence[str] = ()
    batch: str | None = None
    replace: bool = False


class _Overtaken(Exception):
    """Between looking and writing, the example was deleted or the pipeline changed."""


class Adding:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._writers = asyncio.Semaphore(_MAX_WRITERS)

    async def add_upload(
        self, name: str, data: bytes, options: AddOptions, ticket: Ticket
    ) -> AddedExample:
        said = Relabelling(labels=options.label, negative=options.negative, review=options.review)
        assignment = LabelAssignment.checked(said, self._parts.settings.max_label_length)
        new = NewExample(data, assignment, options.ref, options.batch, options.replace)
        return await self.add(name, new, ticket)

    async def add(self, name: str, new: NewExample, ticket: Ticket) -> AddedExample:
        parts = self._parts
        while True:
            new_id, pipeline, is_stored = await asyncio.to_thread(self._look, name, new.data)
            picture = None
            if not is_stored:
                await parts.models.ensure(pipeline.models)
                picture = await parts.pool.run(
                    ticket, jobs.describe, pipeline.name, new.data, with_thumbnail=True
                )
            try:
                async with self._writers:
                    return await asyncio.to_thread(
                        self._write, name, new, new_id, pipeline, picture
                    )
            except _Overtaken:
                continue

    def _look(self, name: str, data: bytes) -> tuple[str, Pipeline, bool]:
        new_id = example_id(data)
        with self._parts.database.read() as connection:
            collection = collections.find(connection, name)
            if collection is None:
                return new_id, self._parts.default_pipeline, False
            is_stored = examples.find(connection, collection, new_id) is not None
        return new_id, pipeline_of(collection), is_stored

    def _write(
        self,
        name: str,
        new: NewExample,
        new_id: str,
        pipeline: Pipeline,
        picture: jobs.Description | None,
    ) -> AddedExample:
        with (
            self._parts.metrics.timing("store"),
            self._parts.writing_or_creating(name, pipeline) as (connection, collection, created),
        ):
            outcome: AddOutcome
            if existing := examples.find(connection, collection, new_id):
                outcome, names = _meet_again(connection, collection, existing, new)
            elif picture and pipeline_of(collection) is pipeline:
                outcome = "added"
                names = insert_example(connection, collection, new, new_id, pipeline, picture)
            else:
                raise _Overtaken
            revision = collection.revision
            if outcome != "duplicate":
                revision = collections.log_change(connection, collection, [new_id])
            elif existing and not {*new.refs} <= {*existing.refs}:
                revision = collections.log_change(connection, collection)
        return AddedExample(
            id=new_id, labels=names, revision=revision, outcome=outcome, collection_created=created
        )


def insert_example(
    connection: Connection,
    collection: Collection,
    new: NewExample,
    new_id: str,
    pipeline: Pipeline,
    picture: jobs.Description,
) -> list[str]:
    pk = examples.add(
        connection,
        collection,
        new_id,
        state=new.assignment.state,
        batch=new.batch,
        size=(picture.size.width, picture.size.height),
        media_type=picture.media_type,
        data=new.data,
        thumbnail=picture.thumbnail,
    )
    vectors.store(connection, pk, pipeline.recipe, pipeline.packing.pack(picture.vector))
    examples.add_refs(connection, pk, new.refs, new.batch)
    return labels.attach(connection, collection, pk, new.assignment.labels)


def _meet_again(
    connection: Connection, collection: Collection, existing: examples.Example, new: NewExample
) -> tuple[AddOutcome, list[str]]:
    examples.add_refs(connection, existing.pk, new.refs, new.batch)
    if outcome_of_repeat(new.assignment, existing, replace=new.replace) == "duplicate":
        return "duplicate", existing.labels
    return "relabelled", new.assignment.overwrite(connection, collection, existing, batch=new.batch)
