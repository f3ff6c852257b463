"""Asking about every picture of a test set. None of them is stored."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from saltag.datasets.model import Dataset, Entry
from saltag.errors import Problem
from saltag.labels import fold_label
from saltag.learning.cross_validation import CANDIDATES, NEIGHBORS
from saltag.repeats import label_state
from saltag.schemas import SkippedFile
from saltag.schemas.examples import example_id
from saltag.service.indexes.classifier import LiveClassifier
from saltag.service.quality.outcomes import ONE_LABEL, Results, outcome_of
from saltag.service.transfer.sources import Sources
from saltag.service.workers.extractor import Extractor
from saltag.service.workers.pool import Ticket
from saltag.wording import counted, listed

_REMARKS = {
    "stored": "Left out, being stored examples, whose labels the collection knows",
    "unlabelled": "Left out, having no label",
    "repeated": "Left out, repeating another file",
    "copied": "Counted, but so like a stored example as to flatter the figures",
}


class TestSetRun:
    def __init__(
        self, extractor: Extractor, index: LiveClassifier, labels: Iterable[str], strictness: float
    ) -> None:
        self._extractor = extractor
        self._index = index
        self._spellings = {fold_label(name): name for name in labels}
        self._strictness = strictness
        self._results = Results("test_set")
        self._seen: set[str] = set()
        self._counts = Counter[str]()

    async def run(self, dataset: Dataset, sources: Sources, ticket: Ticket) -> Results:
        results = self._results
        results.skipped += [SkippedFile(file=s.file, reason=s.reason) for s in dataset.skipped]

        async def test_or_skip(entry: Entry) -> None:
            # An export names its files by their ids; its refs say what they were called.
            name = entry.refs[0] if dataset.header and entry.refs else entry.file
            try:
                self._counts.update([await self._test(name, entry, ticket)])
            except Problem as problem:
                if not problem.blames_picture:
                    raise
                results.skipped.append(SkippedFile(file=name, reason=problem.detail))

        await sources.for_each(dataset.entries, test_or_skip, ticket)
        results.outcomes.sort(key=lambda outcome: outcome.picture)
        results.skipped.sort(key=lambda skipped: skipped.file)
        results.notes = [*([] if dataset.header else dataset.notes), *self._notes()]
        results.why_no_accuracy = self._why_no_accuracy()
        return results

    async def _test(self, name: str, entry: Entry, ticket: Ticket) -> str:
        """Returns "new", or the key of a remark."""
        await asyncio.to_thread(ticket.check)
        if label_state(entry) == "review":
            return "unlabelled"
        data = await asyncio.to_thread(entry.read)
        picture_id = await asyncio.to_thread(example_id, data)
        if picture_id in self._seen:
            return "repeated"
        self._seen.add(picture_id)
        classifier = self._index.classifier
        if classifier.labels_of(picture_id) is not None:
            return "stored"
        vector = (await self._extractor.describe(self._index.pipeline, data, ticket)).vector
        answer = partial(classifier.answer, neighbors=NEIGHBORS, top=CANDIDATES)
        prediction = await asyncio.to_thread(answer, vector, strictness=self._strictness)
        labels = tuple(self._spellings.get(fold_label(label), label) for label in entry.labels)
        is_learned = not labels or any(fold_label(label) in self._spellings for label in labels)
        outcomes = self._results.outcomes if is_learned else self._results.unlearned
        outcomes.append(outcome_of(name, labels, prediction))
        return "copied" if classifier.is_copy(vector, prediction.neighbors) else "new"

    def _notes(self) -> Iterator[str]:
        for kind, remark in _REMARKS.items():
            if count := self._counts[kind]:
                yield f"{remark}: {counted(count, 'picture')}."
        if unlearned := self._results.unlearned:
            lacking = sorted({label for outcome in unlearned for label in outcome.labels})
            yield (
                f"The collection has no label {listed(lacking)}. Counted apart from the accuracy: "
                f"{counted(len(unlearned), 'picture')}."
            )

    def _why_no_accuracy(self) -> str | None:
        if not self._results.labelled:
            return "No picture is both new to the collection and of one of its labels."
        if 2 * self._counts["copied"] > len(self._results.outcomes):
            return "Most of the pictures are copies of stored examples. Test with new ones."
        if len(self._spellings) < 2 and not self._index.classifier.has_negatives():
            return ONE_LABEL
        return None
