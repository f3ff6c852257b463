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
_HEADER = (b"IHDR", b"PLTE", b"tRNS")
_METADATA = (b"iCCP", b"eXIf")
_MAX_PIXELS_AT_ONCE = 16_000_000
_INFLATE_STEP = 1 << 16
_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
"""By colour type."""
_MODE_WITH_BYTES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def read(data: bytes, request: Request) -> Frame:
    chunks = {kind: bytes(body) for kind, body in _chunks(data) if kind in _HEADER + _METADATA}
    width, height, depth, colour_type, interlaced = struct.unpack(">IIBB2xB", chunks[b"IHDR"])
    request.admit((width, height))
    exif, profile = chunks.get(b"eXIf"), _profile(chunks.get(b"iCCP", b""))
    in_bands = width * height > _MAX_PIXELS_AT_ONCE and not interlaced

    bare = io.BytesIO()
    bare.write(data[:_SIGNATURE_BYTES])
    bare.writelines(_chunk(kind, chunks[kind]) for kind in _HEADER if kind in chunks)
    bare.writelines(_chunk(b"IDAT", step) for step in ([b""] if in_bands else _compressed(data)))
    bare.seek(0)
    image = PngImageFile(bare)
    _fit_colour_key(image, depth)
    if not in_bands:
        return whole_frame(image, exif=exif, profile=profile)
    bands = partial(_bands, image, data, depth * _CHANNELS[colour_type])
    return Frame(image.size, image.size, bands, orientation_in(exif), profile)


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    view = memoryview(data)
    start = _SIGNATURE_BYTES
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"IEND" or not kind.isalpha():
            return
        yield kind, view[start + 8 : start + 8 + length]
        start += length + 12


def _compressed(data: bytes) -> Iterator[memoryview]:
    """The compressed rows in small steps, because zlib copies the input that a call leaves over."""
    for kind, body in _chunks(data):
        if kind == b"IDAT":
            for start in range(0, len(body), _INFLATE_STEP):
                yield body[start : start + _INFLATE_STEP]


def _chunk(kind: bytes, body: bytes | memoryview) -> bytes:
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


def _bands(header: PngImageFile, data: bytes, pixel_bits: int, rows: int) -> Iterator[Image.Image]:
    """Pillow undoes the filters of each band as a picture of its own, topped by the row above."""
    row_bytes = -(-header.width * pixel_bits // 8)
    pixel_bytes, raw_mode = max(1, pixel_bits // 8), header.tile[0].args
    # Filters treat each byte of a pixel apart, so the low bytes of 16-bit colour can go first.
    stride = 1
    if pixel_bytes not in _MODE_WITH_BYTES:
        stride, raw_mode = 2, header.mode
    carrier = _MODE_WITH_BYTES[pixel_bytes // stride]

    inflater = _Inflater(_compressed(data))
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
    def __init__(self, steps: Iterator[memoryview]) -> None:
        self._zlib = zlib.decompressobj()
        self._steps = steps

    def read(self, size: int) -> bytearray:
        data = bytearray()
        while len(data) < size:
            step = self._zlib.unconsumed_tail or next(self._steps, b"")
            piece = self._zlib.decompress(step, size - len(data))
            if not piece and (not step or self._zlib.eof):
                raise EOFError("the rows end early")
            data += piece
        return data
