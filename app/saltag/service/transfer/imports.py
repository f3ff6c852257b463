"""Learning every picture in a zip."""

import asyncio
from collections.abc import Callable
from contextlib import ExitStack
from typing import IO

from saltag.datasets.importing import (
    Copies,
    checked_refs,
    open_source,
    require_entries,
    settings_of,
    start_report,
    undeclared,
)
from saltag.datasets.model import CollectionHeader, Dataset, Entry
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
        with ExitStack() as stack:
            source = open_source(archive, options, self._settings)
            dataset = await asyncio.to_thread(stack.enter_context, source)
            report = start_report(dataset, options)
            require_entries(dataset, report)
            if dataset.header:
                await self._restore(name, dataset.header, report)
            await self._learn(name, dataset, options, ticket, report, on_progress)
        if dataset.entries:
            report.require_something_learned()
        return report

    async def _restore(self, name: str, header: CollectionHeader, report: ImportReport) -> None:
        if await asyncio.to_thread(self._collections.exists, name):
            report.note_settings_kept()
        else:
            await self._collections.create(name, settings_of(header))
        present = await asyncio.to_thread(self._labels.list, name)
        for label in undeclared(header, present.items):
            await self._labels.declare(name, label.name, label.description)

    async def _learn(
        self,
        name: str,
        dataset: Dataset,
        options: ImportOptions,
        ticket: Ticket,
        report: ImportReport,
        on_progress: Callable[[ImportProgress], None],
    ) -> None:
        done, total = 0, len(dataset.entries)
        copies, in_order = Copies(), asyncio.Lock()

        def read(entry: Entry) -> bytes:
            data = entry.read()
            copies.identify(entry, data)
            return data

        async def learn_one(entry: Entry) -> None:
            nonlocal done
            try:
                async with in_order:
                    data = await asyncio.to_thread(read, entry)
                assignment = LabelAssignment(entry.state, entry.labels)
                new = NewExample(
                    data, assignment, checked_refs(entry), report.batch, options.replace
                )
                report.count(entry.file, (await self._adding.add(name, new, ticket)).outcome)
            except Problem as problem:
                report.count(entry.file, problem)
            done += 1
            on_progress(ImportProgress(done=done, total=total))

        await for_each(dataset.entries, learn_one, at_once=self._concurrency)
