"""The job that cuts rectangles out of a picture, to be learned as examples of their own."""

import io
import math
from collections.abc import Sequence

from PIL import Image

from saltag.integrations.label_studio.lessons import Rectangle
from saltag.pipelines.objects import isolate
from saltag.service.workers.workbench import Workbench
from saltag.vision.objects import Region
from saltag.vision.types import Pixels

_MIN_SIDE = 1024
_JPEG_QUALITY = 92


def cut_out(bench: Workbench, data: bytes, rectangles: Sequence[Rectangle]) -> list[bytes | None]:
    """A JPEG of each, framed as found objects are; None for one that covers no pixel."""
    pixels = bench.decode(data, _MIN_SIDE).pixels
    rows, columns = pixels.shape[:2]
    boxes = (upright_box(rectangle, columns, rows) for rectangle in rectangles)
    return [_jpeg_of(pixels, *box) if box else None for box in boxes]


def upright_box(rectangle: Rectangle, columns: int, rows: int) -> tuple[int, int, int, int] | None:
    """The x, y, width and height in pixels around what the picture shows of the rectangle."""
    angle = math.radians(rectangle.rotation)
    origin = complex(rectangle.x / 100 * columns, rectangle.y / 100 * rows)
    corners = [
        origin + complex(across, down) * complex(math.cos(angle), math.sin(angle))
        for across in (0, rectangle.width / 100 * columns)
        for down in (0, rectangle.height / 100 * rows)
    ]
    xs, ys = [round(c.real) for c in corners], [round(c.imag) for c in corners]
    left, right = max(0, min(xs)), min(columns, max(xs))
    top, bottom = max(0, min(ys)), min(rows, max(ys))
    return (left, top, right - left, bottom - top) if left < right and top < bottom else None


def _jpeg_of(pixels: Pixels, x: int, y: int, width: int, height: int) -> bytes:
    right, bottom = x + width - 1, y + height - 1
    region = Region((x, y, width, height), [(x, y), (right, y), (right, bottom), (x, bottom)])
    crop = isolate(pixels, region, [])
    buffer = io.BytesIO()
    Image.fromarray(crop).save(buffer, "JPEG", quality=_JPEG_QUALITY)
    return buffer.getvalue()
