"""Deleting many examples, a few at a time.

One transaction for all would hold up other writers and, on SQLite, need as much free disk as it
deletes, just when a user is trying to make room.
"""

from uuid import UUID

from saltag.storage import collections, examples
from saltag.storage.database import Database


def purge(database: Database, collection_id: UUID) -> None:
    """Delete all that a retired collection holds, and then the collection."""
    is_empty = False
    while not is_empty:
        with database.write() as connection:
            ids = examples.deletable_at_once(connection, collection_id)
            examples.remove(connection, collection_id, ids)
            if is_empty := not ids:
                collections.remove(connection, collection_id)
        database.scrub()


def finish_interrupted_deletions(database: Database) -> None:
    database.scrub()
    with database.read() as connection:
        retired = collections.retired(connection)
    for collection_id in retired:
        purge(database, collection_id)
