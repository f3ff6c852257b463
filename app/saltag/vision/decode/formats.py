"""The formats that Pillow decodes whole. Its readers are called directly, so no other is tried."""

import io
from functools import partial

from PIL import AvifImagePlugin, ExifTags, Image
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.ImageFile import ImageFile
from PIL.TiffImagePlugin import II, MM, OPEN_INFO, TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from saltag import media
from saltag.errors import NotAPicture
from saltag.vision.decode.frame import Frame, Request, whole_frame

# Workers already use every core.
AvifImagePlugin.DEFAULT_MAX_THREADS = 1

# Pillow can unpack 64-bit float grey, which NumPy's users save, but does not list it for TIFF.
OPEN_INFO.setdefault((II, 1, (3,), 1, (64,), ()), ("F", "F;64F"))
OPEN_INFO.setdefault((MM, 1, (3,), 1, (64,), ()), ("F", "F;64BF"))


def _read(reader: type[ImageFile], data: bytes, request: Request) -> Frame:
    image = reader(io.BytesIO(data))
    request.admit(image.size)
    return whole_frame(image, exif=image.info.get("exif"), profile=image.info.get("icc_profile"))


read_avif = partial(_read, AvifImagePlugin.AvifImageFile)
read_bmp = partial(_read, BmpImageFile)
read_gif = partial(_read, GifImageFile)
read_webp = partial(_read, WebPImageFile)


class _Tiff(TiffImageFile):
    def getexif(self) -> Image.Exif:
        """Pillow turns a TIFF by this while loading. The rest is unneeded, and may be damaged."""
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = self.tag_v2.get(ExifTags.Base.Orientation, 1)
        return exif

    @property
    def is_preview(self) -> bool:
        return self.tag_v2.get(ExifTags.Base.NewSubfileType) == 1

    @property
    def is_camera_raw(self) -> bool:
        """Most RAW formats are TIFFs whose first picture is a preview of the sensor's data."""
        has_hidden_picture = self.is_preview and ExifTags.Base.SubIFDs in self.tag_v2
        return has_hidden_picture or ExifTags.Base.DNGVersion in self.tag_v2


def read_tiff(data: bytes, request: Request) -> Frame:
    image = _Tiff(io.BytesIO(data))
    if image.is_camera_raw:
        raise NotAPicture(media.unreadable_kind("a camera RAW file"))
    if image.is_preview and image.is_animated:
        image.seek(1)
    request.admit(image.size)
    return whole_frame(image, profile=image.info.get("icc_profile"))
