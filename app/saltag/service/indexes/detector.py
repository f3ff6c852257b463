"""A collection's detector, kept in step with the database."""

import asyncio
from collections.abc import Sequence
from functools import partial

from saltag.errors import Problem
from saltag.learning.detection import BoxedPicture, Detector, DrawnBox
from saltag.schemas import Preparation
from saltag.service.indexes.features import FeatureCache
from saltag.service.indexes.live import LiveModel
from saltag.service.metrics import Metrics
from saltag.service.workers.extractor import Extractor
from saltag.storage import drawings, examples
from saltag.storage.collections import Collection
from saltag.storage.database import Database
from saltag.storage.sql import chunks
from saltag.vision import box_features

_PICTURES_AT_ONCE = 8


class LiveDetector(LiveModel):
    def __init__(
        self, database: Database, features: FeatureCache, extractor: Extractor, metrics: Metrics
    ) -> None:
        super().__init__(database, metrics)
        self.detector = Detector()
        self.preparation: Preparation | None = None
        self._features = features
        self._extractor = extractor

    @property
    def model(self) -> Detector:
        return self.detector

    async def features_of(self, collection: Collection, ids: Sequence[str]) -> dict[str, bytes]:
        describe = partial(self._extractor.describe_boxes, stored=True)
        return await self._features.get(collection, ids, box_features.RECIPE, describe)

    async def _load(self, collection: Collection) -> None:
        self.detector = Detector()
        after = ""
        while ids := await asyncio.to_thread(self._ids_page, collection, after):
            await asyncio.to_thread(self._apply, collection, ids)
            after = ids[-1]

    def _ids_page(self, collection: Collection, after: str) -> list[str]:
        with self._reading(collection) as connection:
            return drawings.ids_page(connection, collection, after)

    def _apply(self, collection: Collection, ids: Sequence[str]) -> None:
        with self._reading(collection) as connection:
            found = examples.find_many(connection, collection, ids)
        pictures = [boxed_picture(example, example.drawing) for example in found if example.drawing]
        self.detector.apply(pictures, {*ids} - {picture.id for picture in pictures})

    async def _complete(self, collection: Collection, declared_labels: bool) -> None:
        wanted = await asyncio.to_thread(self.detector.wanted)
        try:
            if wanted:
                await self._extractor.fetch(box_features.MODELS, self._report)
            for number, ids in enumerate(chunks(wanted, _PICTURES_AT_ONCE)):
                self._report("Learning boxes", number * _PICTURES_AT_ONCE, len(wanted))
                await asyncio.to_thread(
                    self.detector.supply, await self.features_of(collection, ids)
                )
        except Problem as problem:
            self._report("Learning boxes", 0, len(wanted), problem.detail)
            raise
        self.preparation = None

    def _report(self, task: str, done: int, total: int, error: str | None = None) -> None:
        self.preparation = Preparation(task=task, done=done, total=total, error=error)


def boxed_picture(example: examples.Example, drawing: drawings.Drawing) -> BoxedPicture:
    """The detector takes corners, as shares of the picture's sides."""
    across, down = example.width, example.height
    objects = (
        DrawnBox(
            label,
            (
                box.x / across,
                box.y / down,
                (box.x + box.width) / across,
                (box.y + box.height) / down,
            ),
        )
        for label, box in ((drawn.label, drawn.box) for drawn in drawing.objects)
    )
    return BoxedPicture(example.id, tuple(objects), drawing.complete)
