from contextlib import closing

import pytest
from sqlalchemy import select, update

from saltag.errors import Recomputing
from saltag.pipelines.registry import PIPELINES
from saltag.settings import Settings
from saltag.storage.database import open_database
from saltag.storage.tables import collections, originals, vectors
from tests.support.photos import photo, teach
from tests.support.server import wait_for

CLASSIFY = "/v1/collections/pets/classify"


def database_of(server):
    return closing(open_database(Settings(**server.settings)))


def stored_recipes(server):
    with database_of(server) as database, database.read() as connection:
        return list(connection.scalars(select(vectors.c.recipe)))


def pretend_recipe(server, recipe):
    """Leave the database as another release would have."""
    with database_of(server) as database, database.write() as connection:
        connection.execute(update(collections).values(recipe=recipe))
        connection.execute(update(vectors).values(recipe=recipe, data=b"of another kind"))


def test_the_old_pipeline_answers_until_the_new_one_is_whole(start_server, database_url):
    server = start_server(database_url=database_url)
    pets = server.client.collection("pets")
    teach(pets, "cat", "coffee", each=12)
    pets.wait_until_settled()
    before = pets.classify(photo("cat", 99))

    # Live requests go first, so this one is answered long before the slow pipeline is done.
    pets.change(pipeline="lps")
    assert pets.classify(photo("cat", 99)).neighbors == before.neighbors
    wait_for(lambda: pets.info().recomputing.done, pause=0.01)
    server.process.kill()
    assert stored_recipes(server).count(PIPELINES["dinov2"].recipe) == 24

    server.restart()
    pets = server.client.collection("pets")
    assert pets.wait_until_settled().pipeline == "lps"
    assert stored_recipes(server) == [PIPELINES["lps"].recipe] * 24
    assert pets.classify(photo("coffee", 3)).neighbors[0].refs == ["coffee/3.jpg"]


def test_another_releases_recipe(start_server, database_url):
    server = start_server(database_url=database_url)
    pets = server.client.collection("pets")
    teach(pets, "cat", "coffee")
    before = pets.classify(photo("cat", 9))

    with server.workers_frozen():
        pretend_recipe(server, "dinov2/0")
        refusal = server.http.post(CLASSIFY, content=photo("cat", 9))
        assert not pets.info().settled
    problem = refusal.json()
    assert (refusal.status_code, problem["code"]) == (503, Recomputing.code)
    assert (problem["done"], problem["total"]) == (0, 4)
    # The SDK waits it out.
    assert pets.classify(photo("cat", 9)).neighbors == before.neighbors

    pretend_recipe(server, "dinov2/999")
    assert "newer Saltag" in server.http.post(CLASSIFY, content=photo("cat")).json()["detail"]
    assert pets.info().recomputing is None


def test_a_picture_that_holds_up_a_change_is_named(start_server):
    server = start_server()
    pets = server.client.collection("pets")
    spoilt = pets.add(photo("cat"), "cat").id
    with database_of(server) as database, database.write() as connection:
        connection.execute(update(originals).values(data=b"no picture"))
    pets.change(pipeline="lps")
    with pytest.raises(Recomputing, match=spoilt):
        pets.wait_until_settled()

    pets.change(pipeline="dinov2")
    with server.workers_frozen():
        assert pets.change(pipeline="asaltag").recomputing.error is None
    pets.delete_example(spoilt)
    wait_for(lambda: pets.info().pipeline == "asaltag")
