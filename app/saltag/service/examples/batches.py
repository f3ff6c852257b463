"""Listing batches, and undoing one."""

from saltag.schemas import BatchInfo, BatchList, Deletion
from saltag.service.writes.assignment import LabelAssignment
from saltag.service.writes.transactions import Transactions
from saltag.storage import batches, examples


class Batches:
    def __init__(self, transactions: Transactions) -> None:
        self._transactions = transactions

    def list(self, name: str) -> BatchList:
        with self._transactions.read(name) as (connection, collection):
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
        with self._transactions.write(name) as work:
            for before in batches.replaced_by(work.connection, work.collection, batch):
                assignment = LabelAssignment(before.state, before.labels)
                work.relabel(work.get(before.example_id), assignment)
            work.release_batch(batch)
        collection_id, deleted = work.collection.id, 0
        while True:
            with self._transactions.write(collection_id) as work:
                ids = examples.first_few(work.connection, collection_id, batch)
                work.remove(ids)
            if not ids:
                return Deletion(deleted=deleted, revision=work.revision)
            deleted += len(ids)
