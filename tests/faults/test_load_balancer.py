"""The nginx configuration that the compose file uses, in front of two real replicas."""

import json
import re
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
import pytest

from saltag import Client
from tests.support.data import skip_or_fail
from tests.support.photos import labelled_files, photo, zipped
from tests.support.postgres import free_port
from tests.support.server import ADMIN_KEY, Server, wait_for

SHIPPED = Path(__file__).parents[2] / "deploy" / "nginx.conf"
TEMPORARY_KINDS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@pytest.fixture
def replicas(postgres, tmp_path, model_dir):
    settings = {"database_url": postgres.new_database(), "path_prefix": "/vision"}
    with (
        Server(tmp_path / "one", model_dir, **settings) as one,
        Server(tmp_path / "two", model_dir, **settings) as two,
    ):
        yield one, two


@pytest.fixture
def balancer(replicas, tmp_path):
    if not shutil.which("nginx"):
        skip_or_fail("needs nginx")
    port = free_port()
    servers = "".join(f"server {httpx.URL(replica.url).netloc.decode()};" for replica in replicas)
    site = SHIPPED.read_text().replace("server saltag:8000;", servers)
    site = site.replace("listen 8080;", f"listen 127.0.0.1:{port};")
    paths = "".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY_KINDS)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; pid nginx.pid; events {{}} http {{ access_log off; {paths} {site} }}"
    )

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            wait_for(is_listening, seconds=20)
            yield f"http://127.0.0.1:{port}/vision"
        finally:
            nginx.terminate()


def test_large_uploads_streamed_imports_and_a_path_prefix(balancer, replicas):
    with Client(balancer, key=ADMIN_KEY) as client, httpx.Client(timeout=120) as http:
        pets = client.collection("pets")
        large = photo("rocket").ljust(40_000_000)
        assert pets.image(pets.add(large, "rocket").id) == large

        with http.stream(
            "POST",
            f"{balancer}/v1/admin/collections/pets/import",
            content=zipped(labelled_files("cat", "coffee", each=80)),
            headers={"Authorization": f"Bearer {ADMIN_KEY}", "Accept": "application/x-ndjson"},
        ) as response:
            lines = response.iter_lines()
            next(lines)
            assert pets.info().examples < 161, "progress was held back until the end"
            assert json.loads(list(lines)[-1])["added"] == 160

        assert {pets.classify(photo("cat", 999)).label for _ in range(6)} == {"cat"}
        known = 'saltag_answers_total{outcome="known"}'
        assert all(replica.metric(known) for replica in replicas)

        for page in (f"{balancer}/docs", f"{balancer}/"):
            links = re.findall(r"""(?:src=|href=|url: )["']([^"'#]+)""", http.get(page).text)
            targets = [httpx.URL(page).join(link) for link in links if ":" not in link]
            assert targets
            assert all(t.path.startswith("/vision/") and http.get(t).is_success for t in targets)

        replicas[0].stop()
        assert {pets.classify(photo("cat", 999)).label for _ in range(4)} == {"cat"}
