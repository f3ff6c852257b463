"""Learning a local folder or zip, sending only the pictures that the server lacks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from saltag.client.parallel import in_parallel
from saltag.datasets.importing import (
    Copies,
    checked_refs,
    open_source,
    require_entries,
    settings_of,
    start_report,
    undeclared,
)
from saltag.datasets.model import CollectionHeader, Entry
from saltag.errors import CollectionNotFound, Problem
from saltag.repeats import outcome_of_repeat
from saltag.schemas import ExampleInfo, ImportOptions, ImportProgress, ImportReport
from saltag.schemas.examples import AddOutcome
from saltag.settings import ClientSettings

if TYPE_CHECKING:
    from saltag.client.blocking import Collection

# Small, so that uploads do not run dry while a group is read and hashed.
_LOOKUP_SIZE = 20
# So many of the longest fit one form.
_REFS_AT_ONCE = 64

_Known = tuple[Entry, ExampleInfo | Problem | None]
"""An entry, with the example that has its bytes, or the reason why it cannot be learned."""


def learn(
    collection: "Collection",
    source: Path,
    options: ImportOptions,
    pipeline: str | None,
    on_progress: Callable[[ImportProgress], None] | None,
    parallel: int,
) -> ImportReport:
    with open_source(source, options, ClientSettings()) as dataset:
        report = start_report(dataset, options)
        require_entries(dataset, report)
        stored_before = _count_examples(collection)
        if dataset.header and stored_before is None:
            settings = settings_of(dataset.header).model_dump()
            settings["pipeline"] = pipeline or settings["pipeline"]
            collection.create(**settings)
        elif pipeline:
            collection.create(pipeline=pipeline)
        if dataset.header:
            _restore_labels(collection, dataset.header)
            if stored_before is not None:
                report.note_settings_kept()

        def learn_one(known: _Known) -> tuple[str, AddOutcome | Problem]:
            entry, found = known
            if isinstance(found, Problem):
                return entry.file, found
            try:
                return entry.file, _learn_one(collection, entry, found, options, report.batch)
            except Problem as problem:
                return entry.file, problem

        pairs = _look_up(collection if stored_before else None, dataset.entries)
        for done, (file, result) in enumerate(in_parallel(learn_one, pairs, parallel), 1):
            report.count(file, result)
            if on_progress:
                on_progress(ImportProgress(done=done, total=len(dataset.entries)))
    if dataset.entries:
        report.require_something_learned()
    return report


def _count_examples(collection: "Collection") -> int | None:
    try:
        return collection.info().examples
    except CollectionNotFound:
        return None


def _restore_labels(collection: "Collection", header: CollectionHeader) -> None:
    for label in undeclared(header, collection.labels().items):
        collection.declare_label(label.name, label.description)


def _look_up(collection: "Collection | None", entries: Sequence[Entry]) -> Iterator[_Known]:
    """`collection` is None if it is known to have nothing."""
    copies = Copies()

    def identify(entry: Entry) -> str | Problem:
        try:
            return copies.identify(entry, entry.read())
        except Problem as problem:
            return problem

    for start in range(0, len(entries), _LOOKUP_SIZE):
        group = entries[start : start + _LOOKUP_SIZE]
        ids = [identify(entry) for entry in group]
        found = collection.look_up(i for i in ids if isinstance(i, str)).items if collection else []
        stored = {example.id: example for example in found}
        for entry, picture_id in zip(group, ids, strict=True):
            yield entry, stored.get(picture_id) if isinstance(picture_id, str) else picture_id


def _learn_one(
    collection: "Collection",
    entry: Entry,
    stored: ExampleInfo | None,
    options: ImportOptions,
    batch: str,
) -> AddOutcome:
    refs = checked_refs(entry)
    if stored:
        outcome = outcome_of_repeat(entry, stored, replace=options.replace)
        if outcome == "duplicate" and {*refs} <= {*stored.refs}:
            return outcome
    add = partial(
        collection.add,
        entry.read(),
        entry.labels,
        negative=entry.state == "negative",
        review=entry.state == "review",
        batch=batch,
        replace=options.replace,
    )
    outcome = add(refs=refs[:_REFS_AT_ONCE]).outcome
    for start in range(_REFS_AT_ONCE, len(refs), _REFS_AT_ONCE):
        add(refs=refs[start : start + _REFS_AT_ONCE])
    return outcome
