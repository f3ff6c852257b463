"""Listing batches, and undoing one."""

from saltag.schemas import BatchInfo, BatchList, Deletion
from saltag.service.parts import Parts
from saltag.service.teaching import Teaching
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
        """Remove the examples and refs that it added, and restore the labels that it replaced."""
        with self._parts.writing(name) as (connection, collection):
            replaced = batches.replaced_by(connection, collection, batch)
            for before in replaced:
                example = examples.get(connection, collection, before.example_id)
                Teaching(before.state, before.labels).overwrite(connection, collection, example)
            added = batches.added_by(connection, collection, batch)
            examples.remove(connection, collection, added)
            refs_removed = batches.remove_refs(connection, collection, batch)
            changed = [*added, *(before.example_id for before in replaced)]
            if not (changed or refs_removed):
                return Deletion(deleted=0, revision=collection.revision)
            revision = collections.log_change(connection, collection, changed)
        self._parts.database.scrub()
        return Deletion(deleted=len(added), revision=revision)
