"""The nginx configuration that the compose file uses, in a real nginx."""

import getpass
import json
import re
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import pytest

from saltag import Client
from tests.support.data import skip_or_fail
from tests.support.hosts import Host
from tests.support.name_server import NameServer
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


@contextmanager
def nginx(folder, changes):
    """Runs the shipped configuration, with these changes to its text, and gives its address."""
    if not shutil.which("nginx"):
        skip_or_fail("needs nginx")
    port, site = free_port(), SHIPPED.read_text()
    for shipped, changed in {"listen 8080;": f"listen 127.0.0.1:{port};", **changes}.items():
        assert shipped in site
        site = site.replace(shipped, changed)
    paths = "".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY_KINDS)
    # Started by root, some builds look for a group `nobody`, which Debian lacks.
    main = f"daemon off; pid nginx.pid; user {getpass.getuser()};"
    (folder / "nginx.conf").write_text(
        f"{main} events {{}} http {{ access_log off; {paths} {site} }}"
    )
    command = ["nginx", "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    check = subprocess.run([*command, "-t"], capture_output=True, text=True, check=False)
    if 'invalid parameter "resolve"' in check.stderr:
        skip_or_fail("needs nginx 1.27.3 or later")

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command) as process:
        try:
            wait_for(is_listening, seconds=20)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture
def balancer(replicas, tmp_path):
    servers = "".join(f"server {httpx.URL(replica.url).netloc.decode()};" for replica in replicas)
    changes = {"server saltag:8000 resolve;": servers, "resolver 127.0.0.11": "# resolver"}
    with nginx(tmp_path, changes) as url:
        yield f"{url}/vision"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs several loopback addresses")
def test_replicas_that_start_after_the_balancer_are_found(tmp_path):
    port = free_port()
    with NameServer() as names, ExitStack() as running:
        changes = {"127.0.0.11": names.address, "saltag:8000": f"saltag:{port}"}
        url = running.enter_context(nginx(tmp_path, changes))

        def answering():
            responses = [httpx.get(f"{url}/who", trust_env=False) for _ in range(6)]
            return {response.text for response in responses if response.is_success}

        assert answering() == set()
        for address in ("127.0.0.1", "127.0.0.2"):
            running.enter_context(Host(address, port)).serve("/who", address.encode())
            names.answers.append(address)
            wait_for(lambda: answering() == {*names.answers}, seconds=30)
        names.answers.remove("127.0.0.1")
        wait_for(lambda: answering() == {"127.0.0.2"}, seconds=30)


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
