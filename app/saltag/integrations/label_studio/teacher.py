"""Running one job, which makes a collection say what a project's annotations say."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence, Set

import httpx
import structlog

from saltag.errors import CollectionNotFound, FetchFailed, InvalidLabel, Problem
from saltag.integrations.fetching import HostDeclined
from saltag.integrations.label_studio import claims, crops
from saltag.integrations.label_studio.backlog import Interrupted, RunningJob
from saltag.integrations.label_studio.claims import Claim, Source
from saltag.integrations.label_studio.controls import LabellingConfig
from saltag.integrations.label_studio.jobs import Job, Sync, Teach, Withdraw
from saltag.integrations.label_studio.lessons import Lesson, read_lesson
from saltag.integrations.label_studio.messages import AnnotatedTask, Project
from saltag.integrations.label_studio.pictures import fetch_picture
from saltag.integrations.label_studio.studio import PAGE_SIZE, Studio
from saltag.labels import clean_labels
from saltag.service.service import Service
from saltag.service.tasks import for_each
from saltag.service.workers.pool import Ticket
from saltag.service.writes.assignment import LabelAssignment, NewExample
from saltag.storage import examples

log = structlog.get_logger()


class Teacher:
    def __init__(self, service: Service, studio: Studio, running: RunningJob) -> None:
        self._service = service
        self._studio = studio
        self._running = running
        self._binding = running.lease.binding
        self._ticket = Ticket(running.key_id or "admin", patient=True)

    async def run(self) -> None:
        job = self._running.job
        try:
            match job:
                case Teach():
                    await self._teach(job.lessons)
                case Withdraw(project_uid=uid):
                    refs = {claims.task_ref(uid, task) for task in job.tasks}
                    refs |= {claims.annotation_ref(uid, number) for number in job.annotations}
                    await asyncio.to_thread(self._amend, refs, {})
                case Sync(project=None):
                    await self._withdraw(await asyncio.to_thread(self._taught))
                case Sync(project=Project() as project):
                    await self._sync(project)
        except Exception as error:
            # The lessons' own failures are recorded one by one, so this is the database's.
            if isinstance(job, Teach):
                raise
            await self._record_failure(job, error, "The project")

    async def _sync(self, project: Project) -> None:
        """Fetches only the pictures of annotations that changed."""
        config = await asyncio.to_thread(LabellingConfig, project.label_config)
        taught = {s for s in await asyncio.to_thread(self._taught) if s.project == project.uid}
        present: set[int] = set()

        def changed_in(tasks: Sequence[AnnotatedTask]) -> list[Lesson]:
            lessons = [read_lesson(project, config, t, a) for t in tasks for a in t.annotations]
            present.update(lesson.source.annotation for lesson in lessons)
            return [lesson for lesson in lessons if lesson.source not in taught]

        async def read(only: Sequence[int] | None) -> None:
            async for tasks in self._studio.tasks(project.id, only):
                await self._teach(await asyncio.to_thread(changed_in, tasks))

        await read(None)
        # A task can slip between two pages while others come and go, so ask for the missing again.
        missing = sorted({source.task for source in taught if source.annotation not in present})
        for start in range(0, len(missing), PAGE_SIZE):
            await read(missing[start : start + PAGE_SIZE])
        await self._withdraw(source for source in taught if source.annotation not in present)
        log.info("in step with Label Studio", annotations=len(present))

    def _taught(self) -> set[Source]:
        """By the bound project, and by any with its id in an earlier installation."""
        with self._service.transactions.read(self._binding.collection_id) as opened:
            refs = examples.refs_starting(*opened, claims.REF_PREFIX)
        sources = {claim.source for claim in claims.claims_in(refs)}
        return {s for s in sources if s.project.partition(".")[0] == str(self._binding.project)}

    async def _withdraw(self, sources: Iterable[Source]) -> None:
        refs = {claims.annotation_ref(source.project, source.annotation) for source in sources}
        await asyncio.to_thread(self._amend, refs, {})

    async def _teach(self, lessons: Iterable[Lesson]) -> None:
        await for_each(lessons, self._teach_one, at_once=self._service.pool.size)

    async def _teach_one(self, lesson: Lesson) -> None:
        """It replaces all that its annotation taught before, or else nothing."""
        source = lesson.source
        replaced = {claims.annotation_ref(source.project, source.annotation)}
        made: dict[str, set[Claim]] = defaultdict(set)
        try:
            while True:
                async for example_id, labels in self._store_pictures(lesson):
                    made[example_id] |= {Claim(source, label) for label in labels}
                # Another annotation of the same picture may have taken it away in between.
                if made.keys() <= await asyncio.to_thread(self._amend, replaced, made):
                    return
                made.clear()
        except Exception as error:
            # What it taught before stays, unless the fault is the annotation's own.
            withdrawn = replaced if isinstance(error, InvalidLabel) else set()
            await asyncio.to_thread(self._amend, withdrawn, {key: set() for key in made})
            await self._record_failure(Teach(lessons=[lesson]), error, f"Task {source.task}")

    async def _store_pictures(self, lesson: Lesson) -> AsyncIterator[tuple[str, Sequence[str]]]:
        """Yields each example's id with its labels."""
        async for data, names in self._pictures(lesson):
            labels = clean_labels(names, self._service.settings.max_label_length)
            assignment = LabelAssignment("labelled", labels)
            # As one that waits, since that contradicts no example that is there already.
            new = await asyncio.to_thread(NewExample.of, data, claims.WAITING, batch=claims.BATCH)
            added = await self._service.adding.add(self._binding.collection_id, new, self._ticket)
            yield added.id, assignment.labels

    async def _pictures(self, lesson: Lesson) -> AsyncIterator[tuple[bytes, Sequence[str]]]:
        project, task = self._binding.project, lesson.source.task
        for address, marks in lesson.pictures.items():
            data = await fetch_picture(self._studio, project, task, address)
            if marks.choices:
                yield data, marks.choices
            if rectangles := marks.rectangles:
                cut = await self._service.pool.run(self._ticket, crops.cut_out, data, rectangles)
                for rectangle, crop in zip(rectangles, cut, strict=True):
                    if crop:
                        yield crop, rectangle.rectanglelabels

    def _amend(self, withdrawn: Set[str], made: Mapping[str, Set[Claim]]) -> set[str]:
        """Returns the ids of the examples that it met."""
        with self._service.transactions.write(self._binding.collection_id) as work:
            if not (may_write := self._running.may_write(work.connection)):
                # This only removes the pictures that were just stored for it.
                withdrawn, made = set(), {key: set() for key in made}
            found = examples.find_by_refs(work.connection, work.collection, list(withdrawn))
            found += examples.find_many(work.connection, work.collection, list(made))
            met = {example.id: example for example in found}
            for example in met.values():
                claims.amend(work, example, withdrawn, made.get(example.id, set()))
        if not may_write:
            raise Interrupted
        return set(met)

    async def _record_failure(self, part: Job, error: Exception, subject: str) -> None:
        if isinstance(error, Interrupted | CollectionNotFound):
            raise error
        is_expected = isinstance(error, Problem)
        why = f"{subject} was not learned. {error if is_expected else 'See the log.'}"
        retried = await asyncio.to_thread(self._running.fail, part, why, retry=_may_pass(error))
        log.warning("not learned", why=why, retried=retried, exc_info=not is_expected)


def _may_pass(error: Exception) -> bool:
    if isinstance(error, HostDeclined):
        busy = (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS)
        return httpx.codes.is_server_error(error.host_status) or error.host_status in busy
    is_refusal = isinstance(error, Problem) and httpx.codes.is_client_error(error.status)
    return isinstance(error, FetchFailed) or not is_refusal
