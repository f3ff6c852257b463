"""Labels from `labels.csv`: finding the files, and the picture that each row names."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from saltag.datasets.label_table import read_rows
from saltag.datasets.listing import File, Parts, naming, printable, require_decoded, upwards
from saltag.datasets.model import Skipped
from saltag.errors import ArchiveTooLarge, InvalidDataset
from saltag.labels import fold_label
from saltag.wording import counted

# Windows hides endings, so a name typed with one often ends up with two.
_LABEL_FILE = re.compile(r"labels\.[ct]sv(\.csv|\.txt)?", re.I)


def is_label_file(file: File) -> bool:
    return _LABEL_FILE.fullmatch(file.name) is not None


def scopes(label_files: Sequence[File], pictures: Sequence[File]) -> dict[File, list[File]]:
    """The pictures that each label file speaks for: those in its folder and below.

    One with no pictures there, as in `annotations/` beside `images/`, counts from further up.
    """
    occupied = {folder for picture in pictures for folder in upwards(picture.folder)}
    by_folder: dict[Parts, File] = {}
    for label_file in label_files:
        home = next((folder for folder in upwards(label_file.folder) if folder in occupied), ())
        if (other := by_folder.setdefault(home, label_file)) is not label_file:
            raise InvalidDataset(
                f"{other.path} and {label_file.path} describe the same pictures. Keep one of them."
            )
    scope: dict[File, list[File]] = defaultdict(list)
    for picture in pictures:
        nearest = next((folder for folder in upwards(picture.folder) if folder in by_folder), None)
        if nearest is not None:
            scope[by_folder[nearest]].append(picture)
    return scope


class LabelFile:
    """One label file, read against the pictures that it speaks for."""

    def __init__(
        self, file: File, pictures: Sequence[File], max_stray_rows: int, *, for_testing: bool
    ) -> None:
        self.labels: dict[File, list[str]] = {}
        self.skipped: list[Skipped] = []
        """The pictures left without a label, and the rows left without a picture."""
        self.note = f"Labels were read from {file.path}."
        self._file = file
        self._test_names: set[str] = set()
        with naming(file):
            rows = self._labels_by_name(max_names=len(pictures) + max_stray_rows)

        # As with folders, a test split counts only where there is something else too.
        is_split = 0 < len(self._test_names) < len(rows)
        unwanted = rows.keys() - self._test_names if for_testing else self._test_names
        self._unwanted_names = unwanted if is_split else set()

        found: dict[File, list[str]] = defaultdict(list)
        left_out = set()
        for name, picture in self._pair(rows, _PictureIndex(pictures, file.folder)):
            found[picture] += rows[name]
            if name in self._unwanted_names:
                left_out.add(picture)
        if left_out and for_testing:
            self.note += (
                f" Left out, not being its test split: {counted(len(left_out), 'picture')}."
            )
        elif left_out:
            self.note += (
                f" Its test split was not learned ({counted(len(left_out), 'picture')})."
                " To learn it too, remove the column that names the splits."
            )
        for picture in pictures:
            if picture in left_out:
                continue
            if picture not in found:
                require_decoded(picture.parts)
                self.skipped.append(Skipped(picture.path, f"It has no row in {file.path}."))
            elif not found[picture]:
                self.skipped.append(Skipped(picture.path, f"Its row in {file.path} has no label."))
            else:
                self.labels[picture] = found[picture]

    def _labels_by_name(self, max_names: int) -> dict[str, dict[str, None]]:
        """The inner dictionaries are sets that keep their order."""
        rows: dict[str, dict[str, None]] = defaultdict(dict)
        first_shared_cell = first_void_cell = None
        for row in read_rows(self._file.read()):
            if row.file:
                name = posixpath.normpath(unicodedata.normalize("NFC", row.file).replace("\\", "/"))
                rows[name] |= dict.fromkeys(row.labels)
                if row.is_test:
                    self._test_names.add(name)
            else:
                self.skipped.append(Skipped(self._file.path, f"Line {row.line} names no file."))
            if row.has_shared_cell:
                first_shared_cell = first_shared_cell or row.line
            if row.void_cell:
                first_void_cell = (
                    first_void_cell or f"{printable(row.void_cell)} in line {row.line}"
                )
            if len(rows) + len(self.skipped) > max_names:
                raise ArchiveTooLarge(
                    f"It names more than {max_names:,} files (SALTAG_MAX_ARCHIVE_ENTRIES)."
                )
        if first_shared_cell:
            self.note += (
                f" Cells such as that in line {first_shared_cell} were read as several labels; "
                "to keep one whole, start it with an apostrophe."
            )
        if first_void_cell:
            self.note += (
                f" Cells such as {first_void_cell} were read as empty; "
                "to make one a label, start it with an apostrophe."
            )
        return rows

    def _pair(self, names: Collection[str], index: "_PictureIndex") -> Iterator[tuple[str, File]]:
        """A name that fits a picture only loosely gets it if no other name fits it at all."""
        exact = {name: found for name in names if (found := index.exact(name))}
        matches = {name: exact.get(name) or index.loose(name) for name in names}
        claims = Counter(found[0] for found in matches.values() if len(found) == 1)
        for name, found in matches.items():
            if len(found) == 1 and (name in exact or claims[found[0]] == 1):
                yield name, found[0]
                continue
            if name in self._unwanted_names:
                continue
            if len(found) > 1:
                cause = f"It could be {found[0].path} or {found[1].path}; give its whole path."
            else:
                cause = "There is no such picture."
            reason = f"{self._file.path} names this file. {cause}"
            self.skipped.append(Skipped(printable(name), reason))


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
            shared = next(f for f in upwards(self._home) if picture.folder[: len(f)] == f)
            paths[tuple(map(fold_label, picture.parts[len(shared) :]))].append(picture)
        return paths

    @cached_property
    def _max_depth(self) -> int:
        return max(map(len, self._by_own_path))
