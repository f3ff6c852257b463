"""Reading the rows of a label file, as spreadsheets save it."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from string import digits

from saltag.datasets.cells import labels_in, stands_for_no_value, text_in
from saltag.datasets.splits import is_test_name
from saltag.errors import InvalidDataset

_DELIMITERS = ",;\t|"
_MAX_LINES_ABOVE_HEADER = 100
# The plain name comes first, so that it wins in a table with both `file` and `image`.
_FILE_HEADINGS = (
    "files?",
    "(file|image|img)(name|path)s?|path",
    "image|img|picture|photo",
    "(file|image|img|picture|photo)id",
    "id",
)
_LABEL_HEADINGS = (r"labels?\d*", r"tags?\d*|class(es|name)?|category|categories")
_SPLIT_HEADINGS = ("(data(set)?)?split|(data|sub)?set|partition|usage",)


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    file: str
    labels: list[str]
    has_shared_cell: bool
    """Whether one cell was read as several labels."""
    void_cell: str | None
    """A label cell that was read as empty, such as `#N/A`."""
    is_test: bool


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    headings: list[str]
    file_column: int
    label_columns: list[int]
    split_columns: list[int]

    def row(self, line: int, cells: list[str]) -> Row:
        cells = [cell.strip() for cell in cells] + [""] * (len(self.headings) - len(cells))
        unheaded = next(filter(None, cells[len(self.headings) :]), None)
        # Right after the labels, it may as well be one more label as a note.
        if unheaded and self.label_columns[-1] == len(self.headings) - 1:
            raise InvalidDataset(
                f"Line {line} has {unheaded[:40]!r} in a column with no heading. Head that column "
                "`label 2` if it holds labels, or `notes` if it does not."
            )
        label_cells = [cells[column] for column in self.label_columns]
        by_cell = [labels_in(cell) for cell in label_cells if not stands_for_no_value(cell)]
        return Row(
            line,
            file=text_in(cells[self.file_column]),
            labels=[label for in_cell in by_cell for label in in_cell],
            has_shared_cell=any(len(in_cell) > 1 for in_cell in by_cell),
            void_cell=next(filter(stands_for_no_value, label_cells), None),
            is_test=any(is_test_name(cells[column]) for column in self.split_columns),
        )


def read_rows(data: bytes) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding=_encoding(data))
    header = _find_header(lines)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            row = header.row(line, cells)
            if (row.file or row.labels) and _headings(cells) != header.headings:
                yield row
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InvalidDataset(
            f"Line {line} is not valid CSV ({error}). Check its quotation marks."
        ) from error


def _encoding(data: bytes) -> str:
    # This only tells UTF-8, -16 and -32 apart, by the first bytes; it never guesses a code page.
    encoding = json.detect_encoding(data)
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidDataset(
            f'The encoding is not UTF-8 (see line {line}). Save the file as "CSV UTF-8".'
        ) from error
    return encoding


def _find_header(lines: Iterator[str]) -> _Header:
    for number, line in enumerate(islice(lines, _MAX_LINES_ABOVE_HEADER), 1):
        for delimiter in _DELIMITERS:
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            except csv.Error:
                continue
            headings = _headings(cells)
            files, labels = _columns(headings, _FILE_HEADINGS), _columns(headings, _LABEL_HEADINGS)
            if files and labels:
                _require_one_kind({headings[i].rstrip(digits): cells[i] for i in labels})
                splits = _columns(headings, _SPLIT_HEADINGS)
                return _Header(number, delimiter, headings, files[0], labels, splits)
    raise InvalidDataset(
        "There is no header row with the columns `file` and `label`. Add one above the data."
    )


def _require_one_kind(headings_by_kind: dict[str, str]) -> None:
    if len(headings_by_kind) > 1:
        first, second, *_ = headings_by_kind.values()
        raise InvalidDataset(
            f"Both {first!r} and {second!r} could hold the labels. Head the right column `label` "
            "or, to learn both, head them `label 1` and `label 2`."
        )


def _headings(cells: list[str]) -> list[str]:
    headings = [re.sub(r"[\W_]", "", cell).casefold() for cell in cells]
    while headings and not headings[-1]:
        headings.pop()
    return headings


def _columns(headings: list[str], patterns: tuple[str, ...]) -> list[int]:
    for pattern in patterns:
        if columns := [i for i, heading in enumerate(headings) if re.fullmatch(pattern, heading)]:
            return columns
    return []
