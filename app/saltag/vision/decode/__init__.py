"""From the bytes of a picture file to upright sRGB pixels."""

import io
from dataclasses import dataclass

import numpy as np
import pi_heif
from PIL import Image, ImageOps

from saltag.errors import DamagedPicture, NotAPicture, TooManyPixels
from saltag.vision.types import Pixels

pi_heif.register_heif_opener()


@dataclass(frozen=True)
class Picture:
    pixels: Pixels
    width: int
    height: int
    media_type: str


def decode(data: bytes, *, min_side: int | None = None, max_pixels: int | None = None) -> Picture:
    formats = ["JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIF"]
    try:
        image = Image.open(io.BytesIO(data), formats=formats)
    except OSError as error:
        raise NotAPicture("This is not a picture.") from error
    width, height = image.size
    if max_pixels and width * height > max_pixels:
        raise TooManyPixels("The picture has too many pixels (SALTAG_MAX_PIXELS).")
    media_type = Image.MIME[image.format or ""]
    try:
        if image.format != "TIFF" and image.getexif().get(0x0112) in (5, 6, 7, 8):
            width, height = height, width
        if min_side:
            image.draft(None, (min_side, min_side))
        upright = ImageOps.exif_transpose(image).convert("RGB")
    except OSError as error:
        raise DamagedPicture("The picture is damaged.") from error
    return Picture(np.asarray(upright), width, height, media_type)


def thumbnail(pixels: Pixels) -> bytes:
    image = Image.fromarray(pixels)
    image.thumbnail((256, 256))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=80)
    return buffer.getvalue()
