import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saltag.learning.index import SCAN_LIMIT, Index
from saltag.learning.packing import FLOATS, ROOTS
from saltag.learning.ridge import RidgeVote
from saltag.learning.store import Record, Store
from tests.support.vectors import DIMENSIONS, Plain, World, example

# So few values that duplicates and ties are the rule.
grid_points = st.tuples(*[st.integers(-2, 2)] * 3)
ids = st.integers(0, 40).map("{:02x}".format)


def ids_of(found):
    return [record.id for record in found.records]


@given(
    settled=st.dictionaries(ids, grid_points, min_size=1),
    changes=st.lists(st.tuples(ids, st.none() | grid_points)),
    query=grid_points,
    count=st.integers(1, 50),
)
def test_search_equals_brute_force(settled, changes, query, count):
    store = Store(3, FLOATS)
    index = Index(
        Plain(), store, [Record(key, (), FLOATS.pack(p)) for key, p in sorted(settled.items())]
    )
    points, query = dict(settled), np.array(query, np.float32)
    for key, point in [("ff", None), *changes]:
        if point is None:
            points.pop(key, None)
            index.remove(key)
        else:
            points[key] = point
            index.add(Record(key, (), FLOATS.pack(point)))

        expected = sorted((np.linalg.norm(query - p), key) for key, p in points.items())[:count]
        found = index.search(query, count, count)
        assert ids_of(found)[:count] == [key for _, key in expected]
        np.testing.assert_allclose(found.distances[:count], [d for d, _ in expected], atol=1e-5)


def test_the_shortlist_holds_the_true_neighbours_and_follows_changes():
    world, store = World(), Store(DIMENSIONS, ROOTS)
    labels = [(str(row % 60),) for row in range(SCAN_LIMIT + 500)]
    records = [Record(f"{i:04x}", n, ROOTS.pack(world.picture(*n))) for i, n in enumerate(labels)]
    vectors = store.vectors(records)
    space = RidgeVote().fit(vectors, labels)
    index, points = Index(space, store, records), space.embed(vectors)

    for label in range(20):
        query = world.picture(str(label))
        rows = np.argsort(np.linalg.norm(points - space.embed(query[None]), axis=1))[:6]
        expected = [records[row].id for row in rows]
        assert ids_of(index.search(query, 128, 128))[:6] == expected
        index.remove(expected[0])
        index.add(Record(expected[1], ("relabelled",), records[rows[1]].packed))
        found = index.search(query, 128, 128)
        assert ids_of(found)[:5] == expected[1:]
        assert found.labels[0] == ("relabelled",)


@pytest.mark.parametrize("crowd", [1000, SCAN_LIMIT], ids=["scanned", "sieved"])
def test_a_crowd_does_not_keep_a_rare_label_from_the_vote(crowd):
    world, store = World(), Store(DIMENSIONS, ROOTS)
    scene = world.direction()
    examples = [example(world.near(scene, 0.1), "common") for _ in range(crowd)]
    examples += [example(world.near(scene, 2), "rare") for _ in range(5)]
    records = sorted(one.record(ROOTS) for one in examples)
    plain_sphere = RidgeVote(whitening=0).fit(scene[None], [()])
    found = Index(plain_sphere, store, records).search(scene, 128, per_label=64)
    assert set(found.labels[:128]) == {("common",)}
    assert found.labels.count(("rare",)) == 5
