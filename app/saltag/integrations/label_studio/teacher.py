"""Making a collection say what a project's annotations say."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence, Set
from contextlib import suppress

import structlog

from saltag.errors import CollectionNotFound, InvalidLabel, Problem
from saltag.integrations.label_studio import claims, crops
from saltag.integrations.label_studio.claims import Claim, Source
from saltag.integrations.label_studio.controls import Control
from saltag.integrations.label_studio.lessons import Lesson, read_lesson
from saltag.integrations.label_studio.messages import Project
from saltag.integrations.label_studio.studio import Studio
from saltag.schemas import Relabelling
from saltag.service.service import Service
from saltag.service.tasks import for_each
from saltag.service.workers.pool import Ticket
from saltag.service.writes.assignment import LabelAssignment, NewExample
from saltag.storage import examples

log = structlog.get_logger()


class Teacher:
    def __init__(self, service: Service, studio: Studio, name: str, ticket: Ticket) -> None:
        self._service = service
        self._studio = studio
        self._name = name
        self._ticket = ticket
        self._max_label_length = service.settings.max_label_length

    async def teach(self, lessons: Iterable[Lesson]) -> None:
        await for_each(lessons, self._teach_one, at_once=self._service.pool.size)

    async def withdraw(self, refs: Set[str]) -> None:
        """Take back what the tasks or annotations with these refs taught."""
        await asyncio.to_thread(self._amend, refs, {})

    async def catch_up(self, project: Project, controls: Sequence[Control]) -> None:
        """Read all the project's annotations, and fetch the pictures of those that changed."""
        taught = await asyncio.to_thread(self._taught_by, project)
        lessons, totals = [], []
        async for page in self._studio.task_pages(project.id):
            totals.append(page.total)
            lessons += [
                read_lesson(project, controls, task, annotation)
                for task in page.tasks
                for annotation in task.annotations
            ]
        # A task that is deleted meanwhile shifts the pages, so that another seems to be gone.
        if totals == sorted(totals):
            present = {lesson.source.annotation for lesson in lessons}
            gone = {source.annotation for source in taught} - present
            await self.withdraw({claims.annotation_ref(project.uid, number) for number in gone})
        else:
            log.warning("tasks were deleted meanwhile; train again", collection=self._name)
        await self.teach(lesson for lesson in lessons if lesson.source not in taught)
        log.info("in step with Label Studio", collection=self._name, annotations=len(lessons))

    def _taught_by(self, project: Project) -> set[Source]:
        refs = []
        with suppress(CollectionNotFound), self._service.transactions.read(self._name) as opened:
            refs = examples.refs_starting(*opened, claims.REF_PREFIX)
        return {source for source, _ in claims.claims_in(refs) if source.project == project.uid}

    async def _teach_one(self, lesson: Lesson) -> None:
        while True:
            replaced, made = await self._store_pictures(lesson)
            # Another annotation of the same picture may have taken it away in between.
            if made.keys() <= await asyncio.to_thread(self._amend, replaced, made):
                return

    async def _store_pictures(self, lesson: Lesson) -> tuple[set[str], dict[str, set[Claim]]]:
        """Returns the refs that the lesson replaces, and its claims by example id: all or none."""
        source = lesson.source
        replaced = {claims.annotation_ref(source.project, source.annotation)}
        labels_by_id: dict[str, Sequence[str]] = defaultdict(list)
        try:
            async for data, labels in self._pictures(lesson):
                # As one that waits, since that contradicts no example that is there already.
                new = await asyncio.to_thread(
                    NewExample.of, data, claims.WAITING, batch=claims.BATCH
                )
                added = await self._service.adding.add(self._name, new, self._ticket)
                said = Relabelling(labels=[*labels_by_id[added.id], *labels])
                labels_by_id[added.id] = LabelAssignment.checked(
                    said, self._max_label_length
                ).labels
        except Exception as error:
            log.warning(
                "annotation not learned",
                collection=self._name,
                task=source.task,
                why=str(error),
                exc_info=not isinstance(error, Problem),
            )
            # Any fault but the annotation's own may pass, and ours may be the picture's last copy.
            withdrawn = replaced if isinstance(error, InvalidLabel) else set()
            return withdrawn, {key: set() for key in labels_by_id}
        made = {key: {Claim(source, name) for name in names} for key, names in labels_by_id.items()}
        return replaced, made

    async def _pictures(self, lesson: Lesson) -> AsyncIterator[tuple[bytes, Sequence[str]]]:
        for address, parts in lesson.labels.items():
            data = await self._studio.picture(lesson.source.task, address)
            if None in parts:
                yield data, parts[None]
            if rectangles := [part for part in parts if part]:
                cut = await self._service.pool.run(self._ticket, crops.cut_out, data, rectangles)
                for rectangle, crop in zip(rectangles, cut, strict=True):
                    if crop:
                        yield crop, parts[rectangle]

    def _amend(self, withdrawn: Set[str], made: Mapping[str, Set[Claim]]) -> set[str]:
        """Returns the ids of the examples that it met."""
        with suppress(CollectionNotFound), self._service.transactions.write(self._name) as work:
            found = examples.find_by_refs(work.connection, work.collection, list(withdrawn))
            found += examples.find_many(work.connection, work.collection, list(made))
            met = {example.id: example for example in found}
            for example in met.values():
                claims.amend(work, example, withdrawn, made.get(example.id, set()))
            return set(met)
        return set()
