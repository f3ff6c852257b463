"""Seeded pictures made to order: textures, defects, small subjects and pasted pairs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import skimage.data
from numpy.random import Generator

from saltag.vision.decode import decode
from saltag.vision.types import Mask, Pixels

SIDE = 320
SURFACES = ("brick", "grass", "gravel")
TEXTURES = (*SURFACES, "moon", "immunohistochemistry", "hubble_deep_field", "retina", "coins")
DEFECTS = ("sound", "scratch", "stain", "hole")

Box = tuple[int, int, int, int]
Labelled = list[tuple[str, Pixels]]


@dataclass(frozen=True)
class Split:
    train: Labelled
    test: Labelled


def read(path: Path) -> Pixels:
    return decode(path.read_bytes()).pixels


def masked_photos(icoseg: Path, part: str) -> Iterator[tuple[str, Pixels, Mask]]:
    """Each iCoseg photo of `part`, with its group and its true object mask."""
    for path in sorted((icoseg / part).glob("*/*")):
        group = path.parent.name
        yield group, read(path), read(icoseg / "masks" / group / f"{path.stem}.png")[..., 0] > 128


def textures(rng: Generator, examples: int = 3, queries: int = 12) -> Split:
    """Grey views of eight textures, learned from their left halves and asked from their right."""

    def views(half: int, count: int) -> Labelled:
        halves = {name: _half(name, half) for name in TEXTURES}
        return [(name, _view(halves[name], rng)) for name in TEXTURES for _ in range(count)]

    return Split(views(0, examples), views(1, queries))


def defects(surface: str, rng: Generator, examples: int = 10, queries: int = 10) -> Split:
    """Views of one surface, sound or with one small flaw anywhere."""

    def views(half: int, count: int) -> Labelled:
        source = _half(surface, half)
        return [
            (kind, _spoil(_view(source, rng), kind, rng)) for kind in DEFECTS for _ in range(count)
        ]

    return Split(views(0, examples), views(1, queries))


def fixed_camera(
    background: Pixels,
    subjects: dict[str, list[tuple[Pixels, Mask]]],
    size: float,
    rng: Generator,
    count: int = 10,
) -> Split:
    """One scene in changing light: empty, or with a subject `size` of its side long, anywhere.

    Queries show other photos of each subject than the examples do.
    """
    scene = _resize(background, SIDE, SIDE)

    def shots(half: int) -> Labelled:
        frames = [("empty", scene) for _ in range(count)]
        for label, cutouts in subjects.items():
            choices = cutouts[half::2]
            for shot in range(count):
                frame = scene.copy()
                paste(frame, *choices[shot % len(choices)], size * SIDE, (0, 0, SIDE, SIDE), rng)
                frames.append((label, frame))
        return [(label, _photograph(frame, rng)) for label, frame in frames]

    return Split(shots(0), shots(1))


def cut_out(pixels: Pixels, mask: Mask) -> tuple[Pixels, Mask]:
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return pixels[y : y + height, x : x + width], mask[y : y + height, x : x + width]


def paste(
    canvas: Pixels, pixels: Pixels, mask: Mask, length: float, within: Box, rng: Generator
) -> Box:
    """Draw the masked pixels, `length` long, anywhere `within` the canvas; say where."""
    scale = length / max(mask.shape)
    height, width = (max(1, round(scale * side)) for side in mask.shape)
    x = within[0] + int(rng.integers(within[2] - width + 1))
    y = within[1] + int(rng.integers(within[3] - height + 1))
    alpha = cv2.resize(mask.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA)
    target = canvas[y : y + height, x : x + width]
    target[:] = cv2.blendLinear(_resize(pixels, width, height), target, alpha, 1 - alpha)
    return x, y, width, height


def side_by_side(photos: Sequence[Pixels], height: int = 256) -> tuple[Pixels, list[Box]]:
    """Whole photos in a row with no gap, and the box of each."""
    widths = [round(height * photo.shape[1] / photo.shape[0]) for photo in photos]
    row = np.hstack([_resize(*sized, height) for sized in zip(photos, widths, strict=True)])
    return row, [(sum(widths[:index]), 0, width, height) for index, width in enumerate(widths)]


def _resize(pixels: Pixels, width: int, height: int) -> Pixels:
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def _half(name: str, half: int) -> Pixels:
    image = getattr(skimage.data, name)()
    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return np.array_split(np.dstack([grey] * 3), 2, axis=1)[half]


def _view(source: Pixels, rng: Generator) -> Pixels:
    """A square of the source, at any place, of any size and in any quarter turn."""
    side = int(min(source.shape[:2]) * rng.uniform(0.4, 0.9))
    y, x = (rng.integers(length - side + 1) for length in source.shape[:2])
    square = np.rot90(source[y : y + side, x : x + side], int(rng.integers(4)))
    return _photograph(np.asarray(cv2.resize(square, (SIDE, SIDE)), np.uint8), rng)


def _spoil(view: Pixels, kind: str, rng: Generator) -> Pixels:
    x, y = rng.integers(SIDE // 8, SIDE - SIDE // 8, 2).tolist()
    flaw = np.zeros((SIDE, SIDE), np.uint8)
    if kind == "scratch":
        across, down = (rng.choice([-1, 1], 2) * rng.integers(10, 35, 2)).tolist()
        cv2.line(flaw, (x - across, y - down), (x + across, y + down), 255, 2, cv2.LINE_AA)
    elif kind == "stain":
        cv2.ellipse(flaw, ((x, y), rng.uniform(30, 60, 2).tolist(), rng.uniform(0, 180)), 170, -1)
        cv2.GaussianBlur(flaw, (0, 0), 5, dst=flaw)
    elif kind == "hole":
        cv2.circle(flaw, (x, y), int(rng.integers(6, 12)), 255, -1, cv2.LINE_AA)
    opacity = flaw[..., None] / 255
    shade = 235 if kind == "scratch" else 15
    return np.asarray(view * (1 - opacity) + shade * opacity, np.uint8)


def _photograph(pixels: Pixels, rng: Generator) -> Pixels:
    """What differs between two shots of one scene: shake, exposure and sensor noise."""
    shift = np.hstack([np.eye(2), rng.uniform(-2, 2, (2, 1))])
    shaken = cv2.warpAffine(pixels, shift, (SIDE, SIDE), borderMode=cv2.BORDER_REFLECT)
    exposed = shaken * rng.uniform(0.75, 1.2) + rng.normal(0, 3, (SIDE, SIDE, 1))
    return np.asarray(exposed.clip(0, 255), np.uint8)
