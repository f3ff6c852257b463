import uuid

import pytest

from saltag.errors import CollectionNotFound, PipelineConflict
from tests.support.photos import photo, teach


def test_create_read_change_and_delete(server):
    name = str(uuid.uuid4())
    url, collection = f"/v1/admin/collections/{name}", server.client.collection(name)

    assert server.http.put(url).status_code == 201
    # As `curl -d` sends it.
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert server.http.put(url, content='{"pipeline": "dinov2"}', headers=form).status_code == 200
    with pytest.raises(PipelineConflict):
        collection.create(pipeline="lps")
    assert collection.change(strictness=0.8).strictness == 0.8

    info = collection.wait_until_settled()
    assert (info.pipeline, info.examples, info.labels, info.revision) == ("dinov2", 0, {}, 1)
    assert info.index == "kd-tree"
    assert info in server.client.collections().items
    collection.delete()
    with pytest.raises(CollectionNotFound):
        collection.info()


def test_an_empty_collection_changes_pipeline_at_once(collection):
    collection.create()
    info = collection.change(pipeline="asaltag")
    assert (info.pipeline, info.recomputing) == ("asaltag", None)


def test_a_changed_pipeline_answers_like_one_that_was_there_from_the_start(server, collection):
    collection.create(pipeline="asaltag")
    teach(collection, "cat", "coffee", each=3)
    collection.add(photo("rocket"), review=True)
    collection.change(pipeline="dinov2")
    late = collection.add(photo("brick"), negative=True)
    info = collection.wait_until_settled()
    assert (info.pipeline, info.recomputing) == ("dinov2", None)

    fresh = server.new_collection()
    teach(fresh, "cat", "coffee", each=3)
    fresh.add(photo("brick"), negative=True)
    for each in (collection, fresh):
        each.add(photo("rocket"), "rocket")
        each.wait_until_settled()
    changed, expected = (
        each.classify(photo("cat", 9), neighbors=20) for each in (collection, fresh)
    )
    assert (changed.neighbors, changed.candidates) == (expected.neighbors, expected.candidates)
    assert late.id in [neighbor.id for neighbor in changed.neighbors]
