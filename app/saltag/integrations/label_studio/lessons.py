"""Reading what an annotation teaches."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from saltag.integrations.label_studio.claims import Source
from saltag.integrations.label_studio.controls import Control
from saltag.integrations.label_studio.crops import Rectangle
from saltag.integrations.label_studio.messages import Annotation, Project, Task

_Number = Annotated[float, Field(ge=-1000, le=1000)]


@dataclass(frozen=True)
class Lesson:
    """One that teaches nothing still replaces what its annotation taught before."""

    source: Source
    labels: dict[str, dict[Rectangle | None, list[str]]]
    """By picture's address, then by rectangle; None stands for the whole picture."""


class _Chosen(BaseModel):
    choices: list[str]


class _Drawn(BaseModel):
    """In percent of the picture's sides, and in degrees."""

    rectanglelabels: list[str]
    x: _Number
    y: _Number
    width: _Number
    height: _Number
    rotation: _Number = 0


def read_lesson(
    project: Project, controls: Sequence[Control], task: Task, annotation: Annotation
) -> Lesson:
    by_name = {control.name: control for control in controls}
    labels: dict[str, dict[Rectangle | None, list[str]]] = defaultdict(dict)
    for item in [] if annotation.was_cancelled else annotation.result:
        if (control := by_name.get(item.from_name)) and (address := control.address_in(task)):
            rectangle, names = _read_value(control, item.value)
            if names:
                labels[address].setdefault(rectangle, []).extend(map(control.label_for, names))
    saved_at = annotation.updated_at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    said = sorted(sorted(names) for picture in labels.values() for names in picture.values())
    digest = hashlib.sha256(json.dumps(said).encode()).hexdigest()[:8]
    return Lesson(Source(saved_at, project.uid, task.id, annotation.id, digest), labels)


def _read_value(control: Control, value: object) -> tuple[Rectangle | None, list[str]]:
    try:
        if control.kind == "choices":
            return None, _Chosen.model_validate(value).choices
        box = _Drawn.model_validate(value)
    except ValidationError:
        # Such as nested choices, or an answer to an earlier control of the same name.
        return None, []
    sides = (box.x / 100, box.y / 100, box.width / 100, box.height / 100)
    return Rectangle(*sides, box.rotation), box.rectanglelabels
