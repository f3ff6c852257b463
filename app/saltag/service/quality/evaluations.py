"""The quality report, from the stored examples or from a test set."""

import asyncio
from contextlib import ExitStack
from typing import IO

from saltag.datasets.importing import open_source
from saltag.schemas import Evaluation, EvaluationOptions
from saltag.service.indexes.live import LiveIndex
from saltag.service.parts import Parts
from saltag.service.quality.examination import Examination
from saltag.service.quality.findings import try_examples
from saltag.service.quality.report import write_report
from saltag.service.quality.results import Results
from saltag.service.workers.pool import Ticket
from saltag.storage import labels
from saltag.storage.collections import Collection


class Evaluations:
    def __init__(self, parts: Parts, holding_out: asyncio.Lock) -> None:
        self._parts = parts
        self._holding_out = holding_out
        self._results = Results[Evaluation](parts.indexes)

    async def of_examples(self, name: str) -> Evaluation:
        async with self._results.open(name) as (collection, index, slot):
            if slot.result is None or slot.result.revision < collection.revision:
                await index.refit()
                async with self._holding_out:
                    slot.result = await asyncio.to_thread(self._hold_out, collection, index)
            return slot.result

    async def of_test_set(
        self, name: str, archive: IO[bytes], options: EvaluationOptions, ticket: Ticket
    ) -> Evaluation:
        collection, index = await self._parts.indexes.open(name)
        with ExitStack() as stack:
            source = open_source(archive, options, self._parts.settings)
            dataset = await asyncio.to_thread(stack.enter_context, source)
            await index.refit()
            sizes = await asyncio.to_thread(self._label_sizes, collection)
            examination = Examination(self._parts, index, sizes, collection.strictness)
            findings = await examination.run(dataset, ticket)
        return await asyncio.to_thread(write_report, collection, sizes, findings)

    def _hold_out(self, collection: Collection, index: LiveIndex) -> Evaluation:
        sizes = self._label_sizes(collection)
        with self._parts.metrics.timing("evaluate"):
            findings = try_examples(index.classifier, sizes, collection.strictness)
            return write_report(collection, sizes, findings)

    def _label_sizes(self, collection: Collection) -> dict[str, int]:
        with self._parts.database.read() as connection:
            return {label.name: size for label, size in labels.with_counts(connection, collection)}
