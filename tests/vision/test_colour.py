import numpy as np
import pytest

from saltag.vision.colour import HISTOGRAM_LENGTH, colour_histogram

EVENLY = np.ones((1, 1), np.float32)


def stripes(*colours):
    return np.array([colours], np.uint8).repeat(64, axis=1)


def test_each_colour_gets_the_square_root_of_its_share():
    red, blue = (255, 0, 0), (0, 0, 255)
    histogram = colour_histogram(stripes(red, red, red, blue), EVENLY)

    assert sorted(histogram[histogram > 0]) == pytest.approx([0.25**0.5, 0.75**0.5])


def test_weights_choose_whose_colours_count():
    green, white = (0, 200, 0), (255, 255, 255)
    on_the_left = np.array([[1, 0, 0, 0]], np.float32)

    assert colour_histogram(stripes(green, white), on_the_left) == pytest.approx(
        colour_histogram(stripes(green), EVENLY)
    )


def test_the_reddest_of_purples_still_has_a_bin():
    assert colour_histogram(stripes((255, 0, 1)), EVENLY).shape == (HISTOGRAM_LENGTH,)
