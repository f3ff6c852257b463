"""Label Studio waits one second for a webhook, so each is acknowledged first and learned later."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import structlog

from saltag.errors import InvalidParameter, Overloaded, Problem
from saltag.integrations.label_studio import claims
from saltag.integrations.label_studio.controls import read_controls
from saltag.integrations.label_studio.lessons import read_lesson
from saltag.integrations.label_studio.messages import Event, Project
from saltag.integrations.label_studio.studio import Studio
from saltag.integrations.label_studio.teacher import Teacher
from saltag.service.service import Service
from saltag.service.workers.pool import Ticket

log = structlog.get_logger()

MAX_WAITING_BYTES = 64 * 1024**2

_MIN_EVENT_BYTES = 4096
_SAVING = ("ANNOTATION_CREATED", "ANNOTATIONS_CREATED", "ANNOTATION_UPDATED")


@dataclass(frozen=True)
class Work:
    run: Callable[[], Awaitable[None]]
    size: int
    catches_up_with: Project | None = None


class Backlog:
    """Each collection's work is done in the order of its arrival, and holds up no other's."""

    def __init__(self, max_bytes: int = MAX_WAITING_BYTES) -> None:
        self._room = max_bytes
        self._waiting: dict[str, deque[Work]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def put(self, name: str, work: Work) -> None:
        waiting = self._waiting.get(name, deque())
        # Label Studio can be set to train after every annotation. Only the last need run.
        if project := work.catches_up_with:
            for earlier in [other for other in waiting if other.catches_up_with == project]:
                waiting.remove(earlier)
                self._room += earlier.size
        if work.size > self._room:
            raise Overloaded("Too many annotations wait to be learned. Start training later.")
        self._room -= work.size
        waiting.append(work)
        if name not in self._waiting:
            self._waiting[name] = waiting
            self._tasks[name] = asyncio.create_task(self._work_off(name))

    async def _work_off(self, name: str) -> None:
        structlog.contextvars.clear_contextvars()
        while self._waiting[name]:
            work = self._waiting[name].popleft()
            try:
                await work.run()
            except asyncio.CancelledError:
                log.warning("stopped with webhooks waiting; start training later", collection=name)
                raise
            except Problem as problem:
                log.warning("webhook not learned", collection=name, why=problem.detail)
            except Exception:
                log.exception("webhook not learned", collection=name)
            self._room += work.size
        del self._waiting[name], self._tasks[name]


class Webhooks:
    def __init__(self, service: Service, studio: Studio) -> None:
        self._service = service
        self._studio = studio
        self._backlog = Backlog()

    def accept(self, name: str, event: Event, size: int, ticket: Ticket) -> None:
        """`size` is that of the event's body, in bytes."""
        teacher = Teacher(self._service, self._studio, name, ticket)
        if run := self._plan(teacher, event):
            project = event.project if event.action == "START_TRAINING" else None
            self._backlog.put(name, Work(run, max(size, _MIN_EVENT_BYTES), project))

    def _plan(self, teacher: Teacher, event: Event) -> Callable[[], Awaitable[None]] | None:
        if event.action in _SAVING:
            project = _project_of(event)
            if len(event.task) != len(event.annotation):
                raise InvalidParameter("Each `annotation` must come with its `task`.")
            read = partial(read_lesson, project, read_controls(project.label_config))
            return partial(teacher.teach, map(read, event.task, event.annotation))
        if event.action == "ANNOTATIONS_DELETED":
            uid = _project_of(event).uid
            refs = {claims.annotation_ref(uid, deleted.id) for deleted in event.annotations}
            return partial(teacher.withdraw, refs)
        if event.action == "TASKS_DELETED":
            uid = _project_of(event).uid
            refs = {claims.task_ref(uid, deleted.id) for deleted in event.tasks}
            return partial(teacher.withdraw, refs)
        if event.action == "START_TRAINING":
            project = _project_of(event)
            self._studio.require_address()
            return partial(teacher.catch_up, project, read_controls(project.label_config))
        return None


def _project_of(event: Event) -> Project:
    if event.project is None:
        raise InvalidParameter("The webhook names no project. Turn on its 'Send payload' option.")
    return event.project
