"""From any of Pillow's modes, with or without a colour profile, to 8-bit sRGB on white."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

MAX_PROFILE_BYTES = 8 << 20

_DEEP_GREY_MODES = ("I", "I;16", "I;16B", "I;16L", "I;16N", "F")
_GREY_MODES = ("1", "L", "LA", "La")
_USUAL_WHITES = (1, 255, 65535)
_WHITE = 255


def opaque(image: Image.Image) -> Image.Image:
    """In a mode whose pixels can be averaged: L, RGB, CMYK, or F with NaN where it is clear."""
    if image.mode in _DEEP_GREY_MODES:
        values = np.array(image, dtype=np.float32)
        if "transparency" in image.info:
            values[values == image.info["transparency"]] = np.nan
        return Image.fromarray(values)
    if image.mode == "CMYK":
        return image
    mode = "L" if image.mode in _GREY_MODES else "RGB"
    if image.mode == "LAB" or not image.has_transparency_data:
        return _converted(image, mode)
    clear = _converted(image, f"{mode}A")
    sheet = Image.new(mode, image.size, "white")
    sheet.paste(clear, mask=clear)
    return sheet


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """`image` is in one of the modes that `opaque` gives."""
    if image.mode == "F":
        image = _levelled(image)
    is_usable = isinstance(profile, bytes) and len(profile) <= MAX_PROFILE_BYTES
    if is_usable and (transform := _transform(profile, image.mode)):
        return transform.apply(image)
    return _converted(image, "RGB")


def _converted(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _levelled(image: Image.Image) -> Image.Image:
    """Deep grey in 8 bits.

    A picture that fills a usual range keeps its brightness, and so matches its 8-bit copy.
    Sensors fill only a sliver of theirs, which is stretched from black to white.
    """
    values = np.array(image)
    known = np.isfinite(values)
    darkest = float(values.min(where=known, initial=np.inf))
    lightest = float(values.max(where=known, initial=-np.inf))
    span = lightest - darkest
    white = next((white for white in _USUAL_WHITES if lightest <= white), None)
    fills_range = white and darkest >= 0 and lightest > white / 4 and span >= white / 8
    if fills_range or span <= 0:
        darkest, span = 0, white or _USUAL_WHITES[-1]
    values -= darkest
    values *= _WHITE / span
    values[~np.isfinite(values)] = _WHITE
    return Image.fromarray(values.clip(0, _WHITE, out=values).round(out=values).astype(np.uint8))


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is damaged, is meant for another mode, or is sRGB by another name."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        transform = ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB")
    except (ImageCms.PyCMSError, OSError):
        return None
    levels = np.linspace(0, _WHITE, 6).astype(np.uint8)
    cube = np.stack(np.meshgrid(levels, levels, levels), axis=-1).reshape(1, -1, 3)
    probe = Image.fromarray(cube).convert(mode)
    change = np.asarray(transform.apply(probe), dtype=int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(change).max() > 2 else None
