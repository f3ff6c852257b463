"""Pictures with their objects drawn in, for `saltag annotate --draw`."""

import os
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from saltag.cli.outputs import caption
from saltag.errors import SaltagError
from saltag.schemas import Annotation, FoundObject
from saltag.vision.decode import decode
from saltag.vision.types import Pixels

_SUFFIX = ".objects.jpg"
# Small pictures are enlarged, so that captions stay legible, and large ones reduced.
_LONG_SIDE_RANGE = (800, 1600)
_COLOURS = ((255, 196, 0), (0, 200, 255), (255, 110, 180), (120, 230, 90), (255, 140, 60))
_UNKNOWN_COLOUR = (200, 200, 200)
_FONT_SIZE = 18
_PADDING = 5


class Drawings:
    """Mirrors the pictures' folders, so that two files of one name never share a drawing."""

    def __init__(self, folder: Path, files: Sequence[Path]) -> None:
        self._folder = folder
        self.sources = [file for file in files if not file.name.endswith(_SUFFIX)] or list(files)
        """Without the drawings of an earlier run."""
        homes = [file.parent.resolve() for file in self.sources]
        if len({home.drive for home in homes}) > 1:
            raise SaltagError("The pictures are on several drives. Draw one drive's at a time.")
        self._root = os.path.commonpath(homes)

    def save(self, file: Path, annotation: Annotation) -> None:
        path = self._folder / file.parent.resolve().relative_to(self._root) / (file.name + _SUFFIX)
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(draw_objects(file.read_bytes(), annotation)).save(path, quality=90)


def draw_objects(data: bytes, annotation: Annotation) -> Pixels:
    width, height = annotation.image.width, annotation.image.height
    scale = float(np.clip(max(width, height), *_LONG_SIDE_RANGE)) / max(width, height)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    pixels = decode(data, min_side=min(size)).pixels
    canvas = np.array(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
    for number, found in enumerate(annotation.objects):
        colour = _COLOURS[number % len(_COLOURS)] if found.label else _UNKNOWN_COLOUR
        _draw_object(canvas, found, scale, colour)
    return canvas


def _draw_object(
    canvas: Pixels, found: FoundObject, scale: float, colour: tuple[int, int, int]
) -> None:
    outline = np.round(np.array(found.polygon) * scale).astype(np.int32)
    cv2.polylines(canvas, [outline], True, colour, 1, cv2.LINE_AA)
    box = found.box
    left, top, width, height = (round(v * scale) for v in (box.x, box.y, box.width, box.height))
    cv2.rectangle(canvas, (left, top, width, height), colour, 2)

    # OpenCV brings a font that covers more than ASCII; Pillow does not.
    text, font = caption(found), cv2.FontFace("sans")
    text_width = cv2.getTextSize((0, 0), text, (0, _FONT_SIZE), font, _FONT_SIZE)[2]
    tab_width, tab_height = text_width + 2 * _PADDING, _FONT_SIZE + 2 * _PADDING
    left, top = max(0, min(left, canvas.shape[1] - tab_width)), max(0, top - tab_height)
    cv2.rectangle(canvas, (left, top, tab_width, tab_height), colour, cv2.FILLED)
    cv2.putText(canvas, text, (left + _PADDING, top + _FONT_SIZE + 2), (0, 0, 0), font, _FONT_SIZE)
