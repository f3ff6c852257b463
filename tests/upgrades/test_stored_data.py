"""What release 0.1.0 stored opens whole. Only the API is used, so this holds across migrations."""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest

from saltag.schemas.examples import example_id
from tests.support.server import Server, wait_for
from tests.upgrades.contents import collection_contents, server_contents
from tests.upgrades.pictures import drawing

RECORDED = Path(__file__).with_name("0.1.0")
SHAPES = "/v1/admin/collections/shapes"


def facts(database):
    return json.loads((RECORDED / f"{database}.json").read_text())


def unpacked(name):
    return gzip.decompress((RECORDED / name).read_bytes())


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def database(request):
    return request.param


@pytest.fixture(scope="module")
def upgraded(database, request, tmp_path_factory, model_dir):
    """Today's server on the old database; `found` is what it held before any test wrote to it."""
    data_dir = tmp_path_factory.mktemp("upgraded") / "data"
    data_dir.mkdir()
    database_url = None
    if database == "postgres":
        database_url = request.getfixturevalue("postgres").new_database()
        with psycopg.connect(database_url) as connection:
            connection.execute(unpacked("postgres.sql.gz"))
    else:
        (data_dir / "saltag.db").write_bytes(unpacked("saltag.db.gz"))
    with Server(data_dir, model_dir, database_url=database_url) as server:
        for collection in server.client.collections().items:
            server.client.collection(collection.name).wait_until_settled()
        yield SimpleNamespace(server=server, found=server_contents(server.http), **facts(database))


def as_far_as(recorded, found):
    """`found`, without the fields that the API has gained since `recorded`."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        return {key: as_far_as(recorded[key], found[key]) for key in recorded.keys() & found.keys()}
    if isinstance(recorded, list) and isinstance(found, list) and len(recorded) == len(found):
        return [*map(as_far_as, recorded, found)]
    return found


def lessons(examples):
    return {item["id"]: (item["state"], item["labels"], item["refs"]) for item in examples}


def test_every_example_label_ref_batch_key_and_setting_is_found(upgraded):
    assert upgraded.found["collections"].keys() == upgraded.contents["collections"].keys()
    assert as_far_as(upgraded.contents, upgraded.found) == upgraded.contents


@pytest.mark.parametrize("name", ["shapes", "paper", "studio"])
def test_every_picture_is_found(upgraded, name):
    collection = upgraded.server.client.collection(name)
    for example in upgraded.contents["collections"][name]["examples"]:
        if "ring.png" not in example["refs"]:  # The test of undo deletes this one.
            assert example_id(collection.image(example["id"])) == example["id"]
            assert collection.thumbnail(example["id"]).startswith(b"\xff\xd8")


@pytest.mark.parametrize(("name", "subject"), [("shapes", "square"), ("paper", "triangle")])
def test_the_stored_vectors_answer(upgraded, name, subject):
    answer = upgraded.server.client.collection(name).classify(drawing(subject, 1))
    assert answer.candidates[0].label == subject
    assert answer.neighbors[0].refs == [f"{subject}/1.png"]
    assert answer.neighbors[0].distance < 0.05


@pytest.mark.parametrize(
    ("key", "statuses"),
    [
        ("admin", [200, 200, 200, 200]),
        ("query", [200, 200, 403, 403]),
        ("tied admin", [200, 403, 200, 403]),
        ("tied query", [200, 403, 403, 403]),
        ("revoked", [401, 401, 401, 401]),
    ],
)
def test_a_key_may_do_what_it_could(upgraded, key, statuses):
    with upgraded.server.http_with(upgraded.secrets[key]) as http:
        responses = [
            http.post("/v1/collections/shapes/classify", content=drawing("square", 1)),
            http.post("/v1/collections/studio/classify", content=drawing("square", 1)),
            http.get(SHAPES),
            http.get("/v1/admin/keys"),
        ]
    assert [response.status_code for response in responses] == statuses
    if responses[0].is_success:
        assert responses[0].json()["neighbors"][0]["refs"] == ["square/1.png"]


def test_a_batch_that_relabelled_can_be_undone(upgraded):
    recorded = upgraded.contents["collections"]["shapes"]["examples"]
    ids = {ref: example["id"] for example in recorded for ref in example["refs"]}
    expected = lessons(recorded) | {
        ids["disc/0.png"]: ("labelled", ["disc"], ["disc/0.png"]),
        ids["again.png"]: ("labelled", ["disc"], ["disc/1.png"]),
        ids["waited.png"]: ("review", [], ["waited.png"]),
    }
    del expected[ids["ring.png"]]

    assert upgraded.server.client.collection("shapes").undo("second").deleted == 1
    assert lessons(collection_contents(upgraded.server.http, "shapes")["examples"]) == expected


def test_only_the_label_studio_project_that_taught_is_bound(upgraded):
    client, project = upgraded.server.client, upgraded.webhook["project"]["id"]
    for name, expected in (("studio", [project]), ("shapes", [])):
        bound = client.collection(name).label_studio_projects().items
        assert [item.id for item in bound] == expected
    with upgraded.server.http_with(client.create_key(collection="studio").key) as http:
        for asked, status in ((project, 200), (project + 1, 403)):
            body = {"project": f"{asked}.1767323045"}
            answer = http.post("/v1/integrations/label-studio/studio/setup", json=body)
            assert answer.status_code == status


def test_label_studio_can_take_back_what_it_taught(upgraded):
    studio = upgraded.server.client.collection("studio")
    assert studio.info().labels == {"disc": 1, "square": 1}
    webhook = "/v1/integrations/label-studio/studio/webhook"
    upgraded.server.http.post(webhook, json=upgraded.webhook).raise_for_status()
    wait_for(lambda: studio.info().labels == {"square": 2}, seconds=30)


def test_an_export_restores(upgraded):
    recorded = facts("sqlite")["contents"]["collections"]["shapes"]
    collection = upgraded.server.new_collection()
    collection.import_archive(RECORDED / "shapes.zip")
    found = collection_contents(upgraded.server.http, collection.name)

    assert lessons(found["examples"]) == lessons(recorded["examples"])
    assert as_far_as(recorded["labels"], found["labels"]) == recorded["labels"]
    for setting in ("pipeline", "strictness", "review_limit"):
        assert found["info"][setting] == recorded["info"][setting]
    assert all(example_id(collection.image(id_)) == id_ for id_ in lessons(found["examples"]))


def test_a_picture_edited_before_the_upgrade_outlives_its_batch(start_server, tmp_path):
    recorded = facts("sqlite")["contents"]["collections"]["shapes"]["examples"]
    ids = {ref: example["id"] for example in recorded for ref in example["refs"]}
    edited, renamed, restored = (ids[f"square/{number}.png"] for number in range(3))
    # As 0.1.0 logs an undo that restores two pictures' labels, an edit, and a rename.
    log = [[edited, restored], [edited], [renamed, None]]
    path = tmp_path / "data" / "saltag.db"
    path.parent.mkdir()
    path.write_bytes(unpacked("saltag.db.gz"))
    with closing(sqlite3.connect(path)) as old, old:
        old.executemany(
            "INSERT INTO changes (collection_id, revision, example_id)"
            " SELECT id, revision + ?, ? FROM collections WHERE name = 'shapes'",
            [(step, touched) for step, entry in enumerate(log, 1) for touched in entry],
        )
    shapes = start_server().client.collection("shapes")
    shapes.undo("first")
    assert [found.id for found in shapes.look_up([edited, renamed, restored]).items] == [edited]
