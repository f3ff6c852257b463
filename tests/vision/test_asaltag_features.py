import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops
from skimage.filters import threshold_otsu
from skimage.measure import moments_central, moments_hu, moments_normalized

from saltag.vision import asaltag_features as asaltag
from tests.support.shapes import noise


def test_block_truncation_by_hand():
    red, green, blue = [0, 2, 10, 20], [7, 7, 7, 7], [1, 2, 2, 3]
    colours = np.uint8([red, green, blue]).T
    expected = [15, 5, 1, 1, 0, 0, 7, 0, 3, 0, 5 / 3, 2**0.5 / 3]
    assert asaltag.block_truncation(colours) == pytest.approx(expected)


def test_co_occurrence_by_hand():
    grey = np.uint8([[0, 0, 0, 0, 2, 99]])
    energy, entropy, contrast, homogeneity = asaltag.co_occurrence(grey, grey < 99).reshape(4, 12)
    assert energy[0] == pytest.approx(0.75**2 + 0.25**2)
    assert entropy[0] == pytest.approx(-0.75 * np.log(0.75) - 0.25 * np.log(0.25))
    assert contrast[[0, 4, 8]] == pytest.approx([4 / 4, 4 / 3, 4 / 2])
    assert homogeneity[:4] == pytest.approx([0.75 + 0.25 / 5, 0, 0, 0])


def test_co_occurrence_agrees_with_scikit_image():
    grey = noise(30, 40)[..., 0] // 16 * 17
    matrices = graycomatrix(grey, [1, 2, 3], np.arange(4) * np.pi / 4, normed=True)
    expected = [
        graycoprops(matrices, name) for name in ("ASM", "entropy", "contrast", "homogeneity")
    ]
    assert asaltag.co_occurrence(grey, grey >= 0) == pytest.approx(np.ravel(expected))


def test_hu_moments_agree_with_scikit_image_and_survive_a_turn():
    grey = np.tril(noise(30, 40)[..., 0])
    # scikit-image takes rows as x, which mirrors the picture.
    expected = moments_hu(moments_normalized(moments_central(grey.T.astype(float))))
    assert asaltag.hu_moments(grey) == pytest.approx(expected, rel=1e-6, abs=0)
    assert asaltag.hu_moments(np.rot90(grey)) == pytest.approx(expected, rel=1e-6, abs=0)
    assert not asaltag.hu_moments(np.zeros_like(grey)).any()


def test_the_mask_is_otsus_and_never_empty():
    levels = noise(20, 20)[..., 0]
    assert np.array_equal(
        asaltag.otsu_mask(levels / np.float32(255)), levels > threshold_otsu(levels)
    )
    assert asaltag.otsu_mask(np.zeros((4, 4), np.float32)).all()


def test_features_come_in_the_papers_order_and_see_only_the_object():
    picture = np.full((4, 4, 3), (100, 200, 50), np.uint8)
    mask = np.zeros((4, 4), bool)
    mask[:, :2] = True
    picture[~mask] = noise(8, 1)[:, 0]
    vector = asaltag.features(picture, mask)
    grey = 168  # 0.2125 * 100 + 0.7154 * 200 + 0.0721 * 50
    assert vector.shape == (67,)
    assert vector[:12].tolist() == [0, 0, 100, 0, 0, 0, 200, 0, 0, 0, 50, 0]
    assert vector[12:60:12].tolist() == [1, 0, 0, 1]
    assert vector[60] == pytest.approx((0.25 + 1.25) / (8 * grey))
