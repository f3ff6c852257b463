"""What happens when a picture that is already known comes again. Server and SDK both ask."""

from collections.abc import Sequence
from typing import Protocol

from saltag.errors import LabelConflict
from saltag.labels import same_labels
from saltag.schemas.base import ExampleState
from saltag.schemas.examples import AddOutcome


class Taught(Protocol):
    @property
    def state(self) -> ExampleState: ...
    @property
    def labels(self) -> Sequence[str]: ...


def agree(one: Taught, other: Taught) -> bool:
    return one.state == other.state and same_labels(one.labels, other.labels)


def outcome_of_repeat(new: Taught, stored: Taught, *, replace: bool) -> AddOutcome:
    # Waiting for review says nothing about the labels, so it contradicts nothing.
    if new.state == "review" or agree(new, stored):
        return "duplicate"
    if stored.state == "review" or replace:
        return "relabelled"
    raise LabelConflict(
        f"This picture is already stored as {describe(stored)}. "
        "Use the replace option to change that.",
        {"labels": list(stored.labels)},
    )


def describe(taught: Taught) -> str:
    return ", ".join(map(repr, taught.labels)) or "a negative example"
