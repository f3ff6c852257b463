"""The folder that `saltag annotate --voc` or `--yolo` fills, with a file for each picture."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from saltag.cli.outputs import Mirror
from saltag.cli.terminal import say
from saltag.datasets.boxes import voc, yolo
from saltag.datasets.boxes.model import Categories
from saltag.datasets.listing import printable
from saltag.datasets.results import as_boxed
from saltag.errors import SaltagError
from saltag.schemas import Annotation

_HASHES_FILE = ".saltag-written"


class BoxFolder:
    """It replaces the files of an earlier run, but none that a person drew or corrected."""

    def __init__(self, folder: Path, files: Sequence[Path], *, is_yolo: bool) -> None:
        self._folder = folder
        self._is_yolo = is_yolo
        mirror, suffix = Mirror(folder, files), ".txt" if is_yolo else ".xml"
        places = {str(file): mirror.path(file) for file in files}
        # `a.jpg` and `a.png` get `a.jpg.txt` and `a.png.txt`.
        stems = Counter(place.with_suffix("") for place in set(places.values()))
        self._paths = {
            file: place.with_suffix(
                suffix if stems[place.with_suffix("")] == 1 else place.suffix + suffix
            )
            for file, place in places.items()
        }
        self._refuse_others_work(self._paths.values())
        if is_yolo:
            self._refuse_others_work([folder / yolo.CLASSES_FILE])

    def _refuse_others_work(self, paths: Iterable[Path]) -> None:
        hashes = self._folder / _HASHES_FILE
        ours = set(hashes.read_text("utf-8").splitlines()) if hashes.exists() else set()
        for path in paths:
            if path.exists() and self._hash(path) not in ours:
                raise SaltagError(
                    f"{path} may hold someone's work, so nothing was written. "
                    "Give --out another folder."
                )

    def write(
        self, outcomes: Iterable[tuple[str, Annotation | str]], categories: Categories
    ) -> None:
        try:
            for file, answer in outcomes:
                if isinstance(answer, str):
                    say(f"Failed: {printable(file)}: {answer}", stderr=True)
                    continue
                picture = as_boxed(printable(Path(file).name), answer)
                text = yolo.write(picture, categories) if self._is_yolo else voc.write(picture)
                self._save(self._paths[file], text)
        finally:
            if self._is_yolo:
                self._save(self._folder / yolo.CLASSES_FILE, yolo.write_classes(categories))
        say(f"Wrote the boxes into {self._folder}", stderr=True)

    def _save(self, path: Path, text: str) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        with (self._folder / _HASHES_FILE).open("a", encoding="utf-8") as hashes:
            hashes.write(self._hash(path) + "\n")

    def _hash(self, path: Path) -> str:
        """With the name, or a file that a person emptied would pass for another empty one."""
        name = os.fsencode(path.relative_to(self._folder).as_posix())
        return hashlib.sha256(name + b"\0" + path.read_bytes()).hexdigest()
