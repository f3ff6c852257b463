"""The list of probably wrong labels, kept while a person works through it."""

import asyncio
from dataclasses import dataclass, field

from saltag.learning.audit import Suspect, find_suspects
from saltag.learning.classifier import Classifier
from saltag.learning.store import Labels
from saltag.schemas import AuditItem, AuditPage, Paging
from saltag.service.answers.scores import scored_labels
from saltag.service.indexes.cache import Indexes
from saltag.service.metrics import Metrics
from saltag.service.quality.cache import ResultCache
from saltag.storage import collections, examples
from saltag.storage.collections import Collection
from saltag.storage.database import Database

_EXAMPLES_PER_REUSE = 200
"""For each so many examples, the list serves for one more correction before a new search.

That bounds the cost for each correction, however large the collection.
"""


@dataclass
class _Audit:
    revision: int = -1
    is_stale: bool = True
    searched: int = 0
    """How many examples the last search covered."""
    suspects: list[Suspect] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    corrected: set[str] = field(default_factory=set)
    """They keep their places in `suspects`, so that a cursor stays true."""
    confirmed: set[tuple[str, Labels]] = field(default_factory=set)
    """Saved again with the labels that they had. This outlasts a new search."""

    def open_places(self) -> list[int]:
        return [
            place
            for place, suspect in enumerate(self.suspects)
            if suspect.id not in self.corrected and suspect[:2] not in self.confirmed
        ]


class Audits:
    def __init__(
        self, database: Database, indexes: Indexes, metrics: Metrics, validating: asyncio.Lock
    ) -> None:
        self._database = database
        self._metrics = metrics
        self._validating = validating
        self._cache = ResultCache[_Audit](indexes)

    async def page(self, name: str, paging: Paging) -> AuditPage:
        async with self._cache.open(name) as (collection, index, slot):
            audit = slot.result = slot.result or _Audit()
            if audit.revision < collection.revision:
                await asyncio.to_thread(self._follow_changes, audit, collection, index.classifier)
            # A cursor keeps the list, or examples would be missed and repeated.
            if audit.is_stale and not (paging.cursor and audit.searched):
                await index.refit()
                async with self._validating:
                    await asyncio.to_thread(self._search, audit, index.classifier)
            return await asyncio.to_thread(self._page, audit, collection, paging)

    def _follow_changes(
        self, audit: _Audit, collection: Collection, classifier: Classifier
    ) -> None:
        """Correcting or confirming a suspect unlists it. Any other change needs a new search."""
        changed: list[str] = []
        if audit.revision >= 0:
            with self._database.read() as connection:
                changed, _ = collections.changed_since(connection, collection, audit.revision)
        suspected = {suspect.id: suspect.labels for suspect in audit.suspects}
        for example_id in changed:
            labels = classifier.labels_of(example_id)
            if example_id not in suspected or example_id in audit.corrected:
                audit.is_stale = True
            elif labels is not None and set(labels) == set(suspected[example_id]):
                audit.confirmed |= {(example_id, labels), (example_id, suspected[example_id])}
            else:
                audit.corrected.add(example_id)
        allowance = audit.searched // _EXAMPLES_PER_REUSE if audit.open_places() else 0
        if len(audit.corrected) > allowance:
            audit.is_stale = True
        audit.revision = collection.revision

    def _search(self, audit: _Audit, classifier: Classifier) -> None:
        audit.suspects, audit.corrected, audit.searched = [], set(), 0
        if len(classifier):
            with self._metrics.timing("audit"):
                validation = classifier.cross_validation()
                audit.suspects = find_suspects(validation)
            audit.searched = len(validation.records)
        sample = f"A sample of {audit.searched:,} of the {len(classifier):,} examples was checked."
        audit.notes = [sample] if audit.searched < len(classifier) else []
        audit.is_stale = False

    def _page(self, audit: _Audit, collection: Collection, paging: Paging) -> AuditPage:
        places = audit.open_places()
        ahead = [place for place in places if place >= int(paging.cursor or 0)]
        shown = [audit.suspects[place] for place in ahead[: paging.limit]]
        with self._database.read() as connection:
            refs = examples.refs_by_id(connection, collection, [suspect.id for suspect in shown])
        return AuditPage(
            items=[_item(suspect, refs[suspect.id]) for suspect in shown],
            next=str(ahead[paging.limit]) if len(ahead) > paging.limit else None,
            total=len(places),
            notes=audit.notes,
        )


def _item(suspect: Suspect, refs: list[str]) -> AuditItem:
    return AuditItem(
        id=suspect.id,
        labels=list(suspect.labels),
        suggested=suspect.suggested,
        reason="duplicate" if suspect.duplicate_of else "disagreement",
        suspicion=suspect.suspicion,
        duplicate_of=suspect.duplicate_of,
        candidates=scored_labels(suspect.candidates),
        refs=refs,
    )
