"""Fully drawn pictures and their boxes, as the files of a COCO, Pascal VOC or YOLO data set."""

import io
import tempfile
from collections.abc import Iterable, Iterator

from saltag import media
from saltag.datasets.boxes import coco, voc, yolo
from saltag.datasets.boxes.model import BoxedPicture
from saltag.datasets.export import ExportedExample
from saltag.datasets.model import CollectionHeader
from saltag.datasets.zipping import Member


def coco_members(
    header: CollectionHeader, examples: Iterable[ExportedExample], temp_dir: str | None
) -> Iterator[Member]:
    with tempfile.TemporaryFile(dir=temp_dir) as file, io.TextIOWrapper(file, "ascii") as stream:
        with coco.write(stream, header.label_numbers, temp_dir) as document:
            for example in examples:
                picture = _boxed(example, "images/")
                document.add(picture, refs=example.refs)
                yield picture.name, example.data or b""
        yield "annotations.json", file


def voc_members(
    header: CollectionHeader, examples: Iterable[ExportedExample], temp_dir: str | None
) -> Iterator[Member]:
    ids = []
    for example in examples:
        picture = _boxed(example)
        yield f"JPEGImages/{picture.name}", example.data or b""
        yield f"Annotations/{example.id}.xml", voc.write(picture).encode()
        ids.append(f"{example.id}\n")
    yield "ImageSets/Main/train.txt", "".join(ids).encode()


def yolo_members(
    header: CollectionHeader, examples: Iterable[ExportedExample], temp_dir: str | None
) -> Iterator[Member]:
    classes = yolo.write_classes(header.label_numbers, train="images", val="images")
    yield yolo.CLASSES_FILE, classes.encode()
    for example in examples:
        picture = _boxed(example, "images/")
        yield picture.name, example.data or b""
        yield f"labels/{example.id}.txt", yolo.write(picture, header.label_numbers).encode()


def _boxed(example: ExportedExample, folder: str = "") -> BoxedPicture:
    name = folder + example.id + media.SUFFIXES[example.media_type]
    return BoxedPicture(name, *example.size, example.objects or ())
