"""Writing a collection as a zip that `open_dataset` restores."""

import io
import re
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import IO, Any

from saltag import media
from saltag.datasets.export_format import (
    EXAMPLES_FILE,
    FORMAT,
    HEADER_FILE,
    VERSION,
    ExampleRecord,
    HeaderRecord,
)
from saltag.datasets.listing import is_litter
from saltag.datasets.model import CollectionHeader, Entry
from saltag.schemas.base import ExampleState
from saltag.schemas.examples import example_id

NO_HEADER = CollectionHeader(name="", pipeline="", settings={}, labels=[])
"""For a zip in which the SDK sends pictures that come from no collection."""

_FORBIDDEN_IN_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\w|lpt\w)\s*(\..*)?", re.I)
_MAX_FOLDER_NAME_LENGTH = 50
_PIECE_BYTES = 1024**2


@dataclass(frozen=True)
class ExportedExample:
    id: str
    """The SHA-256 of `data`, in hex."""
    state: ExampleState
    labels: Sequence[str]
    refs: Sequence[str]
    media_type: str
    data: bytes | None
    """None leaves the file out, for a server that has the picture already."""
    paths: Sequence[str] = ()
    keep: bool = False


def as_exported(entry: Entry, stored_id: str | None = None) -> ExportedExample:
    """Reads the picture, unless it is stored under `stored_id`."""
    data = b"" if stored_id else entry.read()
    return ExportedExample(
        id=stored_id or example_id(data),
        state=entry.state,
        labels=entry.labels,
        refs=entry.refs,
        media_type=media.picture_type(data) or "",
        data=None if stored_id else data,
        paths=entry.paths,
        keep=entry.keep,
    )


def write_export(
    header: CollectionHeader, examples: Iterable[ExportedExample], temp_dir: str | None = None
) -> Iterator[bytes]:
    """The zip in small pieces. One picture at a time is in memory, beside the list of files.

    Nothing is compressed, which is what lets an export of any size pass the limits on zips.
    """
    header_record = HeaderRecord(format=FORMAT, version=VERSION, **asdict(header))
    with (
        tempfile.SpooledTemporaryFile(_PIECE_BYTES, dir=temp_dir) as records,
        tempfile.SpooledTemporaryFile(16 * _PIECE_BYTES, dir=temp_dir) as unsent,
    ):
        outlet = _Outlet(unsent)
        with zipfile.ZipFile(outlet, "w") as archive:
            archive.writestr(_info(HEADER_FILE), header_record.model_dump_json(indent=2) + "\n")
            for example in examples:
                record = _record(example)
                records.write(record.model_dump_json(exclude_defaults=True).encode() + b"\n")
                if example.data is not None:
                    archive.writestr(_info(record.file), example.data)
                # A download may stall below, and must not keep the picture in memory.
                del example
                yield from outlet.drain()

            info = _info(EXAMPLES_FILE)
            info.file_size = records.tell()
            records.seek(0)
            with archive.open(info, "w") as entry:
                shutil.copyfileobj(records, entry)
        yield from outlet.drain()


def _record(example: ExportedExample) -> ExampleRecord:
    return ExampleRecord.model_construct(
        id=example.id,
        file=picture_path(example),
        state=example.state,
        labels=list(example.labels),
        refs=list(example.refs),
        paths=list(example.paths),
        keep=example.keep,
        stored=example.data is None,
    )


def _info(name: str) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(name)
    info.external_attr = (stat.S_IFREG | 0o644) << 16
    return info


def picture_path(example: ExportedExample) -> str:
    name = example.id + media.SUFFIXES.get(example.media_type, "")
    if example.state == "labelled":
        return f"labelled/{_folder_name(example.labels[0])}/{name}"
    return f"{example.state}/{name}"


def _folder_name(label: str) -> str:
    """As near to the label as every system can unpack. The label itself is in the records."""
    name = _FORBIDDEN_IN_NAMES.sub("_", label)[:_MAX_FOLDER_NAME_LENGTH].strip(". ")
    is_safe = name and not is_litter(name) and not _WINDOWS_DEVICE.fullmatch(name)
    return name if is_safe else f"_{name}_"


class _Outlet(io.RawIOBase):
    """A file whose finished part is taken away.

    zipfile can still go back within the current entry, so sizes stand before the data: some
    unzip tools cannot read an uncompressed entry otherwise.
    """

    def __init__(self, unsent: IO[bytes]) -> None:
        self._unsent = unsent
        self._drained = 0

    def write(self, data: Any, /) -> int:
        return self._unsent.write(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        inside = offset - self._drained if whence == io.SEEK_SET else offset
        return self._drained + self._unsent.seek(inside, whence)

    def drain(self) -> Iterator[bytes]:
        self._unsent.seek(0)
        while piece := self._unsent.read(_PIECE_BYTES):
            yield piece
        self._drained += self._unsent.tell()
        self._unsent.seek(0)
        self._unsent.truncate()
