/** How good the collection is, and what to do next. */

import { send } from "../../api/http.js";
import { addressOf } from "../../lib/address.js";
import { h } from "../../lib/dom.js";
import { card, heading } from "../../ui/layout.js";
import { empty, loadInto } from "../../ui/states.js";
import { calibrationCard, coverageCard } from "./charts.js";
import { confusedPairsCard, matrixCard } from "./confusion.js";
import { headlineFigures, labelsCard } from "./figures.js";

export function reportScreen({ collection, signal }) {
  const element = h("div.stack");
  const load = async () => {
    const evaluation = await send(collection.calls.evaluation(), { signal });
    return evaluation.accuracy
      ? report(collection, evaluation, show)
      : tooEarly(collection, evaluation);
  };
  const show = () => loadInto(element, signal, load, "Testing each example against the others…");
  show();
  const text = "Each example is answered as if it, and its near-duplicates, had never been seen.";
  return [heading("Report", text), element];
}

function report(collection, evaluation, onChange) {
  return [
    headlineFigures(evaluation),
    adviceCard(evaluation.advice, evaluation.notes),
    h(
      "div.columns",
      matrixCard(evaluation.confusion),
      confusedPairsCard(collection, evaluation.confused, onChange),
    ),
    labelsCard(collection, evaluation.labels),
    h("div.columns", coverageCard(evaluation.coverage), calibrationCard(evaluation.calibration)),
  ];
}

function tooEarly({ name }, { notes, advice }) {
  const action = h("a.button.primary", { href: addressOf(name, "add") }, "Add pictures");
  return [
    empty({ symbol: "report", title: "Too early to tell", text: notes.join(" "), action }),
    adviceCard(advice, []),
  ];
}

function adviceCard(advice, notes) {
  return (
    advice.length + notes.length > 0 &&
    card(
      "What to do next",
      undefined,
      advice.length > 0 &&
        h(
          "ol.advice",
          advice.map((text) => h("li", text)),
        ),
      notes.map((note) => h("p.hint", note)),
    )
  );
}
