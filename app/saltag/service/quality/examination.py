"""Asking about every picture of a test set. None of them is stored."""

import asyncio
from collections.abc import Mapping, Sequence

import numpy as np

from saltag.datasets.model import Dataset, Entry
from saltag.errors import Problem
from saltag.labels import fold_label
from saltag.learning.classifier import Classifier
from saltag.learning.types import Neighbor, Verdict
from saltag.schemas import SkippedFile
from saltag.schemas.examples import example_id
from saltag.service.indexes.live import LiveIndex
from saltag.service.quality.findings import ONE_LABEL, Findings, outcome_of
from saltag.service.tasks import for_each
from saltag.service.workers.extractor import Extractor
from saltag.service.workers.pool import Ticket
from saltag.vectors import Vector
from saltag.wording import counted, listed

_NEIGHBORS = 16
_TAGS = 100
_COPY_SHARE = 0.5
"""Of the near-duplicate distance: about what resizing or saving again does to a picture."""


class Examination:
    def __init__(
        self, extractor: Extractor, index: LiveIndex, sizes: Mapping[str, int], strictness: float
    ) -> None:
        self._extractor = extractor
        self._index = index
        self._spellings = {fold_label(name): name for name in sizes}
        self._strictness = strictness
        self._findings = Findings("test_set")
        self._seen: set[str] = set()
        self._stored = self._copies = self._repeats = self._unlabelled = 0

    async def run(self, dataset: Dataset, ticket: Ticket) -> Findings:
        findings = self._findings
        findings.skipped += [SkippedFile(file=s.file, reason=s.reason) for s in dataset.skipped]

        async def try_one(entry: Entry) -> None:
            # An export names its files by their ids; its refs say what they were called.
            name = entry.refs[0] if dataset.header and entry.refs else entry.file
            try:
                await self._try(name, entry, ticket)
            except Problem as problem:
                if not problem.blames_picture:
                    raise
                findings.skipped.append(SkippedFile(file=name, reason=problem.detail))

        await for_each(dataset.entries, try_one, at_once=self._extractor.concurrency)
        findings.outcomes.sort(key=lambda outcome: outcome.picture)
        findings.skipped.sort(key=lambda skipped: skipped.file)
        findings.notes = [*([] if dataset.header else dataset.notes), *self._notes()]
        findings.obstacle = self._obstacle()
        return findings

    async def _try(self, name: str, entry: Entry, ticket: Ticket) -> None:
        if entry.state == "review":
            self._unlabelled += 1
            return
        data = await asyncio.to_thread(entry.read)
        picture_id = await asyncio.to_thread(example_id, data)
        if picture_id in self._seen:
            self._repeats += 1
            return
        self._seen.add(picture_id)
        if self._index.classifier.store.get(picture_id):
            self._stored += 1
            return
        picture = await self._extractor.describe(self._index.pipeline, data, ticket)
        verdict, is_copy = await asyncio.to_thread(self._answer, picture.vector)
        self._copies += is_copy
        labels = tuple(self._spellings.get(fold_label(label), label) for label in entry.labels)
        is_learned = not labels or any(fold_label(label) in self._spellings for label in labels)
        outcomes = self._findings.outcomes if is_learned else self._findings.unlearned
        outcomes.append(outcome_of(name, labels, verdict))

    def _answer(self, vector: Vector) -> tuple[Verdict, bool]:
        """The verdict, and whether the picture looks like a copy of an example."""
        classifier = self._index.classifier
        verdict = classifier.answer(
            vector, neighbors=_NEIGHBORS, strictness=self._strictness, top=_TAGS
        )
        return verdict, _is_copy(vector, verdict.neighbors, classifier)

    def _notes(self) -> list[str]:
        findings = self._findings
        lacking = sorted({label for outcome in findings.unlearned for label in outcome.labels})
        counts = {
            "Left out, being stored examples, whose labels the collection knows": self._stored,
            "Left out, having no label": self._unlabelled,
            "Left out, repeating another file": self._repeats,
            "Counted, but so like a stored example as to flatter the figures": self._copies,
        }
        notes = [
            f"{what}: {counted(number, 'picture')}." for what, number in counts.items() if number
        ]
        if lacking:
            notes.append(
                f"The collection has no label {listed(lacking)}. Counted apart from the accuracy: "
                f"{counted(len(findings.unlearned), 'picture')}."
            )
        return notes

    def _obstacle(self) -> str | None:
        if not self._findings.labelled:
            return "No picture is both new to the collection and of one of its labels."
        if 2 * self._copies > len(self._findings.outcomes):
            return "Most of the pictures are copies of stored examples. Test with new ones."
        classifier = self._index.classifier
        if len(self._spellings) < 2 and all(
            record.labels for record in classifier.store.in_order()
        ):
            return ONE_LABEL
        return None


def _is_copy(vector: Vector, neighbors: Sequence[Neighbor], classifier: Classifier) -> bool:
    """It must also stand out from the next nearest: a fixed camera's pictures are all close."""
    if len(neighbors) < 2 or neighbors[0].distance > _COPY_SHARE * neighbors[1].distance:
        return False
    nearest = classifier.store.get(neighbors[0].id)
    gap = np.linalg.norm(classifier.store.vectors([nearest]) - vector) if nearest else np.inf
    return bool(gap < _COPY_SHARE * classifier.method.prior.duplicate_distance)
