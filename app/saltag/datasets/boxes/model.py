"""What the formats' readers give, and what their writers take."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from saltag.datasets.listing import File
from saltag.errors import InvalidDataset
from saltag.schemas.objects import MAX_OBJECTS, DrawnObject

Corners = tuple[float, float, float, float]
"""Left, top, right and bottom."""

Categories = Mapping[str, int]
"""Each label's number in its collection, from 1."""

MAX_SIDECAR_BYTES = 8 << 20
"""For a file with the boxes of one picture."""


class BoxedPicture(NamedTuple):
    """To be written. Sizes and boxes are pixels of the upright picture."""

    name: str
    width: int
    height: int
    objects: Sequence[DrawnObject]


class Header(NamedTuple):
    """What the start of a picture's file says."""

    stored_size: tuple[int, int]
    orientation: int = 1
    """As in EXIF."""

    @property
    def is_on_its_side(self) -> bool:
        return 5 <= self.orientation <= 8

    @property
    def size(self) -> tuple[int, int]:
        """Of the upright picture."""
        return self.stored_size[::-1] if self.is_on_its_side else self.stored_size


class Shape(NamedTuple):
    place: str
    """Where it stands in its file, such as `Line 3`."""
    label: str
    corners: Corners


@dataclass(slots=True)
class Drawing:
    """One picture's boxes as a file states them, not yet compared with the picture."""

    file: File
    names: Sequence[str]
    """What the picture may be called, from the file's folder; the likeliest first."""
    size: tuple[float, float] | None = None
    in_fractions: bool = False
    complete: bool = True
    shapes: list[Shape] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def add(self, place: str, read: Callable[[], tuple[str, Corners]]) -> None:
        """A `ValueError` from `read` costs this box alone. Its text continues "The box"."""
        try:
            self.shapes.append(Shape(place, *read()))
        except ValueError as error:
            self.reject(place, f"The box {error}.")

    def reject(self, place: str, reason: str) -> None:
        self.faults.append(f"{place}: {reason}" if place else reason)
        self.complete = False

    def __len__(self) -> int:
        return len(self.shapes) + len(self.faults)

    @property
    def is_overfull(self) -> bool:
        return len(self) > MAX_OBJECTS


def read_text(file: File, max_bytes: int | None = None) -> str:
    data = file.read(max_bytes)
    try:
        # This only tells UTF-8, -16 and -32 apart, by the first bytes.
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidDataset(f"Line {line} is not in UTF-8. Save the file as UTF-8.") from error


def read_start(file: File, size: int) -> str:
    """Enough to tell a file's format; empty if it cannot be read."""
    try:
        with file.open() as stream:
            data = stream.read(size)
    except InvalidDataset:
        return ""
    return data.decode(json.detect_encoding(data), "replace")


def number(value: object) -> float:
    """Also from text, where tools that follow the system's language write a decimal comma."""
    try:
        result = float(str(value).replace(",", "."))
    except ValueError:
        result = math.nan
    if not math.isfinite(result):
        found = "nothing" if value is None else repr(str(value)[:20])
        raise ValueError(f"has {found} where a number belongs")
    return result


def stated_size(width: object, height: object) -> tuple[float, float] | None:
    """Tools write 0, or nothing, for a size that they do not know."""
    try:
        size = number(width), number(height)
    except ValueError:
        return None
    return size if min(size) > 0 else None


def around(polygon: Sequence[float]) -> Corners:
    """The box around the points x, y, x, y and so on."""
    xs, ys = polygon[::2], polygon[1::2]
    return min(xs), min(ys), max(xs), max(ys)


def rotated(corners: Corners, degrees: float) -> Corners:
    """The upright box around one that is rotated about its centre, as CVAT stores it."""
    left, top, right, bottom = corners
    width, height = right - left, bottom - top
    if width <= 0 or height <= 0:
        return corners
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    wider = (width * cos + height * sin - width) / 2
    taller = (width * sin + height * cos - height) / 2
    return left - wider, top - taller, right + wider, bottom + taller
