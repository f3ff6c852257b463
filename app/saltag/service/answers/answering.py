"""Classifying and annotating."""

import asyncio
from dataclasses import dataclass
from functools import partial
from typing import Any

from saltag.learning.prediction import Prediction
from saltag.schemas import (
    AnnotateOptions,
    Annotation,
    Classification,
    ClassifyOptions,
    FoundObject,
    Neighbor,
)
from saltag.service.answers.review_keeper import ReviewKeeper
from saltag.service.answers.scores import DIGITS, scored_labels, tags_that_apply
from saltag.service.indexes.cache import Indexes
from saltag.service.indexes.classifier import LiveClassifier
from saltag.service.metrics import Metrics
from saltag.service.workers import jobs
from saltag.service.workers.extractor import Extractor
from saltag.service.workers.pool import Ticket
from saltag.service.writes.transactions import Transactions
from saltag.storage import examples
from saltag.storage.collections import Collection
from saltag.storage.database import Database

_MAX_TAGS = 100


@dataclass(frozen=True)
class _Question:
    """A described picture, and the index that is to answer it."""

    collection: Collection
    index: LiveClassifier
    data: bytes
    picture: jobs.Description
    outlines: list[jobs.Outline]
    strictness: float
    may_keep: bool


class Answers:
    """With `may_keep` false, a picture is not stored even if its collection collects for review."""

    def __init__(
        self,
        database: Database,
        transactions: Transactions,
        indexes: Indexes,
        extractor: Extractor,
        metrics: Metrics,
    ) -> None:
        self._database = database
        self._indexes = indexes
        self._extractor = extractor
        self._metrics = metrics
        self._keeper = ReviewKeeper(transactions)

    async def classify(
        self,
        name: str,
        data: bytes,
        options: ClassifyOptions,
        ticket: Ticket,
        *,
        with_refs: bool,
    ) -> Classification:
        question = await self._prepare(name, data, ticket, options.strictness, may_keep=True)
        prediction, answer = await asyncio.to_thread(
            self._classification, question, options, with_refs
        )
        await self._offer_for_review(question, prediction)
        return answer

    async def annotate(
        self,
        name: str,
        data: bytes,
        options: AnnotateOptions,
        ticket: Ticket,
        *,
        may_keep: bool = True,
    ) -> Annotation:
        question = await self._prepare(
            name, data, ticket, options.strictness, may_keep=may_keep, objects=options.objects
        )
        prediction, answer = await asyncio.to_thread(self._annotation, question, options)
        await self._offer_for_review(question, prediction)
        return answer

    async def _prepare(
        self,
        name: str,
        data: bytes,
        ticket: Ticket,
        strictness: float | None,
        *,
        may_keep: bool,
        objects: bool = False,
    ) -> _Question:
        collection, index = await self._indexes.open(name)
        pipeline, extractor = index.pipeline, self._extractor
        may_keep = may_keep and collection.review_limit > 0
        if objects:
            picture, outlines = await extractor.analyse(
                pipeline, data, ticket, with_thumbnail=may_keep
            )
        else:
            picture = await extractor.describe(pipeline, data, ticket, with_thumbnail=may_keep)
            outlines = []
        strictness = collection.strictness if strictness is None else strictness
        return _Question(collection, index, data, picture, outlines, strictness, may_keep)

    async def _offer_for_review(self, question: _Question, prediction: Prediction) -> None:
        if question.may_keep:
            await self._keeper.offer(
                question.collection, question.data, question.picture, prediction
            )

    def _classification(
        self, question: _Question, options: ClassifyOptions, with_refs: bool
    ) -> tuple[Prediction, Classification]:
        prediction = self._judge(question, neighbors=options.neighbors, top=options.candidates)
        return prediction, Classification(
            **_best(prediction),
            **_summary(question, prediction),
            candidates=scored_labels(prediction.candidates),
            neighbors=self._evidence(prediction, question.collection, with_refs),
        )

    def _annotation(
        self, question: _Question, options: AnnotateOptions
    ) -> tuple[Prediction, Annotation]:
        prediction = self._judge(question, neighbors=0, top=options.top or _MAX_TAGS)
        return prediction, Annotation(
            **_summary(question, prediction),
            tags=scored_labels(prediction.tags if options.top else tags_that_apply(prediction)),
            objects=_label_objects(question),
        )

    def _judge(self, question: _Question, *, neighbors: int, top: int) -> Prediction:
        with self._metrics.timing("vote"):
            prediction = question.index.classifier.answer(
                question.picture.vector,
                neighbors=neighbors,
                strictness=question.strictness,
                top=top,
            )
        self._metrics.answers.labels(prediction.unknown_reason or "known").inc()
        return prediction

    def _evidence(
        self, prediction: Prediction, collection: Collection, with_refs: bool
    ) -> list[Neighbor]:
        refs = {}
        if with_refs and (ids := [neighbor.id for neighbor in prediction.neighbors]):
            with self._database.read() as connection:
                refs = examples.refs_by_id(connection, collection, ids)
        return [
            Neighbor(
                id=neighbor.id,
                labels=list(neighbor.labels),
                refs=refs.get(neighbor.id, []),
                distance=round(neighbor.distance, DIGITS),
            )
            for neighbor in prediction.neighbors
        ]


def _summary(question: _Question, prediction: Prediction) -> dict[str, Any]:
    return {
        "unknown": prediction.unknown_reason is not None,
        "unknown_reason": prediction.unknown_reason,
        "familiarity": round(prediction.familiarity, DIGITS),
        "image": question.picture.size,
        "revision": question.collection.revision,
    }


def _best(prediction: Prediction) -> dict[str, Any]:
    if prediction.unknown_reason:
        return {"label": None, "confidence": None}
    return scored_labels(prediction.candidates)[0].model_dump()


def _label_objects(question: _Question) -> list[FoundObject]:
    answer = partial(question.index.classifier.answer, neighbors=0, strictness=question.strictness)
    return [
        FoundObject(**_best(answer(outline.vector)), box=outline.box, polygon=outline.polygon)
        for outline in question.outlines
    ]
