"""What a deletion leaves behind goes soon, and no replica misses the deletion for it."""

from contextlib import closing

from sqlalchemy import func, select

from saltag.settings import Settings
from saltag.storage import collections, tables
from saltag.storage.database import open_database
from tests.support.photos import photo, teach
from tests.support.server import wait_for


def test_a_replica_paused_past_the_pruning_reloads_and_others_finish_a_deletion(
    start_server, database_url
):
    settings = {"database_url": database_url, "default_pipeline": "asaltag"}
    writer, paused = start_server(**settings, change_log_seconds=1), start_server(**settings)
    pets, seen = (server.client.collection("pets") for server in (writer, paused))
    ids = teach(pets, "cat", "coffee")
    assert len(seen.classify(photo("cat")).neighbors) == 4
    teach(writer.client.collection("doomed"), "rocket")

    with closing(
        open_database(Settings(data_dir=writer.data_dir, database_url=database_url))
    ) as store:

        def rows(table):
            with store.read() as connection:
                return connection.scalar(select(func.count()).select_from(table))

        # As a replica leaves it that is killed while deleting.
        with store.write() as connection:
            collections.retire(connection, collections.get(connection, "doomed"))
        paused.process.suspend()
        try:
            pets.delete_example(ids["cat"][0])
            wait_for(lambda: (rows(tables.changes), rows(tables.originals)) == (0, 3), seconds=60)
        finally:
            paused.process.resume()

    answer = seen.classify(photo("cat"))
    assert {near.id for near in answer.neighbors} == {ids["cat"][1], *ids["coffee"]}
    loads = paused.metric('saltag_stage_seconds_count{stage="load"}')
    assert loads == 2
