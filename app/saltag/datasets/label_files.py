"""Labels from `labels.csv`: finding the files, and the picture that each row names."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from saltag.datasets.label_table import read_rows
from saltag.datasets.listing import File, Parts, printable, require_decoded
from saltag.datasets.model import Limits, Skipped
from saltag.errors import ArchiveTooLarge, InvalidDataset, Problem
from saltag.labels import fold_label

# Windows hides endings, so a name typed with one often ends up with two.
_LABEL_FILE = re.compile(r"labels\.[ct]sv(\.csv|\.txt)?", re.I)


def is_label_file(file: File) -> bool:
    return _LABEL_FILE.fullmatch(file.name) is not None


def scopes(label_files: Sequence[File], pictures: Sequence[File]) -> dict[File, list[File]]:
    """The pictures that each label file speaks for: those in its folder and below.

    One with no pictures there, as in `annotations/` beside `images/`, counts from further up.
    """
    occupied = {folder for picture in pictures for folder in _upwards(picture.folder)}
    by_folder: dict[Parts, File] = {}
    for label_file in label_files:
        home = next((folder for folder in _upwards(label_file.folder) if folder in occupied), ())
        if (other := by_folder.setdefault(home, label_file)) is not label_file:
            raise InvalidDataset(
                f"{other.path} and {label_file.path} describe the same pictures. Keep one of them."
            )
    scope: dict[File, list[File]] = defaultdict(list)
    for picture in pictures:
        nearest = next((folder for folder in _upwards(picture.folder) if folder in by_folder), None)
        if nearest is not None:
            scope[by_folder[nearest]].append(picture)
    return scope


def labels_from_file(
    label_file: File, pictures: Sequence[File], limits: Limits, skipped: list[Skipped]
) -> dict[File, list[str]]:
    """The labels of the pictures that have any. Other pictures and stray rows join `skipped`."""
    try:
        rows, nameless = _labels_by_name(label_file, len(pictures) + limits.max_entries)
    except Problem as problem:
        kind = ArchiveTooLarge if problem.status == ArchiveTooLarge.status else InvalidDataset
        raise kind(f"{label_file.path}: {problem.detail}") from problem
    skipped += [Skipped(label_file.path, f"Line {line} names no file.") for line in nameless]

    index = _PictureIndex(pictures, label_file.folder)
    matches = {name: index.exact(name) for name in rows}
    taken = {picture for found in matches.values() for picture in found}
    matches |= {name: index.loose(name) for name, found in matches.items() if not found}
    claims = Counter(found[0] for found in matches.values() if len(found) == 1)

    labels: dict[File, list[str]] = defaultdict(list)
    for name, found in matches.items():
        if len(found) > 1:
            reason = f"It could be {found[0].path} or {found[1].path}; give its whole path."
        elif found and (index.exact(name) or (found[0] not in taken and claims[found[0]] == 1)):
            labels[found[0]] += rows[name]
            continue
        else:
            reason = "There is no such picture."
        skipped.append(Skipped(printable(name), f"{label_file.path} names this file. {reason}"))

    for picture in pictures:
        if picture not in labels:
            require_decoded(picture.parts)
            skipped.append(Skipped(picture.path, f"It has no row in {label_file.path}."))
        elif not labels[picture]:
            skipped.append(Skipped(picture.path, f"Its row in {label_file.path} has no label."))
    return {picture: names for picture, names in labels.items() if names}


def _labels_by_name(
    label_file: File, max_names: int
) -> tuple[dict[str, dict[str, None]], list[int]]:
    """Each file name's labels in their order, and the lines that have labels but no name."""
    rows: dict[str, dict[str, None]] = defaultdict(dict)
    nameless = []
    for row in read_rows(label_file.read()):
        if row.file:
            name = posixpath.normpath(unicodedata.normalize("NFC", row.file).replace("\\", "/"))
            rows[name] |= dict.fromkeys(row.labels)
        else:
            nameless.append(row.line)
        if len(rows) + len(nameless) > max_names:
            raise ArchiveTooLarge(
                f"It names more than {max_names:,} files (SALTAG_MAX_ARCHIVE_ENTRIES)."
            )
    return rows, nameless


class _PictureIndex:
    def __init__(self, pictures: Sequence[File], home: Parts) -> None:
        self._pictures = pictures
        self._home = home
        self._by_path: dict[str, list[File]] = defaultdict(list)
        self._by_folded_path: dict[str, list[File]] = defaultdict(list)
        for picture in pictures:
            path = "/".join(picture.parts)
            self._by_path[path].append(picture)
            self._by_folded_path[fold_label(path)].append(picture)

    def exact(self, name: str) -> list[File]:
        """The picture at this path from the label file, in this letter case or another."""
        path = posixpath.normpath(posixpath.join(*self._home, name))
        return self._by_path.get(path) or self._by_folded_path.get(fold_label(path), [])

    def loose(self, name: str) -> list[File]:
        """The pictures whose path ends with the name, or with whose path the name ends.

        So `1` and `1.jpg` find `images/1.jpg`, and so does `C:/Users/me/images/1.jpg`.
        """
        parts = tuple(fold_label(name).split("/"))
        if found := self._by_ending.get(parts):
            return found
        for length in range(min(len(parts), self._max_depth), 0, -1):
            if found := self._by_own_path.get(parts[-length:]):
                return found
        return []

    @cached_property
    def _by_ending(self) -> dict[Parts, list[File]]:
        endings = defaultdict(list)
        for picture in self._pictures:
            *folders, name = map(fold_label, picture.parts)
            for spelling in {name, posixpath.splitext(name)[0]}:
                for start in range(len(folders) + 1):
                    endings[*folders[start:], spelling].append(picture)
        return endings

    @cached_property
    def _by_own_path(self) -> dict[Parts, list[File]]:
        """By the path that is left without the folders shared with the label file."""
        paths = defaultdict(list)
        for picture in self._pictures:
            shared = next(f for f in _upwards(self._home) if picture.folder[: len(f)] == f)
            paths[tuple(map(fold_label, picture.parts[len(shared) :]))].append(picture)
        return paths

    @cached_property
    def _max_depth(self) -> int:
        return max(map(len, self._by_own_path))


def _upwards(folder: Parts) -> Iterator[Parts]:
    return (folder[:end] for end in range(len(folder), -1, -1))
