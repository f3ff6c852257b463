"""Creating, describing, changing and deleting collections."""

import asyncio
from dataclasses import replace

from sqlalchemy import Connection

from saltag.errors import PipelineConflict
from saltag.pipelines.base import Pipeline
from saltag.schemas import CollectionInfo, CollectionList, CollectionSettings
from saltag.service.collections.purge import purge
from saltag.service.collections.recompute import Recomputer
from saltag.service.parts import Parts
from saltag.service.recipes import pipeline_named
from saltag.storage import collections, examples, keys, labels
from saltag.storage.collections import Collection


class Collections:
    def __init__(self, parts: Parts, recomputer: Recomputer) -> None:
        self._parts = parts
        self._recomputer = recomputer

    def get(self, name: str) -> CollectionInfo:
        with self._parts.reading(name) as (connection, collection):
            return self._info(connection, collection)

    def list(self, only: str | None = None) -> CollectionList:
        with self._parts.database.read() as connection:
            visible = (c for c in collections.list_all(connection) if only in (None, c.name))
            return CollectionList(items=[self._info(connection, c) for c in visible])

    def exists(self, name: str) -> bool:
        with self._parts.database.read() as connection:
            return collections.find(connection, name) is not None

    async def create(self, name: str, wanted: CollectionSettings) -> bool:
        """Returns false if it was there already, with that pipeline."""
        pipeline = await self._prepare(wanted)
        return await asyncio.to_thread(self._create, name, wanted, pipeline)

    async def change(self, name: str, wanted: CollectionSettings) -> None:
        """A new pipeline takes over once every example has its vector."""
        await asyncio.to_thread(self.get, name)
        await self._prepare(wanted)
        changed = await asyncio.to_thread(self._change, name, wanted)
        self._recomputer.start_afresh(changed)

    def delete(self, name: str) -> None:
        with self._parts.database.write() as connection:
            collection = collections.get(connection, name, lock=True)
            collections.retire(connection, collection)
            # Or they would open whichever collection takes this name next.
            keys.remove_tied_to(connection, name)
        self._parts.indexes.forget(collection)
        purge(self._parts.database, collection.id)

    async def _prepare(self, wanted: CollectionSettings) -> Pipeline:
        if wanted.pipeline is None:
            return self._parts.default_pipeline
        pipeline = pipeline_named(wanted.pipeline)
        await self._parts.models.ensure(pipeline.models)
        return pipeline

    def _create(self, name: str, wanted: CollectionSettings, pipeline: Pipeline) -> bool:
        with self._parts.writing_or_creating(name, pipeline) as (connection, collection, created):
            if wanted.pipeline and wanted.pipeline not in (
                collection.pipeline,
                collection.next_pipeline,
            ):
                raise PipelineConflict(
                    f"Collection {name!r} exists, with the pipeline {collection.pipeline!r}. "
                    "To change that, PATCH it or run `saltag collections set --pipeline`."
                )
            _save_if_changed(connection, collection, _tuned(collection, wanted))
        return created

    def _change(self, name: str, wanted: CollectionSettings) -> Collection:
        with self._parts.writing(name) as (connection, collection):
            changed = _tuned(collection, wanted)
            if wanted.pipeline:
                # Asking for the present pipeline calls off a change that is under way.
                is_new = wanted.pipeline != collection.pipeline
                changed = replace(changed, next_pipeline=wanted.pipeline if is_new else None)
            saved = _save_if_changed(connection, collection, changed)
            return self._recomputer.switch_if_whole(connection, saved)

    def _info(self, connection: Connection, collection: Collection) -> CollectionInfo:
        counts = examples.count_by_state(connection, collection)
        total = counts.total()
        recomputing = self._recomputer.progress(connection, collection, total)
        return CollectionInfo(
            name=collection.name,
            pipeline=collection.pipeline,
            strictness=collection.strictness,
            review_limit=collection.review_limit,
            examples=total,
            negatives=counts["negative"],
            waiting=counts["review"],
            labels={label.name: n for label, n in labels.with_counts(connection, collection)},
            revision=collection.revision,
            settled=recomputing is None and self._parts.indexes.is_settled(collection),
            recomputing=recomputing,
            created_at=collection.created_at,
        )


def _tuned(collection: Collection, wanted: CollectionSettings) -> Collection:
    return replace(collection, **wanted.model_dump(exclude={"pipeline"}, exclude_none=True))


def _save_if_changed(connection: Connection, old: Collection, new: Collection) -> Collection:
    return old if new == old else collections.save(connection, new)
