import pytest

from saltag import Client
from saltag.errors import Unauthorized
from tests.support.photos import photo, teach
from tests.support.server import Server


def test_two_replicas_migrate_together_and_see_each_others_writes(postgres, tmp_path, model_dir):
    url = postgres.new_database()
    one, two = (Server(tmp_path / name, model_dir, database_url=url).launch() for name in "12")
    try:
        writer, reader = (s.wait_until_ready().client.collection("pets") for s in (one, two))
        teach(writer, "cat", "coffee")
        assert reader.classify(photo("cat", 9)).label == "cat"

        added = writer.add(photo("rocket"), "rocket")
        assert reader.classify(photo("rocket")).label == "rocket"
        reader.relabel(added.id, "launch")
        assert writer.classify(photo("rocket")).label == "launch"
        writer.delete_example(added.id)
        assert reader.classify(photo("rocket")).unknown

        issued = one.client.create_key()
        with Client(two.url, key=issued.key) as client:
            assert client.collection("pets").classify(photo("cat")).label == "cat"
            one.client.revoke_key(issued.id)
            with pytest.raises(Unauthorized):
                client.collection("pets").classify(photo("cat"))

        assert two.metric('saltag_stage_seconds_count{stage="load"}') == 1
        for replica in (writer, reader):
            replica.wait_until_settled()
        assert writer.classify(photo("coffee", 9)) == reader.classify(photo("coffee", 9))
    finally:
        one.stop()
        two.stop()
