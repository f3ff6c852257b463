"""The report in a terminal."""

from saltag.cli.terminal import print_table, say
from saltag.report.figures import LABEL_HEADINGS, headlines, label_row, subtitle
from saltag.schemas import Evaluation

_LABELS_SHOWN = 20


def print_report(report: Evaluation) -> None:
    for skipped in report.skipped:
        say(f"Skipped: {skipped.file}: {skipped.reason}", style="yellow")
    say(f"{report.collection} ({subtitle(report)})", style="bold")
    for name, value, detail in headlines(report):
        say(f"{name}: {value} ({detail})")
    if report.labels:
        say()
        print_table(LABEL_HEADINGS, map(label_row, report.labels[:_LABELS_SHOWN]))
    if (more := len(report.labels) - _LABELS_SHOWN) > 0:
        say(f"The worst come first; --html and --json have the other {more:,}.")
    if report.confused:
        say()
        pairs = [(p.label, p.mistaken_for, p.count) for p in report.confused]
        print_table(["Label", "Mistaken for", "Times"], pairs)
    for title, sentences in (("Notes", report.notes), ("What to do next", report.advice)):
        if sentences:
            say(f"\n{title}", style="bold")
        for sentence in sentences:
            say(f"- {sentence}")
