"""Taking in a picture or a zip: a multipart field, or else the whole body.

Starlette's own form parser reads a part that has no file name as text, which ruins a picture,
and cannot stop at a size limit of ours.
"""

import asyncio
import errno
import io
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import IO, Any

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File, FormParser, parse_options_header

from saltag.api.bodies import limited_stream
from saltag.api.dependencies import caller_of, service_of
from saltag.api.parameters import as_text
from saltag.errors import (
    ArchiveTooLarge,
    InvalidDataset,
    MalformedBody,
    NoPicture,
    Overloaded,
    StorageFull,
    UploadTooLarge,
)
from saltag.service.workers.pool import Ticket

_MAX_FIELDS = 2000
# Room for the multipart framing and the text fields, so that a limit is that of the file itself.
_FORM_OVERHEAD = 256 * 1024
_MIN_BYTES_HELD_PER_KEY = 512 * 1024**2

FormFields = list[tuple[str, str]]


@dataclass(frozen=True)
class PictureUpload:
    data: bytes
    fields: FormFields


@dataclass(frozen=True)
class ArchiveUpload:
    file: IO[bytes]
    fields: FormFields


class _Form:
    """Collects one file, under an expected field name, and any text fields."""

    def __init__(self, request: Request, file_field: str, config: dict[str, Any]) -> None:
        self.file: IO[bytes] | None = None
        self.fields: FormFields = []
        self._file_field = file_field
        self._ended = False
        media_type, options = parse_options_header(request.headers.get("Content-Type"))
        boundary = options.get(b"boundary")
        self._is_multipart = media_type.lower() == b"multipart/form-data" and bool(boundary)
        with self._as_problems():
            self._parser = FormParser(
                "multipart/form-data" if self._is_multipart else "application/octet-stream",
                self._on_field,
                self._on_file,
                self._on_end,
                boundary,
                config={"MAX_FIELDS": _MAX_FIELDS, **config},
            )

    def write(self, chunk: bytes) -> None:
        with self._as_problems():
            self._parser.write(chunk)

    def finish(self) -> None:
        with self._as_problems():
            self._parser.finalize()
        if not self._ended:
            raise MalformedBody("The multipart body ends too early. Send it again.")

    def _on_field(self, field: Field) -> None:
        name = as_text(field.field_name or b"", "A field's name")
        if name == self._file_field:
            self._keep(io.BytesIO(field.value or b""))
        else:
            self.fields.append((name, as_text(field.value or b"", f"The field {name[:80]!r}")))

    def _on_file(self, file: File) -> None:
        name = as_text(file.field_name or b"", "A field's name")
        if self._is_multipart and name != self._file_field:
            raise MalformedBody(
                f"The file is in the field {name[:80]!r}. Name that field {self._file_field!r}."
            )
        self._keep(file.file_object)

    def _keep(self, file: IO[bytes]) -> None:
        if self.file:
            raise MalformedBody(f"The field {self._file_field!r} is given twice. Send one file.")
        file.seek(0)
        self.file = file

    def _on_end(self) -> None:
        self._ended = True

    @contextmanager
    def _as_problems(self) -> Iterator[None]:
        try:
            yield
        except FormParserError as error:
            raise MalformedBody(f"The multipart body cannot be read: {error}") from error
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise StorageFull("There is no room for this upload in the data folder.") from error


@asynccontextmanager
async def picture_upload(
    request: Request, ticket: Ticket, field: str = "image"
) -> AsyncIterator[PictureUpload]:
    """The picture counts against its key's share of memory until the block ends."""
    service = service_of(request)
    service.pool.require_room(ticket)
    limit = service.settings.max_upload_bytes
    refusal = UploadTooLarge(
        f"The picture has more than {limit:,} bytes (SALTAG_MAX_UPLOAD_BYTES). Send it smaller."
    )
    held: Counter[str] = request.app.state.upload_bytes_held
    key_id, received = caller_of(request).key_id, 0
    form = _Form(request, field, {"MAX_MEMORY_FILE_SIZE": limit + _FORM_OVERHEAD})
    try:
        async for chunk in limited_stream(request, limit + _FORM_OVERHEAD, refusal):
            received += len(chunk)
            held[key_id] += len(chunk)
            if held[key_id] > max(_MIN_BYTES_HELD_PER_KEY, 2 * limit):
                raise Overloaded("This key has too many uploads under way. Try again shortly.")
            form.write(chunk)
        form.finish()
        data = form.file.read() if form.file else b""
        if len(data) > limit:
            raise refusal
        if not data:
            raise NoPicture(
                f"No picture came. Send it as the multipart field {field!r} "
                f"(curl -F {field}=@photo.jpg), or as the whole body."
            )
        yield PictureUpload(data, form.fields)
    finally:
        held[key_id] -= received


async def archive_upload(request: Request) -> ArchiveUpload:
    """The zip goes to a temporary file, which the caller closes."""
    settings = service_of(request).settings
    limit = settings.max_archive_bytes
    refusal = ArchiveTooLarge(
        f"The zip has more than {limit:,} bytes (SALTAG_MAX_ARCHIVE_BYTES). Split it, "
        "or run `saltag learn`, which sends its pictures one by one."
    )
    # The system's temporary folder is often in memory.
    config = {"UPLOAD_DIR": str(settings.data_dir), "MAX_FIELD_SIZE": settings.max_upload_bytes}
    form = _Form(request, "archive", config)
    async for chunk in limited_stream(request, limit, refusal):
        await asyncio.to_thread(form.write, chunk)
    await asyncio.to_thread(form.finish)
    if form.file is None:
        raise InvalidDataset("No zip came. Send it as the multipart field 'archive'.")
    return ArchiveUpload(form.file, form.fields)


def upload_in_docs(field: str) -> dict[str, Any]:
    """The OpenAPI description of a body that this module reads."""
    binary = {"type": "string", "format": "binary"}
    form = {"type": "object", "properties": {field: binary}, "required": [field]}
    return {
        "requestBody": {
            "required": True,
            "content": {
                "multipart/form-data": {"schema": form},
                "application/octet-stream": {"schema": binary},
            },
        }
    }
