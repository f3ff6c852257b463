"""Declaring, renaming, merging and removing labels."""

import asyncio
from collections.abc import Callable, Sequence

from sqlalchemy import Connection

from saltag.labels import clean_label
from saltag.pipelines.base import Pipeline
from saltag.schemas import LabelInfo, LabelList
from saltag.service.parts import Parts
from saltag.service.recipes import pipeline_of
from saltag.storage import batches, collections, examples, labels
from saltag.storage.collections import Collection


class Labels:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self.on_rename: list[Callable[[Connection, Collection, str, str], None]] = []

    def names(self, name: str) -> Sequence[str]:
        """Unlike `list`, it counts no examples."""
        with self._parts.reading(name) as (connection, collection):
            return labels.names(connection, collection)

    def list(self, name: str) -> LabelList:
        with self._parts.reading(name) as (connection, collection):
            counted = labels.with_counts(connection, collection)
        return LabelList(items=[_info(*pair) for pair in counted])

    async def declare(self, name: str, label: str, description: str | None) -> LabelInfo:
        label = self._clean(label)
        # Fetched first: a label whose words cannot be read would hold up every answer.
        pipeline = await asyncio.to_thread(self._pipeline, name)
        if pipeline.words:
            await self._parts.models.ensure(pipeline.words.models)
        return await asyncio.to_thread(self._declare, name, label, description)

    def rename(self, name: str, label: str, new_name: str) -> LabelInfo:
        """If the new name is another label's, the two merge under that one."""
        label, new_name = self._clean(label), self._clean(new_name)
        with self._parts.writing(name) as (connection, collection):
            old = labels.get(connection, collection, label)
            affected = labels.example_ids(connection, old)
            other = labels.find(connection, collection, new_name)
            if other is None or other.pk == old.pk:
                labels.rename(connection, old, new_name)
            else:
                labels.merge(connection, old, other)
                if old.declared and not other.declared:
                    labels.declare(connection, other, old.description)
            renamed = _read_info(connection, collection, new_name)
            batches.rename_remembered(connection, collection, old.name, renamed.name)
            for listener in self.on_rename:
                listener(connection, collection, old.name, renamed.name)
            collections.log_change(connection, collection, affected, declared_labels=True)
        return renamed

    def remove(self, name: str, label: str) -> None:
        """No picture is deleted: one that is left with no label waits for review."""
        label = self._clean(label)
        with self._parts.writing(name) as (connection, collection):
            old = labels.get(connection, collection, label)
            affected = labels.example_ids(connection, old)
            examples.set_state(connection, labels.examples_with_only(connection, old), "review")
            labels.remove(connection, old)
            batches.rename_remembered(connection, collection, old.name, None)
            collections.log_change(connection, collection, affected, declared_labels=True)

    def _clean(self, label: str) -> str:
        return clean_label(label, self._parts.settings.max_label_length)

    def _pipeline(self, name: str) -> Pipeline:
        with self._parts.reading(name) as (_, collection):
            return pipeline_of(collection)

    def _declare(self, name: str, label: str, description: str | None) -> LabelInfo:
        with self._parts.writing(name) as (connection, collection):
            declared = labels.find_or_create(connection, collection, label)
            labels.declare(connection, declared, (description or "").strip() or None)
            collections.log_change(connection, collection, declared_labels=True)
            return _read_info(connection, collection, label)


def _read_info(connection: Connection, collection: Collection, name: str) -> LabelInfo:
    label = labels.get(connection, collection, name)
    return _info(*labels.with_counts(connection, collection, only=label)[0])


def _info(label: labels.Label, count: int) -> LabelInfo:
    return LabelInfo(
        name=label.name, examples=count, declared=label.declared, description=label.description
    )
