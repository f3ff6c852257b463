"""PNG: metadata is kept from the decoder, and a large picture is decoded band by band."""

import io
import struct
import zlib
from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from saltag.vision.decode.colour import MAX_PROFILE_BYTES
from saltag.vision.decode.frame import Frame, Request, orientation_in, whole_frame

_SIGNATURE_BYTES = 8
_MAX_PIXELS_AT_ONCE = 16_000_000
_INFLATE_STEP = 1 << 16
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
"""By colour type."""
_MODE_WITH_BYTES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def read(data: bytes, request: Request) -> Frame:
    chunks, compressed = _take_apart(data)
    width, height, depth, colour_type, interlaced = struct.unpack(">IIBB2xB", chunks[b"IHDR"])
    request.admit((width, height))
    exif, profile = chunks.get(b"eXIf"), _profile(chunks.get(b"iCCP", b""))
    in_bands = width * height > _MAX_PIXELS_AT_ONCE and not interlaced

    kept = [(kind, chunks[kind]) for kind in (b"IHDR", b"PLTE", b"tRNS") if kind in chunks]
    pieces = [data[:_SIGNATURE_BYTES], *(_chunk(kind, body) for kind, body in kept)]
    pieces.append(_chunk(b"IDAT", b"" if in_bands else compressed))
    image = PngImageFile(io.BytesIO(b"".join(pieces)))
    _fit_colour_key(image, depth)
    if not in_bands:
        return whole_frame(image, exif=exif, profile=profile)
    bands = partial(_bands, image, compressed, depth * _CHANNELS[colour_type])
    return Frame(image.size, image.size, bands, orientation_in(exif), profile)


def _take_apart(data: bytes) -> tuple[dict[bytes, bytes], bytearray]:
    """The few chunks that bear on the picture, and the compressed rows."""
    view = memoryview(data)
    chunks: dict[bytes, bytes] = {}
    compressed = bytearray()
    start = _SIGNATURE_BYTES
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        body = view[start + 8 : start + 8 + length]
        if kind == b"IEND" or not kind.isalpha():
            break
        if kind == b"IDAT":
            compressed += body
        elif kind in (b"IHDR", b"PLTE", b"tRNS", b"iCCP", b"eXIf"):
            chunks.setdefault(kind, bytes(body))
        start += length + 12
    return chunks, compressed


def _chunk(kind: bytes, body: bytes | bytearray) -> bytes:
    checksum = zlib.crc32(body, zlib.crc32(kind))
    return b"".join([len(body).to_bytes(4), kind, body, checksum.to_bytes(4)])


def _profile(chunk: bytes) -> bytes | None:
    _name, _, packed = chunk.partition(b"\0")
    try:
        return zlib.decompressobj().decompress(packed[1:], MAX_PROFILE_BYTES + 1) or None
    except zlib.error:
        return None


def _fit_colour_key(image: Image.Image, depth: int) -> None:
    """Pillow scales the pixels to 8 bits, but not the one colour that stands for clear."""
    if (key := image.info.get("transparency")) is None:
        return
    if image.mode == "L":
        image.info["transparency"] = key * 255 // (2**depth - 1)
    elif image.mode == "RGB" and depth == 16:
        image.info["transparency"] = tuple(value >> 8 for value in key)


def _bands(
    header: PngImageFile, compressed: bytearray, pixel_bits: int, rows: int
) -> Iterator[Image.Image]:
    """Pillow undoes the filters of each band as a picture of its own, topped by the row above."""
    row_bytes = -(-header.width * pixel_bits // 8)
    pixel_bytes, raw_mode = max(1, pixel_bits // 8), header.tile[0].args
    # Filters treat each byte of a pixel apart, so the low bytes of 16-bit colour can go first.
    stride = 1
    if pixel_bytes not in _MODE_WITH_BYTES:
        stride, raw_mode = 2, header.mode
    carrier = _MODE_WITH_BYTES[pixel_bytes // stride]

    inflater = _Inflater(compressed)
    above = bytes(row_bytes // stride)
    for top in range(0, header.height, rows):
        count = min(rows, header.height - top)
        filtered = np.frombuffer(inflater.read(count * (1 + row_bytes)), np.uint8).reshape(
            count, -1
        )
        if stride > 1:
            filtered = np.hstack([filtered[:, :1], filtered[:, 1::stride]])
        packed = zlib.compress(b"\0" + above + filtered.tobytes(), level=0)
        size = (row_bytes // pixel_bytes, 1 + count)
        plain = Image.frombytes(carrier, size, packed, "zip", carrier).tobytes()[len(above) :]
        above = plain[-len(above) :]

        band = Image.frombytes(header.mode, (header.width, count), plain, "raw", raw_mode)
        if header.palette:
            band.putpalette(header.palette.palette)
        band.info = header.info
        yield band


class _Inflater:
    def __init__(self, compressed: bytearray) -> None:
        self._zlib = zlib.decompressobj()
        # In steps, because zlib copies whatever input a call leaves over.
        self._steps = (
            compressed[start : start + _INFLATE_STEP]
            for start in range(0, len(compressed), _INFLATE_STEP)
        )

    def read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            step = self._zlib.unconsumed_tail or next(self._steps, b"")
            piece = self._zlib.decompress(step, size - len(data))
            if not piece and (not step or self._zlib.eof):
                raise EOFError("the rows end early")
            data += piece
        return data
