import hashlib
import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from saltag import Unreachable
from saltag.errors import StorageFull
from tests.support.photos import photo, teach
from tests.support.server import have_ended, wait_for


def test_kill_9_loses_no_acknowledged_write_and_leaves_no_half_example(start_server, database_url):
    server = start_server(database_url=database_url, default_pipeline="asaltag")
    numbers, acknowledged = itertools.count(), []

    def write_until_it_dies(collection):
        with suppress(Unreachable):
            for number in numbers:
                # Large, so that the kill is likely to land inside a transaction.
                picture = photo("cat", number).ljust(3_000_000)
                acknowledged.append(collection.add(picture, ["a", "b"], refs=str(number)).id)

    for enough in (5, 12):
        family = server.process.children(recursive=True)
        with ThreadPoolExecutor() as threads:
            for _ in range(4):
                threads.submit(write_until_it_dies, server.client.collection("c"))
            wait_for(lambda enough=enough: len(acknowledged) >= enough, pause=0.011)
            server.process.kill()
        wait_for(lambda family=family: have_ended(family))
        server.restart()

    collection = server.client.collection("c")
    stored = {example.id: example for example in collection.examples()}
    assert set(acknowledged) <= stored.keys()
    for example in stored.values():
        assert (example.labels, len(example.refs)) == (["a", "b"], 1)
        assert hashlib.sha256(collection.image(example.id)).hexdigest() == example.id
    assert {n.id for n in collection.classify(photo("cat"), neighbors=100).neighbors} == {*stored}


def test_a_postgres_restart_gives_503_and_then_recovers(postgres_server, postgres):
    collection = postgres_server.new_collection()
    teach(collection, "cat", each=1)
    classify = f"/v1/collections/{collection.name}/classify"

    postgres.stop()
    try:
        refusal = postgres_server.http.post(classify, content=photo("cat"))
        probes = [postgres_server.http.get(path).status_code for path in ("/healthz", "/readyz")]
    finally:
        postgres.start()

    assert (refusal.status_code, refusal.json()["code"]) == (503, "database_unavailable")
    assert "Retry-After" in refusal.headers
    assert probes == [200, 503]
    assert collection.add(photo("coffee"), "coffee").outcome == "added"
    assert collection.classify(photo("cat")).label == "cat"


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs prlimit to stop a file")
def test_a_full_disk_gives_507_while_answers_go_on(start_server):
    server = start_server()
    collection = server.new_collection()
    teach(collection, "cat", each=1)
    large = photo("coffee").ljust(3_000_000)

    unlimited = server.process.rlimit(psutil.RLIMIT_FSIZE)
    server.process.rlimit(psutil.RLIMIT_FSIZE, (2_000_000, unlimited[1]))
    with pytest.raises(StorageFull):
        collection.add(large, "coffee")
    with pytest.raises(StorageFull):
        collection.import_archive(large)
    assert collection.classify(photo("cat")).label == "cat"
    assert collection.info().labels == {"cat": 1}

    server.process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    assert collection.add(large, "coffee").outcome == "added"
