/** Label the pictures that wait, the most useful first. */

import { addressOf } from "../../lib/address.js";
import { h, named } from "../../lib/dom.js";
import { heading } from "../../ui/layout.js";
import { desk } from "./desk.js";
import { keyed } from "./shortcuts.js";

export function reviewScreen(context) {
  const { calls, name } = context.collection;
  return [
    heading("Review", "Pictures without a label. Those that would teach the most come first."),
    desk(context, {
      call: calls.review(),
      question,
      before: () => ({ review: true }),
      whenDone: {
        title: "Nothing waits for review",
        text: "Add pictures without labels to sort them here. In Settings, you can also keep live pictures that were unknown or unsure.",
        action: h("a.button", { href: addressOf(name, "add") }, "Add pictures"),
      },
    }),
  ];
}

function question({ suggested }, teach) {
  if (suggested === null) {
    return h("div", h("h2", "What is this?"), h("p.hint", "Saltag does not recognise it."));
  }
  return [
    h("h2", "Is this ", named(suggested), "?"),
    h(
      "div",
      keyed("primary", "Enter", () => teach({ labels: [suggested] }), "Yes, it is"),
    ),
  ];
}
