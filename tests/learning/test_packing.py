import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from saltag.learning.packing import FLOATS, ROOTS
from saltag.vectors import unit

VECTORS = arrays(np.float32, st.integers(3, 40), elements=st.floats(-1, 1, width=32))


@pytest.mark.parametrize("packing", [FLOATS, ROOTS])
@given(vector=VECTORS)
def test_a_vector_comes_back_close_and_packs_alike_again(packing, vector):
    data = packing.pack(vector)
    unpacked = packing.unpack(data)
    assert len(data) == packing.width * len(vector)
    np.testing.assert_allclose(unpacked, vector, atol=0.008)
    np.testing.assert_array_equal(packing.unpack(data + data), np.tile(unpacked, 2))
    np.testing.assert_array_equal(packing.unpack(packing.pack(unpacked)), unpacked)


@pytest.mark.parametrize("packing", [FLOATS, ROOTS])
def test_a_value_that_is_not_finite_is_never_stored(packing):
    with pytest.raises(ValueError, match="finite"):
        packing.pack(np.float32([0, np.nan]))


def test_roots_hardly_move_a_long_unit_vector():
    (vector,) = unit(np.random.default_rng(0).standard_normal((1, 1512), np.float32))
    assert np.linalg.norm(ROOTS.unpack(ROOTS.pack(vector)) - vector) < 0.03
