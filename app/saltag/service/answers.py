"""Classifying, annotating and drawing saliency."""

import asyncio
from collections.abc import Iterable, Sequence
from typing import Any

from saltag.learning.memory import Memory
from saltag.learning.types import Scored, Verdict
from saltag.schemas import (
    AnnotateOptions,
    Annotation,
    Classification,
    ClassifyOptions,
    FoundObject,
    Neighbor,
    SaliencyOptions,
    ScoredLabel,
)
from saltag.service.parts import Parts
from saltag.service.workers import jobs
from saltag.service.workers.pool import Ticket
from saltag.storage import examples
from saltag.storage.collections import Collection
from saltag.vision.saliency.registry import METHODS

_CANDIDATES = 10
_MAX_TAGS = 100
_TAG_CUTOFF = 0.5
_DIGITS = 4


class Answers:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def classify(
        self, name: str, data: bytes, options: ClassifyOptions, ticket: Ticket
    ) -> Classification:
        parts = self._parts
        collection, index = await parts.indexes.open(name)
        await parts.models.ensure(index.pipeline.models)
        picture = await parts.pool.run(ticket, jobs.describe, index.pipeline.name, data)
        strictness = collection.strictness if options.strictness is None else options.strictness

        def judge() -> Classification:
            with parts.metrics.timing("vote"):
                verdict = index.memory.answer(
                    picture.vector,
                    neighbors=options.neighbors,
                    strictness=strictness,
                    top=_CANDIDATES,
                )
            return Classification(
                **_best(verdict),
                **self._summary(verdict, picture, collection),
                candidates=_scored(verdict.candidates),
                neighbors=self._evidence(verdict, collection),
            )

        return await asyncio.to_thread(judge)

    async def annotate(
        self, name: str, data: bytes, options: AnnotateOptions, ticket: Ticket
    ) -> Annotation:
        parts = self._parts
        collection, index = await parts.indexes.open(name)
        pipeline = index.pipeline
        await parts.models.ensure((*pipeline.models, *pipeline.object_models))
        picture, outlines = await parts.pool.run(ticket, jobs.analyse, pipeline.name, data)
        strictness = collection.strictness if options.strictness is None else options.strictness

        def judge() -> Annotation:
            with parts.metrics.timing("vote"):
                verdict = index.memory.answer(
                    picture.vector, neighbors=0, strictness=strictness, top=options.top or _MAX_TAGS
                )
                objects = _label_objects(index.memory, outlines, strictness)
            return Annotation(
                **self._summary(verdict, picture, collection),
                tags=_scored(verdict.tags if options.top else _tags_that_apply(verdict)),
                objects=objects,
            )

        return await asyncio.to_thread(judge)

    async def draw_saliency(self, data: bytes, options: SaliencyOptions, ticket: Ticket) -> bytes:
        await self._parts.models.ensure(METHODS[options.method].models)
        return await self._parts.pool.run(
            ticket, jobs.draw_saliency, options.method, options.output, data
        )

    def _summary(
        self, verdict: Verdict, picture: jobs.Description, collection: Collection
    ) -> dict[str, Any]:
        self._parts.metrics.answers.labels(verdict.unknown_reason or "known").inc()
        return {
            "unknown": verdict.unknown_reason is not None,
            "unknown_reason": verdict.unknown_reason,
            "familiarity": round(verdict.familiarity, _DIGITS),
            "image": picture.size,
            "revision": collection.revision,
        }

    def _evidence(self, verdict: Verdict, collection: Collection) -> list[Neighbor]:
        if not verdict.neighbors:
            return []
        with self._parts.database.read() as connection:
            refs = examples.refs_by_id(connection, collection, [n.id for n in verdict.neighbors])
        return [
            Neighbor(
                id=neighbor.id,
                labels=list(neighbor.labels),
                refs=refs[neighbor.id],
                distance=round(neighbor.distance, _DIGITS),
            )
            for neighbor in verdict.neighbors
        ]


def _best(verdict: Verdict) -> dict[str, Any]:
    if verdict.unknown_reason:
        return {"label": None, "confidence": None}
    return _scored(verdict.candidates)[0].model_dump()


def _scored(scores: Iterable[Scored]) -> list[ScoredLabel]:
    return [
        ScoredLabel(label=score.label, confidence=round(score.confidence, _DIGITS))
        for score in scores
    ]


def _tags_that_apply(verdict: Verdict) -> list[Scored]:
    """A familiar picture always gets its best tag, with whatever confidence that has."""
    if verdict.unknown_reason:
        return []
    return [tag for tag in verdict.tags if tag.confidence >= _TAG_CUTOFF] or verdict.tags[:1]


def _label_objects(
    memory: Memory, outlines: Sequence[jobs.Outline], strictness: float
) -> list[FoundObject]:
    return [
        FoundObject(
            **_best(memory.answer(outline.vector, neighbors=0, strictness=strictness, top=1)),
            box=outline.box,
            polygon=outline.polygon,
        )
        for outline in outlines
    ]
