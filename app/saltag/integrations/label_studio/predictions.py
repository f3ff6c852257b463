"""Pre-labelling tasks."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import structlog

from saltag.errors import CollectionNotFound, Problem
from saltag.integrations.label_studio.controls import Control, read_controls
from saltag.integrations.label_studio.messages import PredictionRequest, Task
from saltag.integrations.label_studio.studio import Studio
from saltag.schemas import AnnotateOptions, Annotation
from saltag.service.service import Service
from saltag.service.tasks import for_each
from saltag.service.workers.pool import Ticket

log = structlog.get_logger()

Json = dict[str, Any]

_EMPTY_VERSION = "saltag-empty"
# Label Studio never asks twice for one version, and a task that got no answer deserves it.
_NO_ANSWER_VERSION = "saltag-no-answer"
# After 100 seconds Label Studio gives up, and then keeps nothing of the batch.
_DEADLINE_SECONDS = 85


class Predictions:
    def __init__(self, service: Service, studio: Studio) -> None:
        self._service = service
        self._studio = studio

    async def model_version(self, name: str) -> str:
        """It changes whenever the examples do, also if the collection is made anew."""
        try:
            collection = await asyncio.to_thread(self._service.collections.get, name)
        except CollectionNotFound:
            return _EMPTY_VERSION
        return f"{name}-{collection.created_at:%Y%m%d%H%M%S}-r{collection.revision}"

    async def predict(self, name: str, asked: PredictionRequest, ticket: Ticket) -> list[Json]:
        """One for each task, in order."""
        controls = await asyncio.to_thread(read_controls, asked.label_config)
        version = await self.model_version(name)
        if version == _EMPTY_VERSION:
            return [_prediction(version, [])] * len(asked.tasks)
        predictions = [_prediction(_NO_ANSWER_VERSION, [])] * len(asked.tasks)

        async def predict_task(position: int) -> None:
            task = asked.tasks[position]
            try:
                items = await self._items(name, task, controls, ticket)
            except Problem as problem:
                log.warning("task not predicted", collection=name, task=task.id, why=problem.detail)
            except Exception:
                log.exception("task not predicted", collection=name, task=task.id)
            else:
                predictions[position] = _prediction(version, items)

        with suppress(TimeoutError):
            async with asyncio.timeout(_DEADLINE_SECONDS):
                at_once = 2 * self._service.pool.size
                await for_each(range(len(asked.tasks)), predict_task, at_once=at_once)
        return predictions

    async def _items(
        self, name: str, task: Task, controls: Sequence[Control], ticket: Ticket
    ) -> list[Json]:
        options = AnnotateOptions(objects=any(c.kind == "rectanglelabels" for c in controls))
        answers: dict[str, Annotation] = {}
        items: list[Json] = []
        for control in controls:
            if (address := control.address_in(task)) is None:
                continue
            if address not in answers:
                data = await self._studio.picture(task.id, address)
                answers[address] = await self._service.answers.annotate(
                    name, data, options, ticket, may_keep=False
                )
            items += (_choices if control.kind == "choices" else _rectangles)(
                control, answers[address]
            )
        return items


def _prediction(version: str, items: list[Json]) -> Json:
    """As sure as its least sure part, so that sorting by score puts the doubtful tasks first."""
    score = min((item["score"] for item in items), default=0.0)
    return {"model_version": version, "score": score, "result": items}


def _choices(control: Control, answer: Annotation) -> Iterator[Json]:
    offered = [
        (option, tag.confidence) for tag in answer.tags if (option := control.option_for(tag.label))
    ]
    if chosen := offered if control.takes_several else offered[:1]:
        options = list(dict.fromkeys(option for option, _ in chosen))
        yield _item(control, {"choices": options}, score=chosen[-1][1])


def _rectangles(control: Control, answer: Annotation) -> Iterator[Json]:
    width, height = answer.image.width, answer.image.height
    for found in answer.objects:
        if option := control.option_for(found.label):
            value = {
                "x": 100 * found.box.x / width,
                "y": 100 * found.box.y / height,
                "width": 100 * found.box.width / width,
                "height": 100 * found.box.height / height,
                "rotation": 0,
                "rectanglelabels": [option],
            }
            size = {"original_width": width, "original_height": height}
            yield _item(control, value, score=found.confidence) | size


def _item(control: Control, value: Json, score: float | None) -> Json:
    return {
        "from_name": control.name,
        "to_name": control.image_name,
        "type": control.kind,
        "value": value,
        "score": score,
    }
