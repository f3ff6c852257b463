"""Pictures of coloured discs, with their boxes, for the real networks."""

import io

import cv2
import numpy as np
from PIL import Image

COLOURS = {"tomato": (215, 45, 35), "lime": (90, 200, 50)}


def table(seed, *labels):
    """A picture with a disc for each label, and their boxes."""
    rng = np.random.default_rng(seed)
    pixels, objects = rng.integers(95, 105, (360, 480, 3), np.uint8), []
    for label, cell in zip(labels, rng.permutation(6).tolist(), strict=False):
        x, y, radius = 80 + 160 * (cell % 3), 90 + 180 * (cell // 3), int(rng.integers(40, 60))
        cv2.circle(pixels, (x, y), radius, COLOURS[label], -1, cv2.LINE_AA)
        box = {"x": x - radius, "y": y - radius, "width": 2 * radius, "height": 2 * radius}
        objects.append({"label": label, "box": box})
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG")
    return file.getvalue(), objects


def teach(collection, *seeds, **options):
    pictures = [table(seed, "tomato", "lime", "tomato") for seed in seeds]
    return [collection.add(data, objects=objects, **options).id for data, objects in pictures]
