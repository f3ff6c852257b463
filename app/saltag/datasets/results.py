"""Writing the answers of `classify` and `annotate` as they arrive.

Each writer takes a text stream opened with `newline=""`, and for each file its answer or the
message of its failure.
"""

import csv
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, Any, TypeVar

from saltag.datasets.cells import label_cell, text_cell
from saltag.datasets.listing import printable
from saltag.schemas import Annotation, Classification

_Answer = TypeVar("_Answer")
_Row = dict[str, Any]

_CLASSIFICATION_COLUMNS = ("label", "confidence", "unknown", "best_guess", "familiarity")
_ANNOTATION_COLUMNS = ("label", "confidence", "unknown", "kind", "x", "y", "width", "height")
_UNKNOWN_CATEGORY = "(unknown)"


def write_json_lines(
    stream: IO[str], outcomes: Iterable[tuple[str, Classification | Annotation | str]]
) -> None:
    for file, answer in outcomes:
        fields = {"error": answer} if isinstance(answer, str) else answer.model_dump(mode="json")
        stream.write(json.dumps({"file": printable(file), **fields}) + "\n")
        stream.flush()


def write_classification_csv(
    stream: IO[str],
    outcomes: Iterable[tuple[str, Classification | str]],
    *,
    byte_order_mark: bool = False,
) -> None:
    """A row a file. Saved as labels.csv, it gives the same labels back."""
    _write_csv(stream, outcomes, _CLASSIFICATION_COLUMNS, _classification_rows, byte_order_mark)


def write_annotation_csv(
    stream: IO[str],
    outcomes: Iterable[tuple[str, Annotation | str]],
    *,
    byte_order_mark: bool = False,
) -> None:
    """A row for each tag and each object, and one row for a file with neither."""
    _write_csv(stream, outcomes, _ANNOTATION_COLUMNS, _annotation_rows, byte_order_mark)


def _write_csv(
    stream: IO[str],
    outcomes: Iterable[tuple[str, _Answer | str]],
    columns: Sequence[str],
    rows_of: Callable[[_Answer], list[_Row]],
    byte_order_mark: bool,
) -> None:
    if byte_order_mark:
        # Without it, Excel reads the file in the system's old code page.
        stream.write("\ufeff")
    writer = csv.DictWriter(stream, ["file", *columns, "error"], lineterminator="\n")
    writer.writeheader()
    for file, answer in outcomes:
        rows = [{"error": text_cell(answer)}] if isinstance(answer, str) else rows_of(answer)
        writer.writerows({"file": text_cell(printable(file)), **row} for row in rows)
        stream.flush()


def _classification_rows(answer: Classification) -> list[_Row]:
    row = _label_cells(answer.label, answer.confidence)
    row |= {"unknown": json.dumps(answer.unknown), "familiarity": round(answer.familiarity, 4)}
    if answer.candidates:
        row["best_guess"] = label_cell(answer.candidates[0].label)
    return [row]


def _annotation_rows(answer: Annotation) -> list[_Row]:
    whole: _Row = {"unknown": json.dumps(answer.unknown)}
    rows = [
        whole | {"kind": "tag"} | _label_cells(tag.label, tag.confidence) for tag in answer.tags
    ]
    rows += [
        {"kind": "object", "unknown": json.dumps(found.label is None)}
        | _label_cells(found.label, found.confidence)
        | found.box.model_dump()
        for found in answer.objects
    ]
    return rows or [whole]


def _label_cells(label: str | None, confidence: float | None) -> _Row:
    if label is None or confidence is None:
        return {}
    return {"label": label_cell(label), "confidence": round(confidence, 4)}


def write_coco(stream: IO[str], outcomes: Iterable[tuple[str, Annotation | str]]) -> None:
    """One COCO document. Failed files are in an `errors` list, which COCO readers pass over."""
    category_ids: dict[str | None, int] = {}
    stream.write('{"info": {"description": "Saltag annotations"}, "licenses": [],\n"images": [')
    with (
        tempfile.TemporaryFile("w+", encoding="ascii") as annotations_file,
        tempfile.TemporaryFile("w+", encoding="ascii") as errors_file,
    ):
        images, annotations, errors = map(_JsonItems, (stream, annotations_file, errors_file))
        for file, answer in outcomes:
            if isinstance(answer, str):
                errors.add({"file_name": printable(file), "error": answer})
                continue
            image_id = images.count + 1
            tags = [tag.model_dump(mode="json") for tag in answer.tags]
            size = {"width": answer.image.width, "height": answer.image.height}
            images.add({"id": image_id, "file_name": printable(file), **size, "tags": tags})
            for label, fields in _coco_objects(answer):
                category_id = category_ids.setdefault(label, len(category_ids) + 1)
                ids = {"id": annotations.count + 1, "image_id": image_id}
                annotations.add({**ids, "category_id": category_id, **fields})
            stream.flush()
        for name, items in (("annotations", annotations_file), ("errors", errors_file)):
            stream.write(f'],\n"{name}": [')
            items.seek(0)
            shutil.copyfileobj(items, stream)
    categories = [{"id": i, "name": name or _UNKNOWN_CATEGORY} for name, i in category_ids.items()]
    stream.write(f'],\n"categories": {json.dumps(categories)}}}\n')
    stream.flush()


def _coco_objects(answer: Annotation) -> Iterator[tuple[str | None, _Row]]:
    for found in answer.objects:
        box, outline = found.box, list(found.polygon)
        # pycocotools takes a list of four numbers for a box, and fails on a shorter one.
        if len(outline) < 3:
            right, bottom = box.x + box.width, box.y + box.height
            outline = [(box.x, box.y), (right, box.y), (right, bottom), (box.x, bottom)]
        edges = zip(outline, outline[1:] + outline[:1], strict=True)
        fields = {
            "bbox": [box.x, box.y, box.width, box.height],
            "segmentation": [[value for point in outline for value in point]],
            "area": abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in edges)) / 2,
            "iscrowd": 0,
            "score": found.confidence or 0.0,
        }
        yield found.label, fields


class _JsonItems:
    """The inside of a JSON list, written item by item."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self.count = 0

    def add(self, item: _Row) -> None:
        self._stream.write((",\n" if self.count else "\n") + json.dumps(item))
        self.count += 1
