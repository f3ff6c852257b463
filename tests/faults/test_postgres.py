"""A Postgres server that is frozen, locked, read-only, set up otherwise, or behind a pooler."""

import shutil
from concurrent.futures import ThreadPoolExecutor, wait

import psycopg
import pytest

from tests.support.data import skip_or_fail
from tests.support.photos import photo
from tests.support.server import Server, wait_for


@pytest.fixture(scope="module")
def url(postgres):
    url = postgres.new_database()
    set_default(url, "default_transaction_isolation", "'repeatable read'")
    return url


@pytest.fixture(scope="module")
def server(url, tmp_path_factory, model_dir):
    data_dir = tmp_path_factory.mktemp("impatient") / "data"
    settings = {"database_url": url, "database_timeout": 32, "default_pipeline": "asaltag"}
    with Server(data_dir, model_dir, **settings) as server:
        yield server


def set_default(url, name, value):
    """For the database, as its administrator might, and with its sessions ended."""
    database = url.rpartition("/")[2]
    with psycopg.connect(url.replace(database, "postgres"), autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {database} SET {name} = {value}")
        ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
        admin.execute(ending, [database])


def add(server, name, number):
    path = f"/v1/admin/collections/{name}/examples"
    return server.http.post(path, params={"label": "cat"}, content=photo("cat", number))


def add_at_once(server, name):
    with ThreadPoolExecutor(8) as threads:
        return [r.status_code for r in threads.map(lambda n: add(server, name, n % 12), range(48))]


def test_racing_adds_succeed_whatever_the_servers_isolation_level(server):
    assert sorted(add_at_once(server, "racing")) == [200] * 36 + [201] * 12


def test_an_abandoned_lock_holds_up_only_its_collection_and_not_for_good(server, url):
    add(server, "locked", 0)
    with psycopg.connect(url) as abandoned, ThreadPoolExecutor(20) as threads:
        abandoned.execute("SELECT 1 FROM collections WHERE name = 'locked' FOR UPDATE")
        blocked = [threads.submit(add, server, "locked", 0) for _ in range(20)]
        wait(blocked, return_when="FIRST_COMPLETED")
        assert add(server, "free", 0).status_code == 201
        assert {future.result().status_code for future in blocked} == {503}
    assert add(server, "locked", 1).status_code == 201


def test_a_frozen_server_gives_503_and_then_recovers(server, postgres):
    add(server, "frozen", 0)
    with postgres.frozen():
        assert server.http.get("/readyz").status_code == 503
        assert add(server, "frozen", 1).json()["code"] == "database_unavailable"
    assert add(server, "frozen", 1).status_code == 201


def test_a_read_only_server_is_not_ready(server, url):
    set_default(url, "default_transaction_read_only", "on")
    try:
        assert "read-only" in add(server, "standby", 0).json()["detail"]
        assert server.http.get("/readyz").status_code == 503
    finally:
        set_default(url, "default_transaction_read_only", "off")
    wait_for(lambda: server.http.get("/readyz").is_success)
    assert add(server, "standby", 0).status_code == 201


def test_it_works_behind_pgbouncer_in_transaction_mode(postgres, start_server):
    if not shutil.which("pgbouncer"):
        skip_or_fail("needs pgbouncer")
    with postgres.pgbouncer(postgres.new_database()) as url:
        server = start_server(database_url=url, default_pipeline="asaltag")
        assert sorted(add_at_once(server, "pooled")) == [200] * 36 + [201] * 12
        assert server.client.collection("pooled").classify(photo("cat")).label == "cat"
