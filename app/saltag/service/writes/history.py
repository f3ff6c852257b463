"""What an example would be had one batch never happened.

Each write remembers the values that it replaced. Undoing one hands those to the next write that
set the same aspect or, if there is none, puts them back.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from saltag.repeats import label_state
from saltag.storage.drawings import Drawing
from saltag.storage.examples import Example
from saltag.storage.history import Values, Write

_BEFORE_FIRST_ADD: Values = {
    "labels": {"state": "review", "labels": [], "keep": False},
    "objects": {"drawing": None},
}
_DRAWING = TypeAdapter[Drawing | None](Drawing | None)


@dataclass(frozen=True)
class Reversal:
    writes: list[Write]
    """Those that remain, of which the first now counts as the add. With none, the example goes."""
    restore: Values
    overruled: bool
    """Something of the batch's stays, because a later write built on it."""


def values_of(example: Example) -> Values:
    return {
        "labels": {"state": label_state(example), "labels": example.labels, "keep": example.keep},
        "objects": {"drawing": _DRAWING.dump_python(example.drawing, mode="json")},
    }


def drawing_in(values: Values) -> Drawing | None:
    return _DRAWING.validate_python(values["objects"]["drawing"])


def appended(example: Example, writes: Sequence[Write], new: Write) -> list[Write]:
    """Successive writes of one batch are undone together, so they are kept as one."""
    if not writes:
        return [] if new.batch == example.batch else [new]
    *earlier, last = writes
    if last.batch != new.batch:
        return [*writes, new]
    return [*earlier, replace(last, before=last.before | new.before | last.replaced)]


def reverse(example: Example, writes: Sequence[Write], batch: str) -> Reversal:
    remaining: list[Write] = []
    restore: Values = {}
    overruled = example.batch == batch
    for write in [Write(example.batch, _BEFORE_FIRST_ADD), *writes]:
        if write.batch == batch:
            restore = write.replaced | restore
        else:
            inherited = {key: restore.pop(key) for key in write.before if key in restore}
            overruled |= bool(inherited)
            remaining.append(replace(write, before=write.before | inherited))
    return Reversal(remaining, restore, overruled)


def with_label_renamed(values: Values, old: str, new: str | None) -> Values:
    """So that an undo never brings back a label that was since renamed or (`None`) removed."""
    if (labelled := values.get("labels")) and old in labelled["labels"]:
        renamed = dict.fromkeys(new if name == old else name for name in labelled["labels"])
        names = [name for name in renamed if name]
        state = "labelled" if names else "review"
        values = values | {"labels": labelled | {"state": state, "labels": names}}
    if drawing := (values.get("objects") or {}).get("drawing"):
        objects = [o | {"label": new} if o["label"] == old else o for o in drawing["objects"]]
        objects = [drawn for drawn in objects if drawn["label"]]
        drawing = drawing | {"objects": objects} if objects or drawing["complete"] else None
        values = values | {"objects": {"drawing": drawing}}
    return values
