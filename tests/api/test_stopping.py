"""Deleting the collection, or revoking the key, stops work on many pictures."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from saltag import Client
from saltag.errors import CollectionNotFound, Unauthorized
from saltag.schemas import ImportOptions
from tests.support.photos import folder_of, labelled_files, photo, teach, zipped
from tests.support.server import wait_for

pytestmark = pytest.mark.slow

FILES = labelled_files("rocket", each=20)


@pytest.fixture(params=["delete", "delete and make again", "revoke"])
def interruption(request, server, collection):
    """The collection as the worker's key sees it, the interruption, and the error that follows."""
    key = server.client.create_key("admin")

    def interrupt():
        if request.param == "revoke":
            server.client.revoke_key(key.id)
            return collection.info().examples
        collection.delete()
        return collection.create().examples if "again" in request.param else None

    with Client(server.url, key=key.key) as client:
        error = Unauthorized if request.param == "revoke" else CollectionNotFound
        yield client.collection(collection.name), interrupt, error


def examples_in(server, collection):
    return {c.name: c.examples for c in server.client.collections().items}.get(collection.name)


@pytest.mark.parametrize("work", ["import_archive", "learn", "evaluate_archive"])
def test_pictures_in_hand_are_not_stored_and_no_others_follow(
    server, collection, interruption, work, tmp_path
):
    theirs, interrupt, error = interruption
    teach(collection, "cat", each=1)
    source = folder_of(tmp_path, {"all.zip": zipped(FILES)}) / "all.zip"
    before = server.jobs_started()

    with ThreadPoolExecutor() as threads:
        with server.workers_frozen():
            running = threads.submit(getattr(theirs, work), source)
            wait_for(lambda: server.jobs_started() > before)
            left = interrupt()
        with pytest.raises(error):
            running.result()

    assert examples_in(server, collection) == left
    assert server.jobs_started() - before < 8


def test_learning_into_a_new_collection_stops_between_two_requests(
    server, collection, interruption, tmp_path
):
    theirs, interrupt, error = interruption
    left = []

    with pytest.raises(error):
        theirs.learn(
            folder_of(tmp_path, FILES), on_progress=lambda _: left or left.append(interrupt())
        )

    assert [examples_in(server, collection)] == left


@pytest.mark.parametrize("route", ["import", "evaluation"])
def test_it_also_counts_while_the_zip_is_being_uploaded(server, collection, route):
    teach(collection, "cat", each=1)
    archive = zipped(FILES)

    def upload():
        # Far more than a socket holds, so the server has begun to read before this goes on.
        yield bytes(32 * 1024**2)
        collection.delete()
        collection.create()
        yield archive

    answer = server.http.post(f"/v1/admin/collections/{collection.name}/{route}", content=upload())

    assert (answer.json()["code"], collection.info().examples) == ("collection_not_found", 0)


def test_a_stream_of_progress_ends_with_the_reason(server, collection):
    path = f"/v1/admin/collections/{collection.name}/import"
    archive, headers = (
        zipped(labelled_files("rocket", each=200)),
        {"Accept": "application/x-ndjson"},
    )
    with server.http.stream("POST", path, content=archive, headers=headers) as response:
        lines = response.iter_lines()
        next(lines)
        collection.delete()
        *_, last = lines
    assert json.loads(last)["code"] == "collection_not_found"
    assert examples_in(server, collection) is None


def test_the_id_of_another_collection_opens_neither(server, collection):
    other = server.new_collection()
    options = ImportOptions(collection_id=other.create().id)
    with pytest.raises(CollectionNotFound):
        collection.import_archive(zipped({"cat/0.jpg": photo("cat")}), options)
    assert (examples_in(server, collection), other.info().examples) == (None, 0)
