/** Arrangements that several screens share. */

import { h } from "../lib/dom.js";

export function heading(title, text, ...actions) {
  return h("div.heading", h("div", h("h1", title), text && h("p", text)), h("div.row", actions));
}

export function card(title, text, ...content) {
  return h("section.card", h("div", h("h2", title), text && h("p.hint", text)), content);
}

/** At phone width each row becomes a block, and each cell shows its column's name. */
export function table(columns, rows) {
  const cell = (content, index) =>
    index === 0
      ? h("th", { scope: "row" }, content)
      : h("td", { "data-column": columns[index] }, content);
  return h(
    "table.listing",
    h(
      "thead",
      h(
        "tr",
        columns.map((column) => h("th", { scope: "col" }, column)),
      ),
    ),
    h(
      "tbody",
      rows.map((row) => h("tr", row.map(cell))),
    ),
  );
}
