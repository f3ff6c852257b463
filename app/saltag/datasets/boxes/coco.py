"""COCO: one JSON file for many pictures, with a corner and a size in pixels for each box."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any

from saltag.datasets.boxes.model import (
    BoxedPicture,
    Categories,
    Corners,
    Drawing,
    around,
    number,
    read_start,
    read_text,
    rotated,
    stated_size,
)
from saltag.datasets.listing import File
from saltag.errors import ArchiveTooLarge, InvalidDataset

Item = dict[str, Any]

_LIST_START = re.compile(r'"(images|annotations|categories)"\s*:\s*\[')
_IMAGE_ID_KEY = re.compile(r'"image_id"\s*:')
_ANNOTATION_KEYS = ("id", "image_id", "category_id", "bbox", "iscrowd", "ignore", "attributes")
_CONTAINERS_PER_BOX = 5


def may_be_coco(file: File) -> bool:
    return file.suffix == ".json" and _LIST_START.search(read_start(file, 1 << 16)) is not None


def read(file: File, max_boxes: int) -> tuple[list[Drawing], dict[int, str]]:
    """The drawings, and the labels by number. Both are empty for other JSON, such as captions.

    A drawing with no name holds stray boxes.
    """
    document = _parse(read_text(file), max_boxes)
    images, annotations = _items(document, "images"), _items(document, "annotations")
    if not images or not isinstance(document.get("annotations"), list):
        return [], {}
    if annotations and not any("category_id" in item or "bbox" in item for item in annotations):
        return [], {}

    labels: dict[str, str | None] = {}
    for category in _items(document, "categories"):
        name = _text(category.get("name"))
        if labels.setdefault(_text(category.get("id")), name) != name:
            labels[_text(category.get("id"))] = None
    by_name: dict[str, Drawing] = {}
    by_id: dict[str, Drawing] = {}
    for image in images:
        name = _text(image.get("file_name") or image.get("coco_url"))
        size = stated_size(image.get("width"), image.get("height"))
        drawing = by_name.setdefault(name, Drawing(file, [name], size))
        if by_id.setdefault(image_id := _text(image.get("id")), drawing) is not drawing:
            raise InvalidDataset(f"Two images have the id {image_id!r}. Give each its own.")

    strays = Drawing(file, [])
    for item in annotations:
        place = f"Line {item.get('line', 1)}, annotation {_text(item.get('id'))[:40] or '?'}"
        if (owner := by_id.get(_text(item.get("image_id")))) is None:
            strays.reject(place, "Its image_id is not among the images.")
        elif any(item.get(flag) in (1, "1", "true") for flag in ("iscrowd", "ignore")):
            owner.complete = False
        else:
            owner.add(place, partial(_read_annotation, item, labels))
    return [*by_name.values(), strays], _numbered(labels, annotations)


def _numbered(labels: Mapping[str, str | None], annotations: list[Item]) -> dict[int, str]:
    """Counted from 1. A category 0 without boxes is Roboflow's parent of the others."""
    if not all(key.isdecimal() and len(key) < 20 for key in labels):
        return {number: name for number, name in enumerate(labels.values(), 1) if name}
    shift = int(any(_text(item.get("category_id")) == "0" for item in annotations))
    return {int(key) + shift: name for key, name in labels.items() if name and int(key) + shift}


def _read_annotation(item: Item, labels: Mapping[str, str | None]) -> tuple[str, Corners]:
    category = _text(item.get("category_id"))
    if (label := labels.get(category)) is None:
        raise ValueError(f"has the category {category[:40]!r}, which needs one name in categories")
    if "outline" in item:
        return label, item["outline"]
    if not isinstance(bbox := item.get("bbox"), list) or len(bbox) != 4:
        raise ValueError("needs a bbox of four numbers, or a polygon")
    x, y, width, height = map(number, bbox)
    attributes = item.get("attributes")
    degrees = number(attributes.get("rotation") or 0) if isinstance(attributes, dict) else 0
    return label, rotated((x, y, x + width, y + height), degrees)


