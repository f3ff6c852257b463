"""The report's figures in words, which its two forms share."""

from typing import NamedTuple

from saltag.schemas.quality import Evaluation, LabelQuality, Rejection, Share
from saltag.wording import counted

LABEL_HEADINGS = ("Label", "Examples", "Tested", "Precision", "Recall", "95% interval", "Answered")


class Headline(NamedTuple):
    name: str
    value: str
    detail: str


def subtitle(report: Evaluation) -> str:
    how = "held out in turn" if report.source == "examples" else "of a test set"
    pictures = counted(report.tested, "example" if report.source == "examples" else "picture")
    return f"{report.pipeline}, revision {report.revision}: {pictures} {how}"


def headlines(report: Evaluation) -> list[Headline]:
    accuracy = Headline("Accuracy", "Cannot tell", "see the notes")
    if found := report.accuracy:
        accuracy = Headline("Accuracy", f"{found.value:.1%}", f"95% interval {_interval(found)}")
    lines = [accuracy]
    if report.answered and report.accuracy_when_answered is not None:
        detail = f"{report.accuracy_when_answered:.1%} of these right; the rest unknown"
        lines.append(Headline("Answered", f"{report.answered:.1%}", detail))
    if report.calibration:
        detail = "between confidence and accuracy, on average"
        lines.append(Headline("Calibration gap", f"{report.calibration.error:.1%}", detail))
    if tags := report.tags:
        detail = f"precision {tags.precision:.1%}, recall {tags.recall:.1%}"
        lines.append(Headline("Tags, F1", f"{tags.f1:.1%}", detail))
    strangers = {"Negatives rejected": report.negatives, "Other labels rejected": report.unlearned}
    return lines + [_rejection(name, found) for name, found in strangers.items() if found]


def label_row(row: LabelQuality) -> tuple[str, ...]:
    precision, answered = ("-" if s is None else f"{s:.0%}" for s in (row.precision, row.answered))
    recall = (f"{row.recall.value:.0%}", _interval(row.recall)) if row.recall else ("-", "-")
    return row.label, f"{row.examples:,}", f"{row.tested:,}", precision, *recall, answered


def _interval(share: Share) -> str:
    return f"{share.low:.0%} to {share.high:.0%}"


def _rejection(name: str, found: Rejection) -> Headline:
    return Headline(name, f"{found.rejected.value:.1%}", f"of {counted(found.tested, 'picture')}")
