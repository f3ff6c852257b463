"""Drawn pictures for the papers' methods."""

import cv2
import numpy as np

RED, GREEN, GREY = (210, 40, 40), (40, 170, 60), (120, 130, 140)


def noise(height, width, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def disc(colour=RED, centre=(0.5, 0.5), radius=0.25, size=(96, 128), seed=0):
    """A disc on a slightly grainy ground, and its mask. `centre` is (x, y), as shares."""
    height, width = size
    middle = round(centre[0] * width), round(centre[1] * height)
    mask = cv2.circle(np.zeros(size, np.uint8), middle, round(radius * height), 1, -1) > 0
    grain = np.random.default_rng(seed).integers(-3, 4, (*size, 3))
    return (np.where(mask[..., None], colour, GREY) + grain).astype(np.uint8), mask


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


AWKWARD = {
    "black": np.zeros((40, 60, 3), np.uint8),
    "flat": np.full((130, 140, 3), 200, np.uint8),
    "one pixel": noise(1, 1),
    "two pixels": noise(1, 2),
    "tiny": noise(3, 4),
    "small": noise(15, 17),
    "one row": noise(1, 3000),
    "one column": noise(700, 1),
    "thin": noise(900, 7),
    "grey": np.repeat(disc()[0][..., :1], 3, axis=2),
    "one dim speck": np.pad(np.ones((1, 1, 3), np.uint8), ((20, 20), (30, 30), (0, 0))),
    "stripes": np.repeat(
        np.tile(np.uint8([0, 0, 0, 0, 255, 255, 255, 255]), (128, 16))[..., None], 3, 2
    ),
}
