"""What a caller says about a picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from saltag.errors import InvalidLabel
from saltag.labels import clean_labels
from saltag.schemas import Relabelling
from saltag.schemas.base import ExampleState
from saltag.schemas.examples import example_id

MAX_LABELS_PER_EXAMPLE = 200


@dataclass(frozen=True)
class LabelAssignment:
    state: ExampleState
    labels: Sequence[str]

    def __post_init__(self) -> None:
        if len(self.labels) > MAX_LABELS_PER_EXAMPLE:
            raise InvalidLabel(f"A picture can have at most {MAX_LABELS_PER_EXAMPLE} labels.")

    @classmethod
    def checked(cls, said: Relabelling, max_label_length: int) -> Self:
        if bool(said.labels) + said.negative + said.review != 1:
            raise InvalidLabel(
                "Give one or more labels, or else negative=true for 'none of these', "
                "or review=true to label it later; only one of the three."
            )
        if said.labels:
            return cls("labelled", clean_labels(said.labels, max_label_length))
        return cls("negative" if said.negative else "review", [])


@dataclass(frozen=True)
class NewExample:
    data: bytes
    assignment: LabelAssignment
    refs: Sequence[str] = ()
    batch: str | None = None
    replace: bool = False

    @cached_property
    def id(self) -> str:
        return example_id(self.data)
