import numpy as np

from saltag.regions import Regions, pack, unpack


def test_packing_keeps_boxes_exactly_and_a_lone_odd_patch_closely():
    rng = np.random.default_rng(0)
    patches = 5 + rng.normal(0, 0.01, (20, 30, 256)).astype(np.float32)
    patches[3, 4] += rng.normal(0, 1, 256)
    regions = Regions(
        rng.random((9, 4), np.float32), rng.random((9, 3)), np.ones((9, 8), np.float32), patches
    )

    data = pack(regions)
    boxes, colours, tokens, unpacked = unpack(data)

    assert len(data) < 0.55 * patches.size
    np.testing.assert_array_equal(boxes, regions.boxes)
    np.testing.assert_array_equal(colours, regions.colours)
    np.testing.assert_allclose(tokens, 1)
    assert np.linalg.norm((unpacked - patches)[3, 4]) < 0.12 * np.linalg.norm(patches[3, 4] - 5)
