import io

import numpy as np
import pytest
from PIL import Image

from saltag.vision.decode import decode
from saltag.vision.rendering import render


@pytest.fixture(params=[None, 50], ids=["full size", "reduced"])
def draw(request):
    """Renders a red picture, stored on its side and 600 by 800 upright, with a salient top half."""
    file, orientation = io.BytesIO(), Image.Exif()
    orientation[0x0112] = 6
    Image.new("RGB", (800, 600), (200, 0, 0)).save(file, "JPEG", exif=orientation)
    picture = decode(file.getvalue(), min_side=request.param)
    saliency = np.full(picture.pixels.shape[:2], 0.2, np.float32)
    saliency[: len(saliency) // 2] = 0.8
    return lambda output: np.asarray(
        Image.open(io.BytesIO(render(file.getvalue(), saliency, picture, output)), formats=["PNG"])
    )


def test_a_map_keeps_its_levels(draw):
    levels = draw("map")

    assert levels.shape == (800, 600)
    assert (levels[0, 0], levels[-1, -1]) == (204, 51)


def test_a_mask_is_black_and_white(draw):
    mask = draw("mask")

    assert np.unique(mask).tolist() == [0, 255]
    assert mask[:390].all()
    assert not mask[410:].any()


def test_a_cutout_keeps_the_object_and_nothing_of_the_background(draw):
    cutout = draw("cutout")

    assert cutout.shape == (800, 600, 4)
    assert np.allclose(cutout[:380], (200, 0, 0, 255), atol=2)
    assert not cutout[420:].any()
