import numpy as np
import pytest

from saltag.vision.saliency.lps import cues, objectness
from saltag.vision.saliency.lps.edges import canny
from tests.support.shapes import AWKWARD, GREY, RED, disc


def windows(*boxes):
    return np.array(boxes).T


def test_the_spectral_residual_picks_out_what_does_not_repeat():
    plane = np.tile(np.float32([40, 90]), (32, 16))
    plane[20:23, 8:11] = 255
    residual = cues.spectral_residual(plane)
    assert residual[21, 9] > 0.8
    assert residual[:10, 20:].max() < 0.2


def test_multiscale_saliency_counts_only_values_that_reach_the_threshold():
    residual = np.array([[0.9, 0.1, 0.0], [0.5, 0.2, 0.0]])
    found = cues.multiscale_saliency(
        residual, 0.5, windows((0, 0, 2, 2), (0, 0, 1, 2), (1, 0, 3, 2))
    )
    assert found == pytest.approx([1.4 * 2 / 4, 1.4, 0])


def test_colour_contrast_compares_a_window_with_its_surround():
    picture = np.full((40, 40, 3), GREY, np.uint8)
    picture[10:20, 10:20] = RED
    exact, half, ground, whole = (
        (10, 10, 20, 20),
        (10, 10, 30, 20),
        (30, 30, 36, 36),
        (0, 0, 40, 40),
    )
    found = cues.colour_contrast(picture, windows(exact, half, ground, whole))
    assert found == pytest.approx([2, 0.5**2 / 0.5 + 0.5**2 / 1.5, 0, 0])


def test_edge_density_looks_only_at_the_ring():
    edges = np.zeros((50, 50), bool)
    edges[0, :28] = edges[10:20, 10:20] = True
    # 28 by 42 is inset by 2 and 3; 6 by 6 by nothing.
    found = cues.edge_density(edges, windows((0, 0, 28, 42), (10, 10, 16, 16)))
    assert found == pytest.approx([2.5 * 28 / (28 * 42 - 24 * 36), 0])


def test_the_cues_add_as_log_odds_and_hold_their_end_values():
    chances = objectness.object_chance(*np.array([[25, 999], [0.2, 9], [1.75, 9]]))
    log_odds = np.log(chances / (1 - chances))
    assert log_odds == pytest.approx([-2.446 + 0.15, -2.446 + 1.5 + 3 + 2.25])


def test_only_more_than_half_an_overlap_is_suppressed():
    boxes = windows((0, 0, 10, 6), (0, 0, 10, 10), (0, 5, 10, 10), (20, 20, 30, 30))
    kept = objectness.suppress_overlaps(boxes, np.array([0.5, 0.9, 0.2, 0.3]))
    assert kept.tolist() == [1, 3, 2]


def test_each_window_adds_a_gaussian_inside_itself():
    found = objectness.window_map(
        windows((0, 0, 9, 5), (12, 0, 21, 5)), np.array([0.8, 0.2]), (5, 21)
    )
    assert found[2, [4, 16, 10]] == pytest.approx([1, 0.25, 0])
    assert found[1, 6] == pytest.approx(np.exp(-((2 / 2.25) ** 2) / 2 - (1 / 1.25) ** 2 / 2))


def test_objectness_peaks_on_the_object():
    picture, mask = disc(centre=(0.3, 0.6), radius=0.2)
    found = objectness.objectness(picture, canny(picture))
    assert mask.flat[found.map.argmax()]


@pytest.mark.parametrize("name", ["black", "one pixel", "tiny", "one column"])
def test_objectness_of_awkward_pictures_is_finite(name):
    picture = AWKWARD[name]
    assert np.isfinite(objectness.objectness(picture, canny(picture)).map).all()
