"""Keeps live pictures for review, in collections that ask for it."""

import asyncio

import structlog
from sqlalchemy import Connection

from saltag.errors import Problem
from saltag.learning.types import Verdict
from saltag.schemas.examples import example_id
from saltag.service.examples.adding import NewExample, insert_example
from saltag.service.parts import Parts
from saltag.service.recipes import pipeline_of
from saltag.service.workers.jobs import Description
from saltag.service.writes.assignment import LabelAssignment
from saltag.storage import collections, examples
from saltag.storage.collections import Collection

log = structlog.get_logger()

_SURE = 0.7
# An answer waits this long for its picture to be stored; behind a slow write it goes ahead.
_PATIENCE_SECONDS = 0.25
_MAX_UNDER_WAY = 4


class ReviewKeeper:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._under_way: set[asyncio.Task[None]] = set()

    async def offer(
        self, asked: Collection, data: bytes, picture: Description, verdict: Verdict
    ) -> None:
        if _is_worth_reviewing(verdict) and len(self._under_way) < _MAX_UNDER_WAY:
            storing = asyncio.create_task(asyncio.to_thread(self._keep, asked, data, picture))
            self._under_way.add(storing)
            storing.add_done_callback(self._under_way.discard)
            await asyncio.wait([storing], timeout=_PATIENCE_SECONDS)

    def _keep(self, asked: Collection, data: bytes, picture: Description) -> None:
        try:
            # A first look without the lock, since a busy collection's queue is mostly full.
            with self._parts.reading(asked.name) as (connection, collection):
                has_room = _has_room(connection, collection)
            if has_room:
                self._store(asked, data, picture)
        except Problem as problem:
            log.warning("a picture was not kept for review", code=problem.code)

    def _store(self, asked: Collection, data: bytes, picture: Description) -> None:
        new, new_id = NewExample(data, LabelAssignment("review", [])), example_id(data)
        with self._parts.writing(asked.name) as (connection, collection):
            is_same = (collection.id, collection.recipe) == (asked.id, asked.recipe)
            is_new = examples.find(connection, collection, new_id) is None
            if is_same and is_new and _has_room(connection, collection):
                insert_example(connection, collection, new, new_id, pipeline_of(asked), picture)
                collections.log_change(connection, collection)


def _has_room(connection: Connection, collection: Collection) -> bool:
    return examples.count_waiting(connection, collection) < collection.review_limit


def _is_worth_reviewing(verdict: Verdict) -> bool:
    if verdict.unknown_reason:
        return verdict.unknown_reason == "unfamiliar"
    # Where pictures have several tags, no one of them is sure to be "the" label.
    return max(verdict.candidates[0].confidence, verdict.tags[0].confidence) < _SURE
