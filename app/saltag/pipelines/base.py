"""What a pipeline is: which saliency, which vector and which vote."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from saltag.learning.method import Method
from saltag.learning.packing import Packing
from saltag.pipelines.objects import isolate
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
    """Each object, described from its own pixels."""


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
    locate: Callable[[Pixels, Networks], tuple[Vector, list[Region]]]
    """The vector that `describe` gives, and each separate object; the most salient first."""
    method: Method
    models: tuple[Model, ...] = ()
    """What `describe` needs."""
    object_models: tuple[Model, ...] = ()
    """What `locate` needs besides."""
    words: Words | None = None

    @property
    def recipe(self) -> str:
        """Vectors are comparable only if their recipes are equal."""
        return f"{self.name}/{self.version}"

    def analyse(self, pixels: Pixels, networks: Networks) -> Analysis:
        vector, regions = self.locate(pixels, networks)
        crops = (isolate(pixels, region, regions) for region in regions)
        vectors = (self.describe(crop, networks) for crop in crops)
        return Analysis(vector, list(zip(regions, vectors, strict=True)))
