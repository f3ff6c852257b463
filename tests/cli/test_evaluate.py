import json
from html.parser import HTMLParser

import pytest

from saltag.cli.gate import shortfalls
from saltag.schemas import Evaluation
from saltag.schemas.quality import LabelQuality
from tests.support.photos import folder_of, photo, teach

MARKUP = '<img src=x onerror="alert(1)">[bold]&amp;'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def pets(sqlite_server):
    collection = sqlite_server.new_collection()
    teach(collection, "cat", "coffee")
    collection.rename_label("cat", MARKUP)
    return collection


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three of the four are right."""
    files = {f"coffee/{n}.jpg": photo("coffee", n) for n in (5, 6, 7)}
    return folder_of(tmp_path_factory.mktemp("test"), files | {"coffee/c.jpg": photo("cat", 5)})


@pytest.fixture(scope="module")
def report(pets, folder):
    return pets.evaluate(folder)


def test_the_report_is_printed_and_written_as_one_file(sqlite_server, pets, folder, tmp_path):
    file = tmp_path / "report.html"
    options = ("-c", pets.name, "--html", file, "--min-accuracy", "0.75")
    result = sqlite_server.run("evaluate", folder, *options)
    assert result.returncode == 0, result.stderr
    assert "Accuracy: 75.0%" in result.stdout
    assert MARKUP in result.stdout

    page = Page(file.read_text(encoding="utf-8"))
    assert f"coffee, mistaken for {MARKUP}" in page.text
    names = [name for name, _ in page.tags]
    assert (names.count("polyline"), names.count("img"), names.count("script")) == (2, 2, 0)
    addresses = [v for _, given in page.tags for k, v in given.items() if k in ("src", "href")]
    assert all(address.startswith("data:image/jpeg;base64,") for address in addresses)


def test_a_collection_that_cannot_be_judged_fails_the_gate(sqlite_server, pets, tmp_path):
    options = ("--json", "--min-accuracy", "0", "--html", tmp_path / "report.html")
    result = sqlite_server.run("evaluate", "-c", pets.name, *options)
    assert result.returncode == 1
    assert "cannot be judged" in result.stderr
    unjudged = Evaluation.model_validate_json(result.stdout)
    assert not list(shortfalls(unjudged, None, None))
    assert list(shortfalls(unjudged, None, 0))


@pytest.mark.parametrize(
    ("min_accuracy", "min_recall", "failures"),
    [(0.75, 0.75, 0), (0.76, None, 1), (None, 0.76, 1), (1, 1, 2), (float("nan"), None, 1)],
)
def test_the_gate_compares_each_figure(report, min_accuracy, min_recall, failures):
    assert len(list(shortfalls(report, min_accuracy, min_recall))) == failures


def test_a_label_that_the_collection_lacks_counts_against_both_gates(pets, tmp_path):
    files = {"coffee/a.jpg": photo("coffee", 5), "rocket/b.jpg": photo("rocket")}
    report = pets.evaluate(folder_of(tmp_path, files))
    assert report.accuracy.value == 1
    accuracy, recall = shortfalls(report, 0.9, 0.1)
    assert "0.5000" in accuracy
    assert "'rocket'" in recall


def test_an_untested_label_fails_the_recall_gate_of_an_estimate(report):
    newt = LabelQuality(
        label="newt", examples=1, tested=0, precision=None, recall=None, answered=None
    )
    update = {"source": "examples", "labels": [report.labels[0], newt]}
    (failure,) = shortfalls(report.model_copy(update=update), 0.5, 0.5)
    assert "'newt'" in failure


def test_a_collection_that_answers_nothing_fails_the_gate(sqlite_server, folder):
    collection = sqlite_server.new_collection()
    teach(collection, "cat", "coffee")
    collection.change(strictness=1)
    result = sqlite_server.run("evaluate", folder, "-c", collection.name, "--min-accuracy", "0.5")
    assert result.returncode == 1
    assert "answered unknown" in " ".join(result.stderr.split())


def test_the_audit_and_the_review_are_worked_through_by_id(sqlite_server):
    collection = sqlite_server.new_collection()
    teach(collection, "cat", "coffee", each=4)
    wrong = collection.add(photo("cat", 8), "coffee", refs="coffee/8.jpg").id
    waiting = collection.add(photo("coffee", 9), review=True).id

    def run(*arguments):
        result = sqlite_server.run(*arguments, "-c", collection.name)
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert run("audit").startswith(f"{wrong}  coffee/8.jpg  coffee -> cat")
    run("relabel", wrong, "cat")
    assert [item["id"] for item in json.loads(run("review", "--json"))["items"]] == [waiting]
    run("confirm", waiting)
    assert collection.info().labels == {"cat": 5, "coffee": 5}
