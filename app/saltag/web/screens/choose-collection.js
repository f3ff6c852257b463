/** The first screen for a query key, which may ask a collection but not list them. */

import { addressOf, NAME_PATTERN } from "../lib/address.js";
import { h } from "../lib/dom.js";
import { field } from "../ui/controls.js";

export function chooseCollectionScreen() {
  const name = h("input", { type: "text", required: true, autofocus: true, pattern: NAME_PATTERN });
  function onsubmit(event) {
    event.preventDefault();
    location.hash = addressOf(name.value, "try");
  }
  const text =
    "This is a query key: it can try pictures. To see or change examples, use an admin key.";
  return h(
    "form.card.narrow",
    { onsubmit },
    h("div", h("h1", "Which collection?"), h("p.hint", text)),
    field("Collection", name, "Whoever gave you the key knows its name."),
    h("button.button.primary", "Open"),
  );
}
