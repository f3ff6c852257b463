/** The quality report. The server renders its sections; this adds the pictures and links. */

import { fetchElements } from "../api/http.js";
import { addressOf } from "../lib/address.js";
import { fill, h } from "../lib/dom.js";
import { exampleButton } from "../ui/example.js";
import { heading } from "../ui/layout.js";
import { loadInto } from "../ui/states.js";

export function reportScreen({ collection, signal }) {
  const element = h("div.stack");
  const show = () => loadInto(element, signal, load, "Testing each example against the others…");
  async function load() {
    const report = h("div.stack", await fetchElements(collection.calls.evaluation(), signal));
    for (const item of report.querySelectorAll("[data-example]")) {
      fill(item, exampleButton(collection, item.dataset.example, show, ...item.children));
    }
    for (const link of report.querySelectorAll("[data-label]")) {
      link.href = addressOf(collection.name, "examples", { label: link.dataset.label });
    }
    return report;
  }
  show();
  const text = "Each example is answered as if it had never been seen.";
  const add = h("a.button", { href: addressOf(collection.name, "add") }, "Add pictures");
  return [heading("Report", text, add), element];
}
