/** What is mistaken for what. */

import { h, named } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { exampleButton } from "../../ui/example.js";
import { card } from "../../ui/layout.js";

const PAIRS_SHOWN = 3;
const PICTURES_A_SIDE = 2;

export function matrixCard({ labels, others, counts }) {
  const names = others ? [...labels, "All others"] : labels;
  const header = (scope, name) => h("th", { scope, title: name }, named(name));
  const row = (answers, truth) => {
    const total = answers.reduce((sum, value) => sum + value, 0);
    const cell = (value, answer) => {
      const style = { "--share": value && Math.sqrt(value / total) };
      const text = value > 0 ? number(value) : h("span.unseen", "0");
      return h(answer === truth ? "td.right" : "td.wrong", { style }, text);
    };
    return h("tr", header("row", names[truth]), answers.map(cell));
  };
  const matrix = h(
    "table.matrix",
    h(
      "thead",
      h(
        "tr",
        h("td"),
        names.map((name) => header("col", name)),
      ),
    ),
    h("tbody", counts.map(row)),
  );
  return card(
    "Confusion matrix",
    "A row for each true label, a column for each answer. Mistakes lie off the diagonal.",
    h("div.scrolls", { tabindex: 0, role: "group", "aria-label": "Confusion matrix" }, matrix),
  );
}

export function confusedPairsCard(collection, pairs, onChange) {
  const tiles = (ids, label) =>
    ids
      .slice(0, PICTURES_A_SIDE)
      .map((id) => h("li", exampleButton(collection, id, onChange, named(label))));
  const pair = ({ label, mistaken_for: other, count: times, pictures, look_alikes }) =>
    h(
      "div.stack.tight",
      h("h3", named(label), " taken for ", named(other), " ", h("span.chip", count(times, "time"))),
      h(
        "div.pair",
        h("ul.strip", tiles(pictures, label)),
        h("ul.strip", tiles(look_alikes, other)),
      ),
    );
  if (pairs.length === 0) return card("Most confused", "No label was mistaken for another.");
  const text = "Mistaken pictures, and what they resemble. Open one to change it.";
  const rest = pairs.slice(PAIRS_SHOWN).map(pair);
  return card(
    "Most confused",
    text,
    pairs.slice(0, PAIRS_SHOWN).map(pair),
    rest.length > 0 && h("details", h("summary", `${rest.length} more`), h("div.stack", rest)),
  );
}
