"""Reading the pictures' stored bytes."""

import sqlite3
from collections.abc import Iterator

from sqlalchemy import Connection, LargeBinary, func, select

from saltag.settings import MEBIBYTE
from saltag.storage.tables import originals

# Each read may have to pass over all the bytes before it, so a large picture gets large pieces.
_MAX_PIECES = 32


def spans(connection: Connection, pk: int) -> list[range]:
    """The pieces in which to read an original; none if it has been deleted.

    Postgres cannot send a value of over 512 MiB whole.
    """
    query = select(func.length(originals.c.data)).where(originals.c.example_pk == pk)
    size = connection.scalar(query) or 0
    step = max(MEBIBYTE, -(-size // _MAX_PIECES))
    return [range(start, min(start + step, size)) for start in range(0, size, step)]


def piece(connection: Connection, pk: int, span: range) -> bytes:
    """The example must exist in this transaction."""
    driver = connection.connection.driver_connection
    if isinstance(driver, sqlite3.Connection):
        # SQLite's substr would load the whole value.
        with driver.blobopen(originals.name, "data", pk, readonly=True) as blob:
            blob.seek(span.start)
            return blob.read(len(span))
    part = func.substr(originals.c.data, span.start + 1, len(span), type_=LargeBinary)
    return connection.execute(select(part).where(originals.c.example_pk == pk)).scalar_one()


def pieces(connection: Connection, pk: int) -> Iterator[bytes]:
    return (piece(connection, pk, span) for span in spans(connection, pk))
