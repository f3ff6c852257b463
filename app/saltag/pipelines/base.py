"""What a pipeline is: which saliency, which vector and which vote."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from saltag.learning.method import Method
from saltag.learning.packing import Packing
from saltag.vectors import Vector
from saltag.vision.networks.models import Model
from saltag.vision.networks.runtime import Networks
from saltag.vision.objects import Region
from saltag.vision.types import Pixels


@dataclass(frozen=True)
class Analysis:
    vector: Vector
    """Of the whole picture, as `Pipeline.describe` gives it."""
    objects: list[tuple[Region, Vector]]
    """Each separate object, described from its own pixels; the most salient first."""


@dataclass(frozen=True)
class Words:
    """How a pipeline turns labels' descriptions into vectors that match pictures."""

    models: tuple[Model, ...]
    describe: Callable[[Sequence[str], Networks], list[Vector]]


@dataclass(frozen=True)
class Pipeline:
    name: str
    version: int
    """Raise it with any change to `describe` or `packing`: stored vectors are then recomputed."""
    dimensions: int
    packing: Packing
    min_side: int
    """The decoder may shrink a picture while both its sides stay at least this long."""
    describe: Callable[[Pixels, Networks], Vector]
    analyse: Callable[[Pixels, Networks], Analysis]
    method: Method
    models: tuple[Model, ...] = ()
    """What `describe` needs."""
    object_models: tuple[Model, ...] = ()
    """What `analyse` needs besides."""
    words: Words | None = None

    @property
    def recipe(self) -> str:
        """Vectors are comparable only if their recipes are equal."""
        return f"{self.name}/{self.version}"
