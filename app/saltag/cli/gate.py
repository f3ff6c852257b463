"""The gate of `saltag evaluate`. It judges what a caller gets: an unknown answer has no label."""

from collections.abc import Iterator

from saltag.schemas import Evaluation
from saltag.wording import counted

_ROUNDING = 1e-9
"""Allowed for, so that nine right of ten does not fall short of 0.9."""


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
        yield from _accuracy_shortfall(report, min_accuracy)
    if min_recall is not None:
        yield from _recall_shortfalls(report, min_recall)


def _accuracy_shortfall(report: Evaluation, minimum: float) -> Iterator[str]:
    answered, negatives = report.answered or 0, report.negatives
    unlearned = report.unlearned.tested if report.unlearned else 0
    # Rejected negatives earn nothing, or enough of them would pass a collection that is silent.
    accepted = round(negatives.tested * (1 - negatives.rejected.value)) if negatives else 0
    right = report.tested * answered * (report.accuracy_when_answered or 0)
    accuracy = right / (report.tested + unlearned + accepted)
    if accuracy >= minimum - _ROUNDING:
        return
    sentences = [f"The accuracy is {accuracy:.4f}, below {minimum:g}."]
    if answered < 1:
        sentences.append(f"It counts as wrong the {1 - answered:.1%} that were answered unknown.")
    if accepted:
        pictures = counted(accepted, "negative picture")
        sentences.append(f"It counts as wrong {pictures} that got a label.")
    if unlearned:
        sentences.append(
            f"It counts as wrong {counted(unlearned, 'picture')} of labels that the collection "
            "lacks; if it should lack them, name them with --negatives."
        )
    yield " ".join(sentences)


def _recall_shortfalls(report: Evaluation, minimum: float) -> Iterator[str]:
    recall, label, answered = min(
        (row.answered * (row.recall_when_answered or 0), row.label, row.answered)
        for row in report.labels
        if row.answered is not None
    )
    if not recall >= minimum - _ROUNDING:
        yield f"The recall of {label!r} is {recall:.4f}, below {minimum:g}." + (
            f" {1 - answered:.1%} of its pictures were answered unknown." if answered < 1 else ""
        )
    # A test set chooses which labels matter.
    untested = [row.label for row in report.labels if not row.recall]
    if untested and report.source == "examples":
        yield (
            f"The recall of {counted(len(untested), 'label')}, such as {untested[0]!r}, "
            "cannot be judged. Add examples, or evaluate a folder."
        )
