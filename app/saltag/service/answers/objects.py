"""The objects of an annotation, from the detector's boxes or from salient outlines."""

from collections.abc import Sequence

from saltag.learning.detection import Corners, Detection
from saltag.learning.prediction import Scored
from saltag.schemas import Box, FoundObject, ImageSize
from saltag.service.answers.scores import DIGITS


def detected_object(detection: Detection, size: ImageSize) -> FoundObject:
    """Its polygon is the box."""
    box = pixel_box(detection.box, size)
    x, y, far_x, far_y = box.x, box.y, box.x + box.width, box.y + box.height
    return FoundObject(
        label=detection.label,
        confidence=round(detection.confidence, DIGITS),
        box=box,
        polygon=[(x, y), (far_x, y), (far_x, far_y), (x, far_y)],
    )


def pixel_box(corners: Corners, size: ImageSize) -> Box:
    """In whole pixels, at least one each way."""
    left, top, right, bottom = corners
    x, far_x = _pixels(left, right, size.width)
    y, far_y = _pixels(top, bottom, size.height)
    return Box(x=x, y=y, width=far_x - x, height=far_y - y)


def tags_with_objects(
    tags: Sequence[Scored], objects: Sequence[FoundObject], top: int | None
) -> list[Scored]:
    """Best first. Every object's label is a tag, as sure as its surest object, even past `top`."""
    surest = {found.label: found.confidence or 0 for found in reversed(objects) if found.label}
    others = [tag for tag in tags if tag.label not in surest]
    room = len(others) if top is None else max(top - len(surest), 0)
    whole = dict(tags)
    merged = [Scored(label, max(sure, whole.get(label, 0))) for label, sure in surest.items()]
    return sorted(merged + others[:room], key=lambda tag: -tag.confidence)


def _pixels(start: float, end: float, length: int) -> tuple[int, int]:
    first = min(max(round(start * length), 0), length - 1)
    return first, min(max(round(end * length), first + 1), length)
