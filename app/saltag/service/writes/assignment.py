"""What a caller says about a picture, and how it replaces what was said before."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from saltag.errors import InvalidLabel
from saltag.labels import clean_labels
from saltag.schemas import Relabelling
from saltag.schemas.base import ExampleState
from saltag.storage import batches, examples, labels
from saltag.storage.collections import Collection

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

    def overwrite(
        self,
        connection: Connection,
        collection: Collection,
        example: examples.Example,
        *,
        batch: str | None = None,
    ) -> list[str]:
        """Returns the labels as they are stored. The caller logs the change."""
        batches.remember_labels(connection, example, batch)
        examples.set_state(connection, [example.pk], self.state)
        labels.detach_all(connection, example.pk)
        stored = labels.attach(connection, collection, example.pk, self.labels)
        if example.labels:
            labels.prune(connection, collection.id, example.labels)
        return stored
