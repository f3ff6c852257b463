"""From the bytes of a picture file to upright sRGB pixels."""

from saltag.vision.decode.picture import Picture, decode, thumbnail

__all__ = ["Picture", "decode", "thumbnail"]
