"""Reading what an annotation teaches."""

import hashlib
import json
from collections import defaultdict
from contextlib import suppress
from datetime import UTC
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from saltag.integrations.label_studio.claims import Source
from saltag.integrations.label_studio.controls import LabellingConfig
from saltag.integrations.label_studio.messages import Annotation, Project, Task

_Number = Annotated[float, Field(ge=-1000, le=1000)]


class Rectangle(BaseModel):
    """In percent of the upright picture, and turned clockwise about its top left corner."""

    rectanglelabels: list[str]
    x: _Number
    y: _Number
    width: _Number
    height: _Number
    rotation: _Number = 0


class Marks(BaseModel):
    """What one annotation says about one picture."""

    choices: list[str] = []
    rectangles: list[Rectangle] = []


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
    for item in [] if annotation.was_cancelled else annotation.result:
        control = controls.get((item.from_name, item.item_index))
        # Nested choices do not fit, nor does an answer to an earlier control of the same name.
        with suppress(ValidationError):
            if control and control.kind == "choices":
                if options := _Chosen.model_validate(item.value).choices:
                    pictures[control.address].choices += map(control.label_for, options)
            elif control and (rectangle := Rectangle.model_validate(item.value)).rectanglelabels:
                pictures[control.address].rectangles.append(rectangle)
    saved_at = annotation.updated_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    source = Source(saved_at, project.uid, task.id, annotation.id, _digest(pictures))
    return Lesson(source=source, pictures=pictures)


def _digest(pictures: dict[str, Marks]) -> str:
    """Stored refs hold it: computed in another way, every annotation would seem to have changed."""
    groups = [marks.choices for marks in pictures.values() if marks.choices]
    groups += [r.rectanglelabels for marks in pictures.values() for r in marks.rectangles]
    return hashlib.sha256(json.dumps(sorted(map(sorted, groups))).encode()).hexdigest()[:8]
