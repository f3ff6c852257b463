import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from saltag.learning.review import review_order
from tests.support.vectors import World, example, learned


def test_each_new_kind_of_picture_comes_once_before_anything_repeats():
    world = World()
    classifier = learned(world.examples(known=10, also=10))
    kinds = ["known"] * 40 + ["few"] * 4 + ["many"] * 25 + ["some"] * 10
    order = review_order(classifier, np.array([world.picture(kind) for kind in kinds]))
    assert [kinds[row] for row in order[:3]] == ["many", "some", "few"]
    assert {kinds[row] for row in order[-30:]} == {"known"}


def test_an_empty_collection_starts_with_one_picture_of_each_group():
    world = World()
    kinds = [*"abcd"] * 8
    order = review_order(learned([]), np.array([world.picture(kind) for kind in kinds]))
    assert {kinds[row] for row in order[:4]} == {*"abcd"}


@given(st.lists(st.integers(0, 3), min_size=1, max_size=12), st.integers(0, 2))
def test_every_picture_is_listed_once_even_among_identical_ones(choices, taught):
    world = World()
    vectors = np.array([world.direction() for _ in range(4)])[choices]
    order = review_order(learned(world.examples(a=taught)), vectors)
    assert sorted(order) == list(range(len(choices)))


def test_weighed_evenly_pictures_with_two_labels_do_not_crowd_out_those_with_one():
    world = World()
    both = [example(world.picture("pair"), "cat", "dog") for _ in range(5)]
    classifier = learned(both + world.examples(known=5))
    kinds = ["known"] * 30 + ["pair"] * 10
    vectors = np.array([world.picture(kind) for kind in kinds])
    assert {kinds[row] for row in review_order(classifier, vectors)[:10]} == {"pair"}
    assert {kinds[row] for row in review_order(classifier, vectors, evenly=True)[:5]} == {*kinds}
