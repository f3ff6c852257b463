"""Finding a source's files of boxes, and giving each picture its objects."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial

from saltag.datasets.boxes import coco, voc, yolo
from saltag.datasets.boxes.fitting import Fitted, fit
from saltag.datasets.boxes.model import MAX_SIDECAR_BYTES, Drawing, read_start
from saltag.datasets.boxes.pairing import Match, Pictures
from saltag.datasets.listing import File, Listing, Parts, naming, printable, upwards
from saltag.datasets.model import Limits, Skipped
from saltag.datasets.splits import is_split_name, is_test_name
from saltag.errors import InvalidLabel, Problem
from saltag.labels import clean_label, fold_label
from saltag.wording import counted

# YOLO allows no gaps, so its list of classes is as long as the highest number.
_MAX_LABEL_NUMBER = 2000
_FAULTS_LISTED = 5


class BoxFiles:
    """Reads the text files at once, and a picture's header when its boxes are asked for."""

    def __init__(self, listing: Listing, pictures: Sequence[File], limits: Limits) -> None:
        self.files: set[File] = set()
        """Those that belong to a format, whether or not they could be read."""
        self.test_pictures: set[File] = set()
        """By a file's name or a list, as opposed to by their folder."""
        self.skipped: list[Skipped] = []
        self._limits = limits
        self._box_count = 0
        self._numbered: dict[int, str] = {}
        self._drawings: dict[File, Drawing] = {}
        self._formats: set[str] = set()
        self._notes: dict[str, None] = {}
        self._changes: dict[str, list[str]] = defaultdict(list)

        others = sorted(set(listing.files) - set(pictures), key=lambda file: file.parts)
        self._pictures = pictures
        self._pair([*self._coco(others), *self._voc(others), *self._yolo(others, listing.above)])
        if self.files:
            self._read_split_lists(others)

    def boxes(self, picture: File) -> Fitted | None:
        """None if no file describes the picture. A `Problem` concerns this picture alone."""
        # Pillow is loaded only where there are boxes, so that the SDK starts quickly.
        from saltag.datasets.boxes.headers import read_header

        if (drawing := self._drawings.pop(picture, None)) is None:
            return None
        try:
            header = read_header(picture)
            fitted = fit(drawing, header, self._limits.max_label_length)
        finally:
            self._list_faults(drawing)
        if fitted.change and drawing.size:
            sizes = "{} x {}, not {:g} x {:g}".format(*header.size, *drawing.size)
            self._changes[fitted.change].append(f"{picture.path} is {sizes} ({drawing.file.path})")
        return fitted

    def notes(self) -> list[str]:
        sizes = [
            f"The stated size is wrong for {counted(len(cases), 'picture')}, whose boxes were "
            f"{change}: {'; '.join(cases[:3])}{'; and more' if cases[3:] else ''}."
            for change, cases in self._changes.items()
        ]
        formats = " and ".join(sorted(self._formats))
        return [f"Boxes were read from {formats} files.", *self._notes, *sizes]

    def label_numbers(self) -> dict[str, int]:
        """From the first file that lists classes. Numbers that are too high give only an order."""
        pairs = sorted(self._numbered.items())
        if pairs and not 1 <= pairs[0][0] <= pairs[-1][0] <= _MAX_LABEL_NUMBER:
            pairs = list(enumerate((name for _, name in pairs[:_MAX_LABEL_NUMBER]), 1))
        numbers: dict[str, tuple[str, int]] = {}
        for number, name in pairs:
            with suppress(InvalidLabel):
                label = clean_label(name, self._limits.max_label_length)
                numbers.setdefault(fold_label(label), (label, number))
        return dict(numbers.values())

    @cached_property
    def _index(self) -> Pictures:
        return Pictures(self._pictures)

    def _coco(self, files: Sequence[File]) -> Iterator[Drawing]:
        # COCO's keypoint files repeat the pictures, with the people alone.
        for file in sorted(filter(coco.may_be_coco, files), key=lambda f: "keypoints" in f.name):
            with naming(file):
                drawings, numbered = coco.read(file, self._limits.max_boxes)
            self._numbered = self._numbered or numbered
            yield from (self._admit("COCO", drawing) for drawing in drawings)

    def _voc(self, files: Sequence[File]) -> Iterator[Drawing]:
        for file in filter(voc.is_voc, files):
            yield self._admit("Pascal VOC", _read_sidecar(file, voc.read))

    def _yolo(self, files: Sequence[File], above: Sequence[File]) -> Iterator[Drawing]:
        texts = [file for file in files if file.suffix == ".txt"]
        paired = {file for file in texts if self._index.find(file, [file.stem]).pictures}
        class_files = [file for file in files if file not in paired and yolo.names_classes(file)]
        # Captions also lie beside pictures, under the pictures' names.
        if not any(class_files or "labels" in f.folder or yolo.has_rows(f) for f in paired):
            return
        self.files.update(class_files)
        nearest: dict[Parts, File] = {}
        for file in sorted(class_files, key=lambda f: f.name not in yolo.USUAL_CLASS_FILES):
            nearest.setdefault(file.folder, file)
        anywhere = next((f for f in [*class_files, *above] if yolo.names_classes(f)), None)
        classes = cache(self._classes)
        for file in texts:
            if file in paired or yolo.has_rows(file):
                names = next((nearest[f] for f in upwards(file.folder) if f in nearest), anywhere)
                read = partial(yolo.read, classes=classes(names))
                yield self._admit("YOLO", _read_sidecar(file, read))

    def _classes(self, file: File | None) -> yolo.Classes | None:
        if file is None:
            note = "No data.yaml or classes.txt names the classes, so their numbers are the labels."
            self._notes[note] = None
            return None
        self._notes[f"The classes are named by {file.path}."] = None
        with naming(file):
            classes = yolo.read_classes(file)
        self._numbered = self._numbered or {key + 1: name for key, name in classes.names.items()}
        return classes

    def _admit(self, format_name: str, drawing: Drawing) -> Drawing:
        self._box_count += max(1, len(drawing))
        self._limits.require_room_for_boxes(self._box_count)
        self._formats.add(format_name)
        self.files.add(drawing.file)
        return drawing

    def _pair(self, drawings: Sequence[Drawing]) -> None:
        """A doubtful file gets a picture only if no other file claims it at all."""
        matches = [self._index.find(drawing.file, drawing.names) for drawing in drawings]
        claims = Counter(match.pictures[0] for match in matches if len(match.pictures) == 1)
        repeats: dict[File, File] = {}
        for drawing, match in zip(drawings, matches, strict=True):
            picture = match.pictures[0] if len(match.pictures) == 1 else None
            if picture is None or (claims[picture] > 1 and _is_doubtful(drawing.file, match)):
                self._list_unpaired(drawing, match)
                continue
            if drawing.file.suffix == ".json" and _is_test_file(drawing.file):
                self.test_pictures.add(picture)
            if (first := self._drawings.setdefault(picture, drawing)) is not drawing:
                repeats[drawing.file] = first.file
        self.skipped += [
            Skipped(file.path, f"Where {first.path} describes the same picture, that was read.")
            for file, first in repeats.items()
        ]

    def _list_unpaired(self, drawing: Drawing, match: Match) -> None:
        if not drawing.names:
            self._list_faults(drawing)
            return
        cause = "There is no such picture, or other files describe it too."
        if len(match.pictures) != 1:
            paths = " or ".join(picture.path for picture in match.pictures[:2])
            cause = f"It could be {paths}." if paths else "There is no such picture."
        name = printable(drawing.names[-1] or drawing.file.stem)[:200]
        self.skipped.append(Skipped(drawing.file.path, f"It describes '{name}'. {cause}"))

    def _list_faults(self, drawing: Drawing) -> None:
        faults = drawing.faults[:_FAULTS_LISTED]
        if more := len(drawing.faults) - len(faults):
            faults[-1] += f" {more:,} more could not be read either."
        self.skipped += [Skipped(drawing.file.path, printable(fault)) for fault in faults]

    def _read_split_lists(self, files: Collection[File]) -> None:
        """VOC's `ImageSets/Main/test.txt` and Darknet's `test.txt` name a picture in each line."""
        described = Pictures(self._drawings)
        for file in files:
            is_list = is_split_name(file.stem) or "ImageSets" in file.folder
            if is_list and file.suffix == ".txt" and file not in self.files:
                self.files.add(file)
                text = read_start(file, MAX_SIDECAR_BYTES) if is_test_name(file.stem) else ""
                found = (described.find(file, [name]).pictures for name in set(text.splitlines()))
                self.test_pictures.update(pictures[0] for pictures in found if len(pictures) == 1)


def _read_sidecar(file: File, read: Callable[[File], Drawing]) -> Drawing:
    try:
        return read(file)
    except Problem as problem:
        return Drawing(file, [file.stem], complete=False, faults=[problem.detail])


def _is_doubtful(file: File, match: Match) -> bool:
    """It lies in another folder, or it is one picture's file and bears another's name."""
    names = map(fold_label, (match.pictures[0].stem, match.pictures[0].name))
    return not match.is_in_place or (file.suffix != ".json" and fold_label(file.stem) not in names)


def _is_test_file(file: File) -> bool:
    return any(map(is_test_name, re.split(r"[ _.-]", file.stem)))
