"""HEIC, through pillow-heif."""

from collections.abc import Iterator
from typing import cast

from PIL import Image
from pillow_heif import open_heif, options

from saltag.vision.decode.frame import Frame, Request

# Workers already use every core.
options.DECODE_THREADS = 1
options.THUMBNAILS = options.DEPTH_IMAGES = options.AUX_IMAGES = False


def read(data: bytes, request: Request) -> Frame:
    """libheif turns the picture as its container says; the EXIF orientation only repeats that."""
    container = open_heif(data, remove_stride=False)
    primary = container[container.primary_index]
    request.admit(primary.size)
    if _is_cut_short(data):
        raise EOFError("the media data ends early")
    plane, stride = memoryview(primary.data), primary.stride
    width, height = size = primary.size

    def bands(rows: int) -> Iterator[Image.Image]:
        for top in range(0, height, rows):
            band = plane[top * stride : (top + rows) * stride]
            band_size = (width, min(rows, height - top))
            yield Image.frombytes(primary.mode, band_size, band, "raw", primary.mode, stride)

    return Frame(size, size, bands, profile=cast(bytes | None, primary.info.get("icc_profile")))


def _is_cut_short(data: bytes) -> bool:
    """libheif leaves missing tiles blank without a word, so the boxes' sizes must tell."""
    start = 0
    while start + 8 <= len(data):
        size = int.from_bytes(data[start : start + 4])
        if size == 1:
            size = int.from_bytes(data[start + 8 : start + 16])
        if size < 8:
            return False
        if start + size > len(data):
            return data[start + 4 : start + 8] == b"mdat"
        start += size
    return False
