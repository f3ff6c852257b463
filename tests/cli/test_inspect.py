import csv

from saltag.cli.sorting import Sorter
from tests.support.parts import part
from tests.support.photos import folder_of


def files_in(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def test_a_one_label_collection_is_pointed_to_inspect_which_draws_and_sorts(
    sqlite_server, tmp_path
):
    def saltag(*arguments):
        return sqlite_server.run(*arguments, "-c", name, cwd=tmp_path)

    name = sqlite_server.new_collection().name
    new = {"new/a.jpg": part(0), "new/b.jpg": part(9, stained=True), "new/c.jpg": b"?"}
    folder_of(tmp_path, {"good/0.jpg": part(0), "good/1.jpg": part(1), **new})
    assert "saltag inspect" in saltag("learn", "good").stdout
    assert "saltag inspect" in saltag("classify", "new/b.jpg").stderr

    result = saltag("inspect", "new", "--csv", "--draw", "marked", "--sort", "sorted")

    assert (result.returncode, result.stderr) == (1, "3 pictures: 1 failed, 1 faulty, 1 good.\n")
    rows = list(csv.DictReader(result.stdout.splitlines()))
    assert [row["anomalous"] for row in rows] == ["false", "true", ""]
    assert [bool(row["width"]) for row in rows] == [False, True, False]
    assert files_in(tmp_path / "marked").keys() == {"a.jpg.faults.jpg", "b.jpg.faults.jpg"}
    assert files_in(tmp_path / "sorted") == {
        "good/a.jpg": new["new/a.jpg"],
        "faulty/b.jpg": new["new/b.jpg"],
    }


def test_sorting_overwrites_nothing_and_copies_nothing_twice(tmp_path, capsys):
    sources = {"a/1.jpg": b"a", "b/1.jpg": b"b", "b/2.jpg": b"c"}
    folder_of(tmp_path, sources | {"sorted/good/2.jpg": b"mine"})

    def sort(group):
        sorter = Sorter(tmp_path / "sorted", sorted(tmp_path.rglob("*.jpg")))
        list(sorter.sorting([(str(file), None) for file in sorter.sources], lambda _: group))
        return files_in(tmp_path / "sorted")

    copies = {"good/a_1.jpg": b"a", "good/b_1.jpg": b"b", "good/2-2.jpg": b"c"}
    assert sort("good") == sort("good") == copies | {"good/2.jpg": b"mine"}
    assert capsys.readouterr().err == ""
    assert sort("../up")["_up/2.jpg"] == b"c"
    assert "An earlier run left" in capsys.readouterr().err
