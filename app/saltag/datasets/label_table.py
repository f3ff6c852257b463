"""Reading the rows of a label file, as spreadsheets save it."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from saltag.datasets.cells import labels_in, text_in
from saltag.errors import InvalidDataset

_DELIMITERS = ",;\t|"
_MAX_LINES_ABOVE_HEADER = 100
# The plain name comes first, so that it wins in a table with both `file` and `image`.
_FILE_HEADINGS = ("files?", "(file|image)(name|path)s?|path", "image|picture|photo")
_LABEL_HEADINGS = (r"labels?\d*", r"tags?\d*|class(es|name)?|category|categories")


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    file: str
    labels: list[str]
    has_shared_cell: bool
    """Whether one cell was read as several labels."""


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    headings: list[str]
    file_column: int
    label_columns: list[int]

    def label_cells(self, cells: list[str]) -> list[str]:
        """Labels may run on to the right where theirs is the last column with a heading."""
        named = [cells[column] for column in self.label_columns if column < len(cells)]
        is_last = self.label_columns[-1] == len(self.headings) - 1
        return named + cells[len(self.headings) :] if is_last else named


def read_rows(data: bytes) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding=_encoding(data))
    header = _find_header(lines)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            file = cells[header.file_column].strip() if header.file_column < len(cells) else ""
            by_cell = [labels_in(cell) for cell in header.label_cells(cells)]
            labels = [label for in_cell in by_cell for label in in_cell]
            if (file or labels) and _headings(cells) != header.headings:
                yield Row(line, text_in(file), labels, any(len(part) > 1 for part in by_cell))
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
                return _Header(number, delimiter, headings, files[0], labels)
    raise InvalidDataset(
        "There is no header row with the columns `file` and `label`. Add one above the data."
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
