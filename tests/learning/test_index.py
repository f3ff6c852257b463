import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saltag.learning import shortlist
from saltag.learning.index import Index, index_name
from saltag.learning.packing import FLOATS, ROOTS
from saltag.learning.ridge import RidgeVote
from saltag.learning.searchers import KdTree, ProductQuantizer
from saltag.learning.store import Record, Store
from saltag.pipelines.registry import PIPELINES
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


@pytest.fixture(
    params=[(2000, 2000), (0, 2000), (0, 1000)], ids=["cached kd-tree", "kd-tree", "faiss"]
)
def limits(request, monkeypatch):
    """Each way to search network vectors, at a size that is quick to build."""
    cache_limit, tree_limit = request.param
    monkeypatch.setattr(shortlist, "_CACHE_LIMIT", cache_limit)
    monkeypatch.setattr(shortlist, "_BATCH", 1024)
    monkeypatch.setattr(shortlist, "_TREE_AXES", 64)
    monkeypatch.setattr(shortlist, "_QUANTIZED_AXES", 64)
    monkeypatch.setattr("saltag.learning.index.TREE_LIMIT", tree_limit)


def fitted(labelled):
    """The records and their index, from pairs of a vector and a label."""
    store = Store(DIMENSIONS, ROOTS)
    records = sorted(example(*pair).record(ROOTS) for pair in labelled)
    space = RidgeVote().fit(store.vectors(records), [record.labels for record in records])
    return records, Index(space, store, records)


def pictures_of(world, labels, count):
    return [(world.picture(str(row % labels)), str(row % labels)) for row in range(count)]


def brute_force(space, records, query):
    points = space.embed(Store(DIMENSIONS, ROOTS).vectors(records))
    distances = np.linalg.norm(points - space.embed(query[None]), axis=1)
    return [records[row] for row in np.argsort(distances)]


def test_the_shortlist_holds_the_true_neighbours_and_follows_changes(limits):
    world = World()
    records, index = fitted(pictures_of(world, labels=30, count=1500))
    for label in range(10):
        query = world.picture(str(label))
        first, second, *others = brute_force(index.space, records, query)[:6]
        assert index.search(query, 32, 32).records[:6] == [first, second, *others]
        relabelled = Record(second.id, ("relabelled",), second.packed)
        index.remove(first.id)
        index.add(relabelled)
        assert index.search(query, 32, 32).records[:5] == [relabelled, *others]


def test_the_search_widens_past_removed_examples(limits):
    world = World()
    records, index = fitted(pictures_of(world, labels=30, count=1500))
    query = world.picture("0")
    *removed, last_but_one, last = brute_force(index.space, records, query)
    for record in removed:
        index.remove(record.id)
    assert index.search(query, 4, 4).records == [last_but_one, last]
    index.remove(last.id)
    index.remove(last_but_one.id)
    assert index.search(query, 4, 4).records == []


def test_two_builds_find_the_same(limits):
    world = World(spread=3)
    labelled, query = pictures_of(world, labels=30, count=1500), world.direction()
    first, second = (fitted(labelled)[1].search(query, 32, 32) for _ in range(2))
    assert first.records == second.records


@pytest.mark.parametrize("crowds", [[1200], [700, 700]], ids=["one crowd", "two crowds"])
def test_a_crowd_does_not_keep_a_rare_label_from_the_vote(limits, crowds):
    world = World()
    scene = world.direction()
    labelled = [(world.near(scene, 2), "rare") for _ in range(5)]
    for label, size in enumerate(crowds):
        labelled += [(world.near(scene, 0.1), str(label)) for _ in range(size)]
    found = fitted(labelled)[1].search(scene, 128, per_label=32)
    assert ("rare",) not in found.labels[:128]
    assert found.labels.count(("rare",)) == 5


@pytest.mark.parametrize("count", [1, 2, 200])
def test_identical_vectors_are_all_found(count):
    store, vector = Store(DIMENSIONS, ROOTS), World().direction()
    records = [Record(f"{row:02x}", ("a",), ROOTS.pack(vector)) for row in range(count)]
    space = RidgeVote().fit(store.vectors(records), [("a",)] * count)
    found = Index(space, store, records).search(vector, 128, 64)
    assert sorted(found.records) == records


@pytest.mark.parametrize("pipeline", PIPELINES.values(), ids=PIPELINES)
@pytest.mark.parametrize("count", [1, 300, 301])
def test_the_name_is_that_of_what_searches(pipeline, count, monkeypatch):
    monkeypatch.setattr("saltag.learning.index.TREE_LIMIT", 300)
    store, vectors = Store(64, FLOATS), np.random.default_rng(0).random((count, 64), np.float32)
    records = [Record(f"{row:04x}", ("a",), FLOATS.pack(v)) for row, v in enumerate(vectors)]
    index = Index(pipeline.method.fit(vectors, [("a",)] * count), store, records)
    names = {KdTree: "kd-tree", ProductQuantizer: "faiss-pq"}
    built = [names[type(part._searcher)] for part in index._fitted]
    assert built == [index_name(pipeline.method, count)]
    assert (built == ["faiss-pq"]) == (count > 300 and bool(pipeline.models))
