/** Label the pictures that wait, or draw boxes on them, the most useful first. */

import { addressOf } from "../../lib/address.js";
import { h, named } from "../../lib/dom.js";
import { switcher } from "../../ui/controls.js";
import { offerToUseBoxes } from "../../ui/detector.js";
import { heading } from "../../ui/layout.js";
import { keyed } from "../../ui/shortcuts.js";
import { boxing } from "./boxing.js";
import { desk } from "./desk.js";
import { labelling } from "./labelling.js";

const TASKS = { labels: "Label pictures", boxes: "Draw boxes" };

export function reviewScreen(context) {
  const { collection, query, signal } = context;
  const { calls, name, info } = collection;
  const draws = (query.get("task") ?? info.objects_from) === "boxes";
  const onChoose = (task) => location.assign(addressOf(name, "review", { task }));
  const task = draws
    ? // Z undoes an edit there.
      { view: boxing(collection), undoKey: "P", undoText: "Take it back" }
    : {
        view: labelling(collection, {
          question: (...given) => question(collection, ...given),
          before: () => ({ review: true }),
        }),
      };
  return [
    heading(
      "Review",
      !draws && "Pictures without a label. Those that would teach the most come first.",
      switcher("Task", TASKS, draws ? "boxes" : "labels", onChoose),
    ),
    desk(context, {
      call: calls.review(),
      ...task,
      whenDone: {
        title: "Nothing waits for review",
        text: "Add pictures without labels to sort them here. In Settings, you can also keep live pictures that were unknown or unsure.",
        action: h(
          "div.row",
          h("a.button", { href: addressOf(name, "add") }, "Add pictures"),
          draws &&
            info.examples - info.waiting > info.drawn &&
            h(
              "a.button",
              { href: addressOf(name, "examples", { drawn: false }) },
              "Draw on labelled pictures",
            ),
        ),
      },
    }),
    draws && offerToUseBoxes(collection, signal),
  ];
}

function question({ name, labels }, { suggested }, teach) {
  if (suggested === null) {
    const draw = h("a", { href: addressOf(name, "review", { task: "boxes" }) }, "draw boxes");
    const hint =
      labels.length > 0
        ? "Saltag does not recognise it."
        : ["Name the whole picture. To find and count the objects in it, ", draw, " instead."];
    return h("div", h("h2", "What is this?"), h("p.hint", hint));
  }
  return [
    h("h2", "Is this ", named(suggested), "?"),
    h(
      "div",
      keyed("primary", "Enter", () => teach({ labels: [suggested] }), "Yes, it is"),
    ),
  ];
}
