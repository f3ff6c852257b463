"""`saltag evaluate`: the quality report, and a gate for CI."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from saltag.cli.collections import wait_with_progress
from saltag.cli.report.text import print_report
from saltag.cli.report.thumbnails import gather_thumbnails
from saltag.cli.terminal import (
    DEFAULT_COLLECTION,
    CollectionOption,
    JsonOption,
    LabelLevelOption,
    NameEncodingOption,
    NegativesOption,
    complain,
    print_json,
    progress_bar,
    say,
)
from saltag.client import Client
from saltag.client.files import replacing
from saltag.schemas import Evaluation, EvaluationOptions
from saltag.wording import counted


def evaluate(
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, help="Labelled pictures, as for `learn`. None is stored."),
    ] = None,
    collection: CollectionOption = DEFAULT_COLLECTION,
    html: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write one HTML file, with plots.")
    ] = None,
    min_accuracy: Annotated[
        float | None, typer.Option(min=0, max=1, help="Exit with 1 below this, such as 0.9.")
    ] = None,
    min_recall: Annotated[
        float | None, typer.Option(min=0, max=1, help="The same, for the worst label's recall.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="Every picture has this label.")] = None,
    label_level: LabelLevelOption = None,
    negatives: NegativesOption = None,
    name_encoding: NameEncodingOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say how good a collection is: on a labelled folder, or estimated from its own examples."""
    options = EvaluationOptions(
        label=label, label_level=label_level, negatives=negatives or [], name_encoding=name_encoding
    )
    if folder is None and options != EvaluationOptions():
        raise typer.BadParameter("The label options describe a folder.", param_hint="FOLDER")
    with Client() as client:
        target = client.collection(collection)
        if target.info().recomputing:
            wait_with_progress(target)
        with progress_bar("Evaluating"):
            report = target.evaluate(folder, options)
        (print_json if as_json else print_report)(report)
        if html:
            from saltag.report.html import render_file

            page = render_file(report, gather_thumbnails(report, target, folder, options))
            with replacing(html) as file:
                file.write(page.encode())
            say(f"Saved the report as {html}", stderr=True)
    failures = list(shortfalls(report, min_accuracy, min_recall))
    for failure in failures:
        complain(failure)
    if failures:
        raise typer.Exit(1)


def shortfalls(
    report: Evaluation, min_accuracy: float | None, min_recall: float | None
) -> Iterator[str]:
    """Why the report fails the gate. What could not be measured does not pass."""
    if min_accuracy is None and min_recall is None:
        return
    if report.accuracy is None:
        yield f"The collection cannot be judged. {report.notes[0]}"
        return
    if min_accuracy is not None:
        # Or else losing a whole label would go unnoticed.
        unlearned = report.unlearned.tested if report.unlearned else 0
        accuracy = report.accuracy.value * (report.tested / (report.tested + unlearned))
        if not accuracy >= min_accuracy:
            yield f"The accuracy is {accuracy:.4f}, below {min_accuracy:g}." + (
                f" That counts as wrong {counted(unlearned, 'picture')} of labels that the "
                "collection lacks; if it should lack them, name them with --negatives."
                if unlearned
                else ""
            )
    if min_recall is not None:
        yield from _recall_shortfalls(report, min_recall)


def _recall_shortfalls(report: Evaluation, min_recall: float) -> Iterator[str]:
    worst = report.labels[0]
    if worst.recall and not worst.recall.value >= min_recall:
        yield f"The recall of {worst.label!r} is {worst.recall.value:.4f}, below {min_recall:g}."
    # Recall goes by the first candidate, which a caller never gets as the label of an unknown.
    for row in report.labels:
        if (
            row.recall
            and row.answered is not None
            and row.answered < min_recall <= row.recall.value
        ):
            yield (
                f"{1 - row.answered:.0%} of the pictures of {row.label!r} were answered unknown, "
                f"so its recall in use is below {min_recall:g}."
            )
    # A test set chooses which labels matter.
    untested = [row.label for row in report.labels if not row.recall]
    if untested and report.source == "examples":
        yield (
            f"The recall of {counted(len(untested), 'label')}, such as {untested[0]!r}, "
            "cannot be judged. Add examples, or evaluate a folder."
        )
