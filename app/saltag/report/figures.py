"""The report's figures as text."""

from collections.abc import Iterator
from typing import NamedTuple

from saltag.schemas.quality import Evaluation, LabelQuality, Share
from saltag.wording import counted

LABEL_HEADINGS = ("Label", "Examples", "Tested", "Precision", "Recall", "95% interval", "Answered")


class Headline(NamedTuple):
    name: str
    value: str
    detail: str


def percent(share: float | None, decimals: int = 0) -> str:
    """Never rounds up to 100%."""
    if share is None:
        return "-"
    return f"{share if share >= 1 else min(share, 1 - 0.01 / 10**decimals):.{decimals}%}"


def subtitle(report: Evaluation) -> str:
    how = "held out in turn" if report.source == "examples" else "of a test set"
    pictures = counted(report.tested, "example" if report.source == "examples" else "picture")
    return f"{report.pipeline}, revision {report.revision}: {pictures} {how}"


def headlines(report: Evaluation) -> Iterator[Headline]:
    if found := report.accuracy:
        yield Headline("Accuracy", percent(found.value, 1), f"95% interval {_interval(found)}")
    else:
        yield Headline("Accuracy", "Too early to tell", "the reason is below")
    if report.answered is not None:
        detail = "the rest unknown"
        if report.accuracy_when_answered is not None:
            detail = f"{percent(report.accuracy_when_answered, 1)} of these right; {detail}"
        yield Headline("Answered", percent(report.answered, 1), detail)
    if report.calibration:
        detail = "between confidence and accuracy, on average"
        yield Headline("Calibration gap", percent(report.calibration.error, 1), detail)
    if tags := report.tags:
        detail = f"precision {percent(tags.precision, 1)}, recall {percent(tags.recall, 1)}"
        yield Headline("Tags, F1", percent(tags.f1, 1), detail)
    for kind, unknown in (("Negatives", report.negatives), ("Other labels", report.unlearned)):
        if unknown:
            detail = f"of {counted(unknown.tested, 'picture')}"
            yield Headline(f"{kind} rejected", percent(unknown.rejected.value, 1), detail)


def label_row(row: LabelQuality) -> tuple[str, ...]:
    recall = (percent(row.recall.value), _interval(row.recall)) if row.recall else ("-", "-")
    counts = (f"{row.examples:,}", f"{row.tested:,}")
    return row.label, *counts, percent(row.precision), *recall, percent(row.answered)


def _interval(share: Share) -> str:
    return f"{percent(share.low)} to {percent(share.high)}"
