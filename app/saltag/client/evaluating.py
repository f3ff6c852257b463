"""Evaluating on a local folder or zip: its pictures go to the server as one archive."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from saltag.datasets.export import ExportedExample, write_export
from saltag.datasets.importing import open_source
from saltag.datasets.model import CollectionHeader, Dataset
from saltag.errors import InvalidDataset, Problem
from saltag.media import picture_type
from saltag.schemas import Evaluation, EvaluationOptions, SkippedFile
from saltag.schemas.examples import example_id
from saltag.settings import ClientSettings

if TYPE_CHECKING:
    from saltag.client.blocking import Collection


def evaluate_source(
    collection: "Collection", source: Path, options: EvaluationOptions
) -> Evaluation:
    """The labels are read here, as `learn` reads them, so nothing but the pictures is sent."""
    info = collection.info()
    with (
        open_source(source, options, ClientSettings()) as dataset,
        tempfile.TemporaryDirectory() as folder,
    ):
        if not dataset.entries:
            raise InvalidDataset(" ".join([f"There is no picture in {source}.", *dataset.notes]))
        skipped = [SkippedFile(file=left.file, reason=left.reason) for left in dataset.skipped]
        header = CollectionHeader(info.name, info.pipeline, settings={}, labels=[])
        archive = Path(folder, "test-set.zip")
        with archive.open("wb") as file:
            file.writelines(write_export(header, _pictures(dataset, skipped)))
        report = collection.evaluate_archive(archive)
    return report.model_copy(
        update={"skipped": [*skipped, *report.skipped], "notes": [*report.notes, *dataset.notes]}
    )


def _pictures(dataset: Dataset, skipped: list[SkippedFile]) -> Iterator[ExportedExample]:
    names: dict[str, str] = {}
    for entry in dataset.entries:
        try:
            data = entry.read()
        except Problem as problem:
            skipped.append(SkippedFile(file=entry.file, reason=problem.detail))
            continue
        picture_id = example_id(data)
        if (first := names.setdefault(picture_id, entry.file)) != entry.file:
            skipped.append(SkippedFile(file=entry.file, reason=f"It is a copy of {first}."))
            continue
        media_type = picture_type(data) or ""
        yield ExportedExample(picture_id, entry.state, entry.labels, [entry.file], media_type, data)
