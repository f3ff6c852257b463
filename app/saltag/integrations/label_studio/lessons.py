"""Reading what an annotation teaches."""

import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from datetime import UTC

from pydantic import BaseModel, ValidationError

from saltag.integrations.label_studio.controls import Control, LabellingConfig
from saltag.integrations.label_studio.messages import Annotation, Project, Task
from saltag.integrations.label_studio.rectangles import Rectangle
from saltag.integrations.label_studio.sources import Source


class Marks(BaseModel):
    """What one annotation says about one picture."""

    choices: list[str] = []
    rectangles: list[Rectangle] | None = None
    """None if the project draws none on it. An empty list says that it holds no object."""


class Lesson(BaseModel):
    """One that teaches nothing still replaces what its annotation taught before."""

    source: Source
    pictures: dict[str, Marks]
    """By address."""


class _Chosen(BaseModel):
    choices: list[str]


def read_lesson(
    project: Project, config: LabellingConfig, task: Task, annotation: Annotation
) -> Lesson:
    controls = {(c.name, c.item_index): c for c in config.controls_for(task)}
    pictures: dict[str, Marks] = defaultdict(Marks)
    if not annotation.was_cancelled:
        for control in controls.values():
            if control.kind == "rectanglelabels":
                pictures[control.address].rectangles = []
        for item in annotation.result:
            if answered := controls.get((item.from_name, item.item_index)):
                _add_answer(pictures, answered, item.value)
    saved_at = annotation.updated_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    source = Source(saved_at, project.uid, task.id, annotation.id, _digest(pictures))
    return Lesson(source=source, pictures=pictures)


def _add_answer(pictures: dict[str, Marks], control: Control, value: object) -> None:
    # Nested choices do not fit, nor does an answer to an earlier control of the same name.
    with suppress(ValidationError):
        if control.kind == "choices":
            if options := _Chosen.model_validate(value).choices:
                pictures[control.address].choices += map(control.label_for, options)
        elif (rectangles := pictures[control.address].rectangles) is not None:
            rectangles.append(Rectangle.model_validate(value))


def _digest(pictures: dict[str, Marks]) -> str:
    """Stored refs hold it: computed in another way, every annotation would seem to have changed."""
    groups = [marks.choices for marks in pictures.values()]
    groups += [r.rectanglelabels for marks in pictures.values() for r in marks.rectangles or []]
    return hashlib.sha256(
        json.dumps(sorted(map(sorted, filter(None, groups)))).encode()
    ).hexdigest()[:8]
