"""The code that the page offers is run, as a user would paste it."""

import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.support.data import skip_or_fail
from tests.support.photos import folder_of, labelled_files, photo, zipped
from tests.support.server import environment_with

LABEL = 'it\'s "$HOME" `pwd` \\n & 猫; a=b#c'
FILE = "-it's $5; a,b & 猫.jpg"


@pytest.fixture(params=["curl", "Python"])
def language(request):
    if request.param == "curl" and not (shutil.which("curl") and shutil.which("sh")):
        skip_or_fail("needs `curl` and `sh`")
    return request.param


@pytest.fixture
def run(language, server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SALTAG_KEY", server.key)

    def run(code):
        assert server.key not in code
        if language == "Python":
            exec(code, {})
            return
        script = code.replace("curl", "curl --fail-with-body --noproxy '*'", 1)
        subprocess.run(["sh", "-c", script], env=environment_with(key=server.key), check=True)

    return run


def test_copied_code_repeats_what_was_done(tab, pets, language, run, tmp_path):
    folder_of(tmp_path, {FILE: photo("rocket")})
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.visit(pets, "try")
    tab.choose("Choose a picture", tmp_path / FILE)
    tab.page.get_by_label("Another label").fill(LABEL)
    tab.button("Teach").click()
    expect(tab.heading(LABEL)).to_be_visible()
    expect(tab.page.locator(".strip img")).to_have_count(5)
    pets.delete_ref(FILE)

    tab.button("Show as code").click()
    tab.dialog.get_by_label("What you did").select_option("Teach a picture")
    tab.dialog.get_by_label(language, exact=True).check()
    tab.press_in_dialog("Copy")
    expect(tab.button("Copied")).to_be_visible()
    run(tab.page.evaluate("navigator.clipboard.readText()"))

    assert [example.labels for example in pets.examples(ref=FILE)] == [[LABEL]]


def test_the_code_of_every_action_runs(tab, server, collection, language, run, tmp_path):
    folder_of(tmp_path, {FILE: photo("rocket"), "p.zip": zipped(labelled_files("cat", "coffee"))})
    example = collection.add(photo("brick"), "brick").id
    key = server.client.create_key().id

    snippets = tab.page.evaluate(
        """async ({ language, name, label, fileName, id, key }) => {
            const { server, callsFor } = await import("./web/api/calls.js");
            const { asCurl, asPython } = await import("./web/api/snippets.js");
            const [calls, file] = [callsFor(name), new File([], fileName)];
            const box = { x: 1, y: 2, width: 30, height: 40 };
            return [
                calls.create({ pipeline: "dinov2" }),
                calls.change({ strictness: 0.25, review_limit: 0 }),
                calls.import("p.zip", { replace: true, negatives: ["coffee"], label: undefined }),
                calls.add(file, { negative: true }, "one"),
                calls.undo("one"),
                calls.add(file, { objects: [{ label, box }], complete: false }, "two"),
                calls.undo("two"),
                calls.draw(id, { objects: [{ label, box }], complete: true }),
                calls.draw(id, { objects: null, complete: null }),
                calls.classify(file),
                calls.inspect(file, { label: "brick", false_alarms: 0.01, heat: true }),
                calls.annotate(file, { objects_from: "boxes", max_objects: 5 }),
                server.saliency(file, { method: "tokens", output: "mask" }),
                calls.relabel(id, { labels: ["wall"] }),
                calls.declareLabel("wall", null),
                calls.renameLabel("wall", label),
                calls.deleteExample(id),
                calls.removeLabel("cat"),
                calls.evaluation(),
                calls.audit(),
                calls.review(),
                calls.export(),
                server.createKey({ role: "query", name: label, collection: name }),
                server.revokeKey(key),
                calls.delete(),
            ].map(language === "curl" ? asCurl : asPython);
        }""",
        {
            "language": language,
            "name": collection.name,
            "label": LABEL,
            "fileName": FILE,
            "id": example,
            "key": key,
        },
    )
    *changes, deletion = snippets
    for snippet in changes:
        run(snippet)

    info = collection.info()
    assert (info.labels, info.negatives, info.waiting, info.strictness) == ({LABEL: 0}, 2, 2, 0.25)
    assert (tmp_path / "tokens-mask.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / f"{collection.name}.zip").read_bytes().startswith(b"PK")
    run(deletion)
    assert collection.name not in [info.name for info in server.client.collections().items]
