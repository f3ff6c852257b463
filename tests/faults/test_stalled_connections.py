"""A peer that stops sending or reading is dropped; one that is only slow is served."""

import random
import time
from contextlib import suppress

import psutil
import pytest

from tests.support.photos import photo
from tests.support.server import Server, wait_for

TIMEOUT = 1
HEALTH = b"GET /healthz HTTP/1.1\r\nHost: saltag\r\n"
PICTURE = photo("cat") + random.Random(0).randbytes(24 * 1024**2)


@pytest.fixture(scope="module")
def server(tmp_path_factory, model_dir):
    with Server(
        tmp_path_factory.mktemp("stalls") / "data", model_dir, upload_timeout=TIMEOUT
    ) as server:
        yield server


@pytest.fixture(scope="module")
def download(server):
    example = server.client.collection("c").add(PICTURE, "cat")
    return f"/v1/admin/collections/c/examples/{example.id}/image"


def wait_until_dropped(server, connection, trickle=b""):
    """By the server's open files, since reading the connection would end the stall."""
    port = connection.getsockname()[1]

    def is_open():
        with suppress(OSError):
            connection.sendall(trickle)
        peers = (found.raddr for found in psutil.Process(server.process.pid).net_connections())
        return any(peer and peer.port == port for peer in peers)

    with connection:
        server.client.ready()
        wait_for(lambda: not is_open(), seconds=20 * TIMEOUT, pause=TIMEOUT / 10)


@pytest.mark.parametrize(
    ("start", "trickle"),
    [
        (b"", b""),
        (HEALTH, b""),
        (HEALTH, b"A: b\r\n"),
        (HEALTH + b"\r\n", b"\r\n"),
        (b"POST /v1/saliency HTTP/1.1\r\nHost: saltag\r\nContent-Length: 9999\r\n\r\n", b"x"),
    ],
    ids=["silent", "half the headers", "endless headers", "after an answer", "after a refusal"],
)
def test_a_connection_that_sends_no_request_is_dropped(server, start, trickle):
    connection = server.connect()
    connection.sendall(start)
    wait_until_dropped(server, connection, trickle)


def test_a_body_that_trickles_is_dropped(server):
    wait_until_dropped(server, server.start_upload("/v1/saliency", 9999), trickle=b"x")


@pytest.mark.parametrize("what", ["picture", "export"])
def test_an_unread_answer_is_dropped(server, download, what):
    path = download if what == "picture" else "/v1/admin/collections/c/export"
    connection, status = server.start_download(path)
    assert status == 200
    wait_until_dropped(server, connection)
    assert "Traceback" not in server.output


def test_a_slow_reader_gets_everything(server, download):
    received = bytearray()
    with server.http.stream("GET", download) as response:
        for chunk in response.iter_bytes(2 * 1024**2):
            received += chunk
            time.sleep(TIMEOUT / 5)
    assert received == PICTURE


def test_an_idle_connection_is_kept_for_its_next_request(server):
    with server.connect() as connection, connection.makefile("rb") as answers:
        connection.sendall(HEALTH + b"\r\n")
        time.sleep(2 * TIMEOUT)
        connection.sendall(HEALTH + b"Connection: close\r\n\r\n")
        assert answers.read().count(b"200 OK") == 2


@pytest.mark.parametrize(
    "flood",
    [HEALTH + b"A: " + b"b" * 2**20 + b"\r\n\r\n", (HEALTH + b"\r\n") * 100],
    ids=["headers", "requests"],
)
def test_too_much_at_once_is_refused(server, flood):
    answer = b""
    with server.connect() as connection, suppress(ConnectionError):
        connection.sendall(flood)
        answer = connection.recv(12)
    assert answer in (b"", b"HTTP/1.1 400")
