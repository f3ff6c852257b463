import io

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from saltag.errors import DamagedPicture
from saltag.vision.decode import decode
from tests.support.shapes import disc


def test_the_bundled_libheif_has_the_security_fixes():
    assert tuple(map(int, pillow_heif.libheif_version().split("."))) >= (1, 23, 7)


def test_a_picture_is_read_whole_or_refused():
    pixels, file = disc()[0], io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(pixels)).save(file, quality=95)
    assert np.abs(decode(file.getvalue()).pixels.astype(int) - pixels).mean() < 3
    with pytest.raises(DamagedPicture):
        decode(file.getvalue()[:-200])
