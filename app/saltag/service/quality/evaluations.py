"""The quality report, from the stored examples or from a test set."""

import asyncio
from typing import IO

from saltag.schemas import Evaluation, EvaluationOptions
from saltag.service.indexes.cache import Indexes
from saltag.service.indexes.classifier import LiveClassifier
from saltag.service.metrics import Metrics
from saltag.service.quality.cache import ResultCache
from saltag.service.quality.estimate import estimate
from saltag.service.quality.report import write_report
from saltag.service.quality.testset import TestSetRun
from saltag.service.transfer.sources import Sources
from saltag.service.workers.extractor import Extractor
from saltag.service.workers.pool import Ticket
from saltag.storage import labels
from saltag.storage.collections import Collection
from saltag.storage.database import Database


class Evaluations:
    def __init__(
        self,
        database: Database,
        indexes: Indexes,
        extractor: Extractor,
        metrics: Metrics,
        sources: Sources,
        validating: asyncio.Lock,
    ) -> None:
        self._database = database
        self._indexes = indexes
        self._extractor = extractor
        self._metrics = metrics
        self._sources = sources
        self._validating = validating
        self._cache = ResultCache[Evaluation](indexes)

    async def of_examples(self, name: str) -> Evaluation:
        async with self._cache.open(name) as (collection, index, slot):
            if slot.result is None or slot.result.revision < collection.revision:
                await index.refit()
                async with self._validating:
                    slot.result = await asyncio.to_thread(self._estimate, collection, index)
            return slot.result

    async def of_test_set(
        self, name: str, archive: IO[bytes], options: EvaluationOptions, ticket: Ticket
    ) -> Evaluation:
        collection, index = await self._indexes.open(name)
        async with self._sources.open(archive, options, ticket) as dataset:
            await index.refit()
            sizes = await asyncio.to_thread(self._label_sizes, collection)
            test = TestSetRun(self._extractor, index, sizes, collection.strictness)
            results = await test.run(dataset, self._sources, ticket)
        return await asyncio.to_thread(write_report, collection, sizes, results)

    def _estimate(self, collection: Collection, index: LiveClassifier) -> Evaluation:
        sizes = self._label_sizes(collection)
        with self._metrics.timing("evaluate"):
            results = estimate(index.classifier, sizes, collection.strictness)
            return write_report(collection, sizes, results)

    def _label_sizes(self, collection: Collection) -> dict[str, int]:
        with self._database.read() as connection:
            return {label.name: size for label, size in labels.with_counts(connection, collection)}
