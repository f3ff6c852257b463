"""Keeps the docs true. Blocks fenced as `sh` or `python` are run; `console` marks the others."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from saltag.cli.main import app
from saltag.client import Client, Collection
from saltag.errors import problems_by_code
from saltag.settings import ClientSettings, Settings
from tests.support.data import skip_or_fail
from tests.support.photos import folder_of, labelled_files, photo, zipped
from tests.support.server import environment_with

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def examples_in(path):
    text = path.read_text(encoding="utf-8")
    blocks = re.findall(r"^ *```(sh|python)\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL)
    return [(language, textwrap.dedent(code)) for language, code in blocks]


@pytest.mark.parametrize("path", [*filter(examples_in, PAGES)], ids=lambda path: path.name)
def test_the_examples_run(path, start_server, tmp_path):
    if not (shutil.which("bash") and shutil.which("curl")):
        skip_or_fail("needs bash and curl")
    server = start_server()
    photos = labelled_files("cat", "coffee", "rocket", each=3)
    files = {f"photos/{name}": data for name, data in photos.items()}
    files |= {"photos.zip": zipped(photos), "new.jpg": photo("cat", 9)}
    folder = folder_of(tmp_path / "work", files)
    environment = environment_with(**server.settings, url=server.url, key=server.key)
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    for language, code in examples_in(path):
        code = code.replace("http://127.0.0.1:8000", server.url).replace("uv run ", "")
        strict_curl = 'curl() { command curl --silent --fail-with-body "$@"; }\n'
        command = [sys.executable, "-c", code]
        if language == "sh":
            command = ["bash", "-eu", "-c", strict_curl + code]
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, code + result.stdout + result.stderr


def test_the_settings_page_has_every_setting_and_no_other():
    fields = {*Settings.model_fields, *ClientSettings.model_fields}
    documented = set(re.findall(r"SALTAG_\w+", page("settings.md")))
    assert documented == {f"SALTAG_{name.upper()}" for name in fields}


def test_the_api_page_has_every_error_code_with_its_status():
    rows = re.findall(r"^\| ([\d, ]+) \| (.*?) \|", page("api.md"), re.MULTILINE)
    documented = {code: statuses for statuses, cell in rows for code in re.findall(r"\w+", cell)}
    assert documented.keys() == problems_by_code().keys()
    assert all(str(kind.status) in documented[code] for code, kind in problems_by_code().items())


def test_the_api_page_has_every_route(sqlite_server):
    for path in sqlite_server.http.get("/openapi.json").json()["paths"]:
        short = path.replace("/v1/admin/collections/{name}", "A")
        assert f"{short.replace('/v1/collections/{name}', 'C')}`" in page("api.md")


def test_every_sdk_method_and_command_is_named():
    methods = {name for kind in (Client, Collection) for name in dir(kind) if name[0] != "_"}
    assert [name for name in methods if f"`{name}`" not in page("sdk.md")] == []
    commands = [command.name or command.callback.__name__ for command in app.registered_commands]
    commands += [group.typer_instance.info.name for group in app.registered_groups]
    assert [name for name in commands if f"`{name}" not in page("cli.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", path.read_text(encoding="utf-8")):
        file, _, anchor = link.partition("#")
        target = path.parent / file if file else path
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            slugs = [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
            assert anchor in slugs, link


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [path.name for path in PAGES[1:] if f"docs/{path.name}" not in readme] == []
