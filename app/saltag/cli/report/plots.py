"""The report's plots, as inline SVG."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from saltag.cli.report.elements import tag
from saltag.schemas.quality import CalibrationReport, ConfusionMatrix, CoveragePoint

_LEFT, _TOP, _WIDTH, _HEIGHT = 56, 14, 340, 230
_TICKS = 5
_CELL = 26
_CHARACTER_WIDTH = 7
_MAX_NAME_LENGTH = 28


@dataclass(frozen=True)
class _Frame:
    """Both axes are shares. The upright one starts at `floor`."""

    across: str
    up: str
    floor: float = 0.0

    def x(self, share: float) -> float:
        return _LEFT + share * _WIDTH

    def y(self, share: float) -> float:
        return _TOP + (1 - share) / (1 - self.floor) * _HEIGHT

    def line(self, points: Iterable[tuple[float, float]], kind: str) -> Element:
        corners = " ".join(f"{self.x(x):.1f},{self.y(y):.1f}" for x, y in points)
        return tag("polyline", points=corners, class_=kind)

    def dot(self, x: float, y: float, radius: float, title: str) -> Element:
        return tag("circle", tag("title", title), cx=self.x(x), cy=self.y(y), r=radius)

    def around(self, marks: Iterable[Element]) -> Element:
        size = (_LEFT + _WIDTH + 24, _TOP + _HEIGHT + 44)
        return _svg(f"{self.up} against {self.across.lower()}", size, *self._axes(), *marks)

    def _axes(self) -> Iterator[Element]:
        bottom = _TOP + _HEIGHT
        for tick in range(_TICKS + 1):
            x = tick / _TICKS
            y = self.floor + x * (1 - self.floor)
            yield self.line([(0, y), (1, y)], "grid")
            yield tag("text", f"{y:.0%}", x=_LEFT - 8, y=self.y(y) + 4, text_anchor="end")
            yield tag("text", f"{x:.0%}", x=self.x(x), y=bottom + 18, text_anchor="middle")
        yield tag("text", self.across, x=self.x(0.5), y=bottom + 38, text_anchor="middle")
        turn = f"translate(10 {_TOP + _HEIGHT / 2}) rotate(-90)"
        yield tag("text", self.up, transform=turn, text_anchor="middle")


def calibration_plot(calibration: CalibrationReport) -> Element:
    frame, bins = _Frame("Confidence", "Accuracy"), calibration.bins
    most = max(found.count for found in bins)
    dots = [
        frame.dot(
            found.confidence,
            found.accuracy,
            2.5 + 7 * math.sqrt(found.count / most),
            f"{found.count:,} at {found.confidence:.0%} confidence: {found.accuracy:.0%} right",
        )
        for found in bins
    ]
    return frame.around([frame.line([(0, 0), (1, 1)], "ideal"), *dots])


def coverage_plot(points: Sequence[CoveragePoint]) -> Element:
    lowest = min(point.accuracy for point in points)
    frame = _Frame("Share answered", "Accuracy", floor=min(math.floor(10 * lowest) / 10, 0.9))
    dots = [
        frame.dot(
            point.answered,
            point.accuracy,
            2.5,
            f"From confidence {point.confidence:.2f}: "
            f"{point.answered:.0%} answered, {point.accuracy:.1%} right",
        )
        for point in points
    ]
    return frame.around([frame.line(((p.answered, p.accuracy) for p in points), "curve"), *dots])


def confusion_plot(matrix: ConfusionMatrix) -> Element:
    names = [*matrix.labels, *["(all others)"] * matrix.others]
    margin = 16 + _CHARACTER_WIDTH * min(max(map(len, names)), _MAX_NAME_LENGTH)
    top = 0.9 * margin
    marks = []
    for row, (name, counts) in enumerate(zip(names, matrix.counts, strict=True)):
        short = name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 1]}…"
        y = top + row * _CELL
        marks.append(tag("text", short, x=margin - 6, y=y + 17, text_anchor="end"))
        turn = f"translate({margin + row * _CELL + 14} {top - 6:.0f}) rotate(-60)"
        marks.append(tag("text", short, transform=turn))
        for column, count in enumerate(counts):
            x = margin + column * _CELL
            title = f"{name}, answered {names[column]}: {count:,}"
            kind = "right" if row == column else "wrong"
            if row == column == len(matrix.labels):
                kind = "mixed"
            marks.append(_cell(x, y, count, sum(counts), title, kind))
    side = len(names) * _CELL
    return _svg("Confusion matrix", (1.5 * margin + side, top + side), *marks)


def _cell(x: float, y: float, count: int, total: int, title: str, kind: str) -> Element:
    square = {"x": x, "y": y, "width": _CELL - 1.0, "height": _CELL - 1.0}
    if not count:
        return tag("rect", class_="empty", **square)
    strength = 0.15 + 0.5 * count / total
    number = f"{count}" if count < 1000 else f"{count // 1000}k"
    return tag(
        "g",
        tag("title", title),
        tag("rect", class_=kind, fill_opacity=strength, **square),
        tag("text", number, class_="count", x=x + _CELL / 2, y=y + 17, text_anchor="middle"),
    )


def _svg(name: str, size: tuple[float, float], *marks: Element) -> Element:
    box = f"0 0 {size[0]:.0f} {size[1]:.0f}"
    return tag("svg", *marks, viewBox=box, width=size[0], role="img", aria_label=name)
