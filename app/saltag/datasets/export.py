"""Writing a collection as a zip that `open_dataset` restores."""

import io
import re
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass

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


@dataclass(frozen=True)
class ExportedExample:
    id: str
    """The SHA-256 of `data`, in hex."""
    state: ExampleState
    labels: Sequence[str]
    refs: Sequence[str]
    media_type: str
    data: bytes


def as_exported(entry: Entry, data: bytes) -> ExportedExample:
    media_type = media.picture_type(data) or ""
    return ExportedExample(
        example_id(data), entry.state, entry.labels, entry.refs, media_type, data
    )


def write_export(header: CollectionHeader, examples: Iterable[ExportedExample]) -> Iterator[bytes]:
    """The zip in pieces, one for each example, so that one picture at a time is in memory."""
    header_record = HeaderRecord(format=FORMAT, version=VERSION, **asdict(header))
    outlet = _Outlet()
    with tempfile.TemporaryFile() as records, zipfile.ZipFile(outlet, "w") as archive:
        archive.writestr(_info(HEADER_FILE), header_record.model_dump_json(indent=2) + "\n")
        for example in examples:
            record = ExampleRecord.model_construct(
                id=example.id,
                file=picture_path(example),
                state=example.state,
                labels=list(example.labels),
                refs=list(example.refs),
            )
            records.write(record.model_dump_json().encode() + b"\n")
            archive.writestr(_info(record.file), example.data)
            yield outlet.drain()

        info = _info(EXAMPLES_FILE)
        info.file_size, info.compress_type = records.tell(), zipfile.ZIP_DEFLATED
        records.seek(0)
        with archive.open(info, "w") as entry:
            shutil.copyfileobj(records, entry)
    yield outlet.drain()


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


class _Outlet(io.BytesIO):
    """A file whose finished part is taken away.

    zipfile can still go back within the current entry, so sizes stand before the data: some
    unzip tools cannot read an uncompressed entry otherwise.
    """

    _drained = 0

    def tell(self) -> int:
        return self._drained + super().tell()

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        super().seek(offset - self._drained if whence == io.SEEK_SET else offset, whence)
        return self.tell()

    def drain(self) -> bytes:
        piece = self.getvalue()
        super().seek(0)
        self.truncate()
        self._drained += len(piece)
        return piece
