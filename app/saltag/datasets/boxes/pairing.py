"""Finding the picture that a file of boxes describes."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from saltag.datasets.listing import File, Parts
from saltag.labels import fold_label

# Without these words, `images/train` and `labels/train` are one place.
_ROLE = re.compile(
    r"(jpeg)?images?|imgs?|pictures?|photos?|labels?|annotations?|\bann(o|ot)?s?\b|xmls?|txts?"
    r"|\b(voc|yolo|coco|data)\b|[ _.-]"
)
_MAX_PATH_LENGTH = 4096


class Match(NamedTuple):
    pictures: Sequence[File]
    """Several, if the name leaves a doubt."""
    is_in_place: bool = False
    """False if only the name fits, and not the folder."""


class Pictures:
    def __init__(self, pictures: Iterable[File]) -> None:
        self._by_place: dict[tuple[Parts, str], list[File]] = defaultdict(list)
        self._by_ending: dict[Parts, list[File]] = defaultdict(list)
        self._folders: set[Parts] = set()
        for picture in pictures:
            self._folders.add(picture.folder)
            parent = fold_label("".join(picture.folder[-1:]))
            for name in {fold_label(picture.name), fold_label(picture.stem)}:
                self._by_place[_place(picture.folder), name].append(picture)
                self._by_ending[parent, name].append(picture)
                self._by_ending[name,].append(picture)

    def find(self, file: File, names: Iterable[str]) -> Match:
        """The picture that `file` means by the first of these paths that fits any."""
        paths = [_parts(name) for name in names if 0 < len(name) <= _MAX_PATH_LENGTH]
        return next((match for match in self._matches(file, paths) if match.pictures), Match([]))

    def _matches(self, file: File, paths: Sequence[Parts]) -> Iterator[Match]:
        # `instances_val.json` describes the folder `val`.
        subset = file.stem.rpartition("_")[2]
        for *folders, name in paths:
            for folder in ((*file.folder, *folders), (*file.folder, subset, *folders)):
                found = self._by_place.get((_place(folder), fold_label(name)), [])
                # Two that differ only in letter case are told apart by their spelling.
                yield Match([p for p in found[:2] if p.parts == (*folder, name)] or found, True)
        # A file that lies among pictures describes none outside its folder.
        home = file.folder if file.folder in self._folders else ()
        for path in paths:
            *folders, name = map(fold_label, path)
            for ending in ((*folders[-1:], name), (name,), (posixpath.splitext(name)[0],)):
                found = self._by_ending.get(ending, [])
                if found[1:2] or any(picture.folder[: len(home)] == home for picture in found):
                    yield Match(found)


def _parts(path: str) -> Parts:
    return tuple(unicodedata.normalize("NFC", path.strip()).replace("\\", "/").split("/"))


@lru_cache(maxsize=256)
def _place(folder: Parts) -> Parts:
    names = posixpath.normpath(fold_label("/".join(folder))).split("/")
    return tuple(filter(None, (_ROLE.sub("", name) for name in names)))
