/** The report's two plots, in which both axes are shares. */

import { h, svg } from "../../lib/dom.js";
import { count, percent } from "../../lib/format.js";
import { card } from "../../ui/layout.js";

const SIZE = { width: 440, height: 250 };
const PLOT = { left: 58, right: 420, top: 12, bottom: 204 };
const TICKS = [0, 0.25, 0.5, 0.75, 1];

export function coverageCard(coverage) {
  if (coverage.length === 0) return undefined;
  // Accuracy is mostly high, so the axis starts at the nearest fifth below it.
  const lowest = Math.min(0.8, Math.floor(5 * Math.min(...coverage.map((p) => p.accuracy))) / 5);
  const points = coverage.map(({ answered, accuracy, confidence }) => ({
    x: answered,
    y: accuracy,
    text: `From a confidence of ${percent(confidence)}: ${percent(answered)} answered, ${percent(accuracy)} of them right.`,
  }));
  return card(
    "Fewer answers, better answers",
    "What you gain by accepting only the more confident answers.",
    chart({ points, lowest, across: "Share answered", up: "Right" }),
  );
}

export function calibrationCard(calibration) {
  if (!calibration) return undefined;
  const points = calibration.bins.map((bin) => ({
    x: bin.confidence,
    y: bin.accuracy,
    text: `Claimed ${percent(bin.confidence)}, right ${percent(bin.accuracy)}, in ${count(bin.count, "picture")}.`,
  }));
  return card(
    "Can the confidence be trusted?",
    `On the dashed line it is exact. On average it is off by ${count(Math.round(100 * calibration.error), "point")}.`,
    chart({ points, lowest: 0, across: "Confidence claimed", up: "Right", hasDiagonal: true }),
  );
}

function chart({ points, lowest, across, up, hasDiagonal }) {
  const { left, right, top, bottom } = PLOT;
  const xOf = (share) => left + share * (right - left);
  const yOf = (share) => bottom - ((share - lowest) / (1 - lowest)) * (bottom - top);
  const text = (x, y, anchor, content) => svg("text", { x, y, "text-anchor": anchor }, content);
  const level = (tick) => {
    const share = lowest + tick * (1 - lowest);
    const y = yOf(share);
    return [
      svg("line.rule", { x1: left, x2: right, y1: y, y2: y }),
      text(left - 8, y + 4, "end", percent(share)),
    ];
  };
  const dot = (point) =>
    svg("circle", { cx: xOf(point.x), cy: yOf(point.y), r: 3.5 }, svg("title", point.text));

  const plot = svg(
    "svg.chart",
    { viewBox: `0 0 ${SIZE.width} ${SIZE.height}`, "aria-hidden": "true" },
    TICKS.map(level),
    TICKS.map((tick) => text(xOf(tick), bottom + 18, "middle", percent(tick))),
    text(xOf(0.5), SIZE.height - 6, "middle", across),
    svg("g", { transform: "rotate(-90)" }, text(-(top + bottom) / 2, 11, "middle", up)),
    hasDiagonal && svg("line.ideal", { x1: left, y1: bottom, x2: right, y2: top }),
    svg("polyline", { points: points.map(({ x, y }) => [xOf(x), yOf(y)]).join(" ") }),
    points.map(dot),
  );
  const inWords = h(
    "ul.hint",
    points.map((point) => h("li", point.text)),
  );
  return [plot, h("details", h("summary", "The figures"), inWords)];
}
