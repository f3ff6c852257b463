"""The report as one HTML file, which loads nothing and runs no script."""

import base64
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from saltag.cli.report.elements import tag
from saltag.cli.report.figures import LABEL_HEADINGS, headlines, label_row, subtitle
from saltag.cli.report.plots import calibration_plot, confusion_plot, coverage_plot
from saltag.schemas.quality import ConfusedPair, Evaluation
from saltag.wording import counted

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"

Thumbnails = Mapping[str, bytes]
"""JPEGs, by the names under which the report's confused pairs know the pictures."""


def render_page(report: Evaluation, thumbnails: Thumbnails) -> str:
    title = f"Quality of {report.collection}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", files(__package__).joinpath("report.css").read_text(encoding="utf-8")),
    )
    main = tag("main", tag("h1", title), tag("p", subtitle(report)), *_parts(report, thumbnails))
    page = tag("html", head, tag("body", main), lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n"


def _parts(report: Evaluation, thumbnails: Thumbnails) -> Iterator[Element]:
    cards = [
        tag("div", tag("dt", name), tag("dd", tag("strong", value), tag("small", detail)))
        for name, value, detail in headlines(report)
    ]
    yield tag("dl", *cards)
    yield from _sentences("Notes", report.notes)
    yield from _sentences("What to do next", report.advice)
    yield tag("div", *_confidence_plots(report), class_="columns")
    if report.confusion.labels:
        hint = "A row for each true label, a column for each answer."
        yield _section("Confusion matrix", hint, _wide(confusion_plot(report.confusion)))
    if report.confused:
        pairs = [_pair(pair, thumbnails) for pair in report.confused]
        yield _section("Commonest mistakes", "The most confident of each kind.", *pairs)
    if report.labels:
        table = _table(LABEL_HEADINGS, map(label_row, report.labels))
        hint = "Precision: how often this answer is right. Recall: how often the label is found."
        yield _section("Labels, worst first", hint, _wide(table))
    yield from _sentences("Skipped files", [f"{s.file}: {s.reason}" for s in report.skipped])


def _confidence_plots(report: Evaluation) -> Iterator[Element]:
    if report.coverage:
        hint = "If you accept only the most confident answers."
        yield _section("Accuracy against share answered", hint, coverage_plot(report.coverage))
    if report.calibration:
        hint = "On the dashed line, a confidence means what it says."
        yield _section("Calibration", hint, calibration_plot(report.calibration))


def _section(title: str, hint: str, *content: Element) -> Element:
    return tag("section", tag("h2", title), tag("p", hint), *content)


def _sentences(title: str, sentences: Sequence[str]) -> Iterator[Element]:
    if sentences:
        yield tag("section", tag("h2", title), tag("ul", *(tag("li", s) for s in sentences)))


def _wide(content: Element) -> Element:
    """It scrolls on a narrow screen, also by keyboard."""
    return tag("div", content, class_="wide", tabindex="0")


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Element:
    head = tag("thead", tag("tr", *(tag("th", heading) for heading in headings)))
    lines = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    return tag("table", head, tag("tbody", *lines))


def _pair(pair: ConfusedPair, thumbnails: Thumbnails) -> Element:
    def figure(caption: str, names: Sequence[str]) -> Element:
        images = [_image(name, thumbnails[name]) for name in names if name in thumbnails]
        return tag("figure", *images, tag("figcaption", caption if images else ""))

    title = f"{pair.label}, mistaken for {pair.mistaken_for} {counted(pair.count, 'time')}"
    figures = [
        figure(f"Labelled {pair.label}", pair.pictures),
        figure(f"Nearest examples of {pair.mistaken_for}", pair.look_alikes),
    ]
    return tag("article", tag("h3", title), tag("div", *figures, class_="columns"))


def _image(name: str, jpeg: bytes) -> Element:
    address = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
    return tag("img", src=address, alt=name, title=name)
