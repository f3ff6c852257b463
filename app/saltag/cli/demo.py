"""A small collection, made of crops from the pictures that scikit-image ships."""

import io
from collections.abc import Iterator
from importlib.resources import files

from PIL import Image, ImageOps

from saltag.client import Collection

COLLECTION = "demo"
_SHIPPED = files("skimage") / "data"
_PICTURES = {
    "astronaut": "astronaut.png",
    "cat": "chelsea.png",
    "coffee": "coffee.png",
    "coins": "coins.png",
    "motorcycle": "motorcycle_left.png",
    "rocket": "rocket.jpg",
}
QUERY_PICTURE = _SHIPPED / "motorcycle_right.png"
"""Another photograph of the motorcycle, which the collection never sees."""

# Left, top, right and bottom, as shares of the picture.
_CROPS = ((0, 0, 1, 1), (0, 0, 0.8, 0.8), (0.2, 0.1, 1, 0.9), (0.15, 0.25, 0.85, 1))


def fill(collection: Collection) -> list[str]:
    """Returns the labels. Doing it again adds nothing."""
    for label, file in _PICTURES.items():
        for number, view in enumerate(_views(file), 1):
            collection.add(view, label, refs=f"{label}/{number}.jpg", batch="demo")
    collection.wait_until_settled()
    return list(_PICTURES)


def _views(file: str) -> Iterator[bytes]:
    picture = Image.open(io.BytesIO((_SHIPPED / file).read_bytes())).convert("RGB")
    width, height = picture.size
    for number, (left, top, right, bottom) in enumerate(_CROPS):
        view = picture.crop((left * width, top * height, right * width, bottom * height))
        encoded = io.BytesIO()
        (ImageOps.mirror(view) if number % 2 else view).save(encoded, "JPEG", quality=90)
        yield encoded.getvalue()
