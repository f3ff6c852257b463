"""The import loop. The SDK sends folders through it too, as small zips."""

import asyncio
import itertools
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO

from saltag.datasets.importing import (
    EntryReader,
    open_source,
    require_entries,
    settings_of,
    start_report,
    undeclared,
)
from saltag.datasets.model import CollectionHeader, Entry
from saltag.errors import Problem
from saltag.schemas import ImportOptions, ImportProgress, ImportReport
from saltag.service.collections.lifecycle import Collections
from saltag.service.examples.adding import Adding
from saltag.service.examples.labels import Labels
from saltag.service.tasks import for_each
from saltag.service.workers.pool import Ticket
from saltag.service.writes.assignment import LabelAssignment, NewExample
from saltag.settings import Settings


class Imports:
    def __init__(
        self,
        adding: Adding,
        collections: Collections,
        labels: Labels,
        settings: Settings,
        concurrency: int,
    ) -> None:
        self._settings = settings
        self._concurrency = concurrency
        self._adding = adding
        self._collections = collections
        self._labels = labels

    async def run(
        self,
        name: str,
        archive: IO[bytes],
        options: ImportOptions,
        ticket: Ticket,
        on_progress: Callable[[ImportProgress], None],
    ) -> ImportReport:
        reader, in_order, done = EntryReader(), asyncio.Lock(), itertools.count(1)

        async def learn_one(entry: Entry) -> None:
            try:
                async with in_order:
                    example_id, data = await asyncio.to_thread(reader.read, entry)
                assignment = LabelAssignment(entry.state, entry.labels)
                new = NewExample(
                    example_id,
                    data,
                    assignment,
                    entry.refs,
                    entry.refs,
                    report.batch,
                    options.replace,
                )
                report.count(entry.file, (await self._adding.add(name, new, ticket)).outcome)
            except Problem as problem:
                report.count(entry.file, problem)
            on_progress(ImportProgress(done=next(done), total=len(dataset.entries)))

        with ExitStack() as stack:
            source = open_source(archive, options, self._settings)
            dataset = await asyncio.to_thread(stack.enter_context, source)
            report = start_report(dataset, options)
            require_entries(dataset, report)
            if dataset.header and dataset.header.pipeline:
                await self._restore(name, dataset.header, report)
            await for_each(dataset.entries, learn_one, at_once=self._concurrency)
        if dataset.entries:
            report.require_something_learned()
        return report

    async def _restore(self, name: str, header: CollectionHeader, report: ImportReport) -> None:
        if await asyncio.to_thread(self._collections.exists, name):
            report.notes.append("The collection was there already, so it keeps its own settings.")
        else:
            await self._collections.create(name, settings_of(header))
        present = await asyncio.to_thread(self._labels.list, name)
        for label in undeclared(header, present.items):
            await self._labels.declare(name, label.name, label.description)