def _parse(text: str, max_boxes: int) -> Any:
    # Parsed, an empty list takes twenty times its text.
    if text.count("{") + text.count("[") > _CONTAINERS_PER_BOX * max_boxes:
        raise ArchiveTooLarge(
            "It has too many items (SALTAG_MAX_ARCHIVE_ENTRIES). Raise that, or import it in parts."
        )
    lines = _annotation_lines(text)

    def slim(item: Item) -> Item:
        """Polygons are most of a file, so each is dropped as soon as it has been parsed."""
        if "image_id" not in item:
            return item
        line = next(lines, 1)
        if "file_name" in item and "category_id" not in item:
            return item
        kept = {key: item[key] for key in _ANNOTATION_KEYS if key in item} | {"line": line}
        if not item.get("bbox"):
            with suppress(KeyError, TypeError, ValueError):
                kept["outline"] = around([number(v) for ring in item["segmentation"] for v in ring])
        return kept

    try:
        return json.loads(text, object_hook=slim)
    except (ValueError, RecursionError) as error:
        raise InvalidDataset(f"It is not valid JSON ({error}).") from error


def _annotation_lines(text: str) -> Iterator[int]:
    line, start = 1, 0
    for match in _IMAGE_ID_KEY.finditer(text):
        line, start = line + text.count("\n", start, match.start()), match.start()
        yield line


def _items(document: Any, key: str) -> list[Item]:
    items = document.get(key) if isinstance(document, dict) else None
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def _text(value: object) -> str:
    """So that the ids 1, 1.0 and "1" are one."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value) if isinstance(value, str | int | float) else ""


class Writer:
    """Pictures go to the stream as they come; the other lists wait in temporary files."""

    def __init__(self, categories: Categories, *streams: IO[str]) -> None:
        self._categories = categories
        self._images, self._annotations, self.errors = map(_JsonItems, streams)

    def add(self, picture: BoxedPicture, extras: Iterable[Item] = (), **fields: object) -> None:
        """`fields` join the image's, and each of `extras` those of one object."""
        image_id, extras = self._images.count + 1, iter(extras)
        size = {"width": picture.width, "height": picture.height}
        self._images.add({"id": image_id, "file_name": picture.name, **size, **fields})
        for drawn in picture.objects:
            box = drawn.box
            annotation = {
                "id": self._annotations.count + 1,
                "image_id": image_id,
                "category_id": self._categories[drawn.label],
                "bbox": [box.x, box.y, box.width, box.height],
                "area": round(box.width * box.height, 2),
                "iscrowd": 0,
            }
            self._annotations.add(annotation | next(extras, {}))


@contextmanager
def write(stream: IO[str], categories: Categories, temp_dir: str | None = None) -> Iterator[Writer]:
    """`errors` is a list of our own, which COCO readers pass over."""
    stream.write('{"info": {"description": "Saltag annotations"}, "licenses": [],\n"images": [')
    with (
        tempfile.TemporaryFile("w+", encoding="ascii", dir=temp_dir) as annotations,
        tempfile.TemporaryFile("w+", encoding="ascii", dir=temp_dir) as errors,
    ):
        yield Writer(categories, stream, annotations, errors)
        for name, items in (("annotations", annotations), ("errors", errors)):
            stream.write(f'],\n"{name}": [')
            items.seek(0)
            shutil.copyfileobj(items, stream)
    ordered = sorted(categories, key=categories.__getitem__)
    listed = [{"id": categories[name], "name": name, "supercategory": ""} for name in ordered]
    stream.write(f'],\n"categories": {json.dumps(listed)}}}\n')
    stream.flush()


class _JsonItems:
    """The inside of a JSON list, written item by item."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.count = 0

    def add(self, item: Item) -> None:
        self._stream.write((",\n" if self.count else "\n") + json.dumps(item))
        self.count += 1
