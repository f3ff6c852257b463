"""Listing batches, and undoing one."""

from saltag.schemas import BatchInfo, BatchList, Deletion
from saltag.service.parts import Parts
from saltag.service.writes.assignment import LabelAssignment
from saltag.storage import batches, collections, examples


class Batches:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def list(self, name: str) -> BatchList:
        with self._parts.reading(name) as (connection, collection):
            added = {tally.batch: tally for tally in batches.tally_added(connection, collection)}
            relabelled = {
                tally.batch: tally for tally in batches.tally_relabelled(connection, collection)
            }
        items = [
            BatchInfo(
                batch=batch,
                added=added[batch].examples if batch in added else 0,
                relabelled=relabelled[batch].examples if batch in relabelled else 0,
                started_at=tally.started_at,
            )
            for batch, tally in (relabelled | added).items()
        ]
        return BatchList(items=sorted(items, key=lambda item: item.started_at, reverse=True))

    def undo(self, name: str, batch: str) -> Deletion:
        """Restore the labels that it replaced, and remove the refs and examples that it added.

        An example stays if a later add gave it another ref, or a later batch other labels.
        """
        with self._parts.writing(name) as (connection, collection):
            replaced = batches.replaced_by(connection, collection, batch)
            for before in replaced:
                example = examples.get(connection, collection, before.example_id)
                LabelAssignment(before.state, before.labels).overwrite(
                    connection, collection, example
                )
            if batches.hand_over_shared(connection, collection, batch) or replaced:
                restored = [before.example_id for before in replaced]
                collections.log_change(connection, collection, restored)
        deleted = 0
        while True:
            with self._parts.writing(name) as (connection, collection):
                ids = examples.first_few(connection, collection.id, batch)
                if not ids:
                    return Deletion(deleted=deleted, revision=collection.revision)
                examples.remove(connection, collection.id, ids)
                collections.log_change(connection, collection, ids)
            self._parts.database.scrub()
            deleted += len(ids)
