/** The report's numbers: for the whole collection, and by label. */

import { addressOf } from "../../lib/address.js";
import { fill, h, named } from "../../lib/dom.js";
import { count, number, percent } from "../../lib/format.js";
import { barWithPercent, button } from "../../ui/controls.js";
import { card, table } from "../../ui/layout.js";

const FIRST_LABELS = 10;
const MORE_LABELS = 200;

export function headlineFigures(evaluation) {
  const { accuracy, tested, answered, accuracy_when_answered: whenAnswered } = evaluation;
  const { tags, negatives } = evaluation;
  const figure = (title, share, text) =>
    h("div.card.figure", h("dt", title), h("dd.value", percent(share)), h("dd.hint", text));
  return h(
    "dl.figures",
    figure(
      "Accuracy",
      accuracy.value,
      `Probably ${interval(accuracy)}, from ${count(tested, "picture")}`,
    ),
    answered !== null && figure("Answered", answered, "The rest are called unknown"),
    whenAnswered !== null && figure("Right when answered", whenAnswered, "Leaving out the unknown"),
    tags &&
      figure(
        "Tag F1",
        tags.f1,
        `Precision ${percent(tags.precision)}, recall ${percent(tags.recall)}`,
      ),
    negatives &&
      figure(
        "Negatives turned away",
        negatives.rejected.value,
        `Of ${count(negatives.tested, "picture")}`,
      ),
  );
}

export function labelsCard(collection, labels) {
  const body = h("div.stack");
  const row = ({ label, examples, recall, precision, answered }) => [
    h("a", { href: addressOf(collection.name, "examples", { label }) }, named(label)),
    number(examples),
    recall ? barWithPercent(recall.value) : h("span.hint", "Cannot tell"),
    recall && h("span.hint", interval(recall)),
    precision === null ? h("span.hint", "Never answered") : barWithPercent(precision),
    answered !== null && percent(answered),
  ];
  function show(shown) {
    const columns = ["Label", "Examples", "Recall", "Probably", "Precision", "Answered"];
    const rest = labels.length - shown;
    const more = () => show(shown + MORE_LABELS);
    fill(
      body,
      table(columns, labels.slice(0, shown).map(row)),
      rest > 0 &&
        h("div", button("small", more, `Show ${number(Math.min(rest, MORE_LABELS))} more`)),
    );
  }
  show(FIRST_LABELS);
  const text =
    "Weakest first. Recall: how many of its pictures get the label. Precision: how many that get it deserve it. Answered: how many are not called unknown.";
  return card("By label", text, body);
}

function interval({ low, high }) {
  return `${percent(low)} to ${percent(high)}`;
}
