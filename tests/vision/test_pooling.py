import numpy as np
import pytest

from saltag.vision.pooling import focus, rarity, weighted_mean


def test_one_odd_patch_outweighs_a_uniform_background():
    patches = np.tile(np.float32([3, 0]), (16, 16, 1))
    patches[2, 13] = 0, 3

    assert weighted_mean(patches, np.ones((16, 16), np.float32))[1] < 0.01
    assert weighted_mean(patches, rarity(patches))[1] > 0.9


def test_an_object_in_a_corner_outweighs_background_in_the_centre():
    log_odds = np.full((16, 16), -5, np.float32)
    log_odds[:3, :3] = 4
    weights = focus(log_odds)

    assert weights[:3, :3].sum() > 0.8 * weights.sum()


@pytest.mark.parametrize("level", [-200, 0, 200])
def test_with_no_likelier_patch_the_centre_leads(level):
    weights = focus(np.full((5, 5), level, np.float32))

    assert weights[2, 2] == weights.max() == 1
    assert weights.min() > 0
