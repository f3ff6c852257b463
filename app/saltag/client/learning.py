"""Learning a local folder or zip, sending only the pictures that the server lacks."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from saltag.client.parallel import in_parallel
from saltag.datasets.importing import (
    checked_refs,
    open_source,
    settings_of,
    start_report,
    undeclared,
)
from saltag.datasets.model import CollectionHeader, Entry
from saltag.errors import CollectionNotFound, LabelConflict, Problem
from saltag.labels import same_labels
from saltag.schemas import ExampleInfo, ImportOptions, ImportProgress, ImportReport
from saltag.schemas.examples import AddOutcome, example_id
from saltag.settings import ClientSettings

if TYPE_CHECKING:
    from saltag.client.blocking import Collection

_LOOKUP_SIZE = 200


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
        if not (dataset.entries or dataset.header):
            report.require_something_learned()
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

        def learn_one(pair: tuple[Entry, ExampleInfo | None]) -> tuple[str, AddOutcome | Problem]:
            entry, stored = pair
            try:
                return entry.file, _learn_one(collection, entry, stored, options, report.batch)
            except Problem as problem:
                return entry.file, problem

        pairs = (
            _with_stored(collection, dataset.entries)
            if stored_before
            else ((entry, None) for entry in dataset.entries)
        )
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


def _with_stored(
    collection: "Collection", entries: Sequence[Entry]
) -> Iterator[tuple[Entry, ExampleInfo | None]]:
    """Each entry, with the example that the server already has of the same bytes."""
    for start in range(0, len(entries), _LOOKUP_SIZE):
        group = entries[start : start + _LOOKUP_SIZE]
        ids = [_id_if_readable(entry) for entry in group]
        stored = {found.id: found for found in collection.look_up(filter(None, ids)).items}
        yield from zip(group, map(stored.get, ids), strict=True)


def _id_if_readable(entry: Entry) -> str:
    try:
        return example_id(entry.read())
    except Problem:
        # It fails again when it is to be sent, and is reported then.
        return ""


def _learn_one(
    collection: "Collection",
    entry: Entry,
    stored: ExampleInfo | None,
    options: ImportOptions,
    batch: str,
) -> AddOutcome:
    refs = checked_refs(entry)
    if stored:
        agrees = entry.state == "review" or (
            entry.state == stored.state and same_labels(entry.labels, stored.labels)
        )
        if agrees and {*refs} <= {*stored.refs}:
            return "duplicate"
        if not (agrees or options.replace or stored.state == "review"):
            raise LabelConflict.with_stored(stored.labels)
    return collection.add(
        entry.read(),
        entry.labels,
        negative=entry.state == "negative",
        review=entry.state == "review",
        refs=refs,
        batch=batch,
        replace=options.replace,
    ).outcome
