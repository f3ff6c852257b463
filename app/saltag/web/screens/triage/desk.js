/** What review and audit share: one picture, the decisions on offer, and Undo. */

import { send } from "../../api/http.js";
import { h, named } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { latestOnly } from "../../lib/tasks.js";
import { button } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { confirmDeletion } from "../../ui/example.js";
import { largePicture } from "../../ui/pictures.js";
import { empty, loadInto, notice } from "../../ui/states.js";
import { describe, NEGATIVE, teachingFields, teachingFrom } from "../../ui/teaching.js";
import { toastFailure } from "../../ui/toast.js";
import { candidates, choosing, typedLabel } from "./offers.js";
import { Queue } from "./queue.js";
import { keyed, listenForShortcuts } from "./shortcuts.js";

/**
 * `call` lists the items. `question(item, decide)` heads the decisions, `before(item)` is the
 * teaching that Undo restores, and `whenDone` describes the empty state.
 */
export function desk({ collection, signal }, { call, question, before, whenDone }) {
  const element = h("div.desk", { tabindex: -1, autofocus: true });
  const nextSignal = latestOnly(signal);
  const history = [];
  let queue = new Queue(call, signal);
  let isBusy = false;

  async function show() {
    const signal = nextSignal();
    await loadInto(element, signal, async () => {
      const item = await queue.current();
      const notes = queue.notes.map((note) => notice("warning", note));
      return [statusLine(item), item ? decisions(item, signal) : ending(), notes];
    });
    if (!signal.aborted) element.focus({ preventScroll: true });
  }

  /** One at a time, so that a second key never lands on the picture that is on its way out. */
  async function step(work) {
    if (isBusy) return;
    isBusy = true;
    try {
      await work();
      await show();
      collection.refresh(signal).catch(toastFailure);
    } finally {
      isBusy = false;
    }
  }

  const save = ({ id }, change) =>
    send(
      "keep" in change
        ? collection.calls.keep(id, change.keep)
        : collection.calls.relabel(id, change),
    );

  const decide = (item, teaching) =>
    step(async () => {
      await save(item, teaching);
      history.push({ item, teaching });
      queue.decided();
    });

  const skip = (item) =>
    step(() => {
      history.push({ item });
      queue.skip();
    });

  const remove = (item) =>
    step(async () => {
      const submit = () => send(collection.calls.deleteExample(item.id));
      if (await confirmDeletion(1, submit)) queue.decided();
    });

  async function edit(item) {
    let teaching;
    const submit = (form) => {
      teaching = teachingFrom(form);
    };
    const body = teachingFields(collection, item);
    if (await ask({ title: "Edit labels", body, action: "Save", submit })) {
      await decide(item, teaching);
    }
  }

  const undo = () =>
    step(async () => {
      const { item, teaching } = history.at(-1);
      if (teaching) await save(item, teaching.keep ? { keep: false } : before(item));
      queue.putBack(history.pop().item);
    });

  const startOver = () =>
    step(() => {
      queue = new Queue(call, signal);
    });

  function statusLine(item) {
    const last = history.at(-1);
    const decision = last?.teaching?.keep ? "kept" : last?.teaching && describe(last.teaching);
    const lastText = ["Last: ", decision ?? "skipped"];
    return (
      (item || last) &&
      h(
        "div.row.spread.status",
        h("strong", `${number(queue.left)} left`),
        last && h("div.row", h("span.hint", lastText), keyed("small quiet", "Z", undo, "Undo")),
      )
    );
  }

  function decisions(item, signal) {
    const teach = (teaching) => decide(item, teaching);
    const picture = h(
      "figure.stage",
      largePicture(collection, item.id, "The picture to decide on", signal),
      item.refs.length > 0 && h("figcaption.hint", named(item.refs[0])),
    );
    const others = h(
      "div.row",
      keyed("small", "N", () => teach({ negative: true }), NEGATIVE),
      keyed("small", "E", () => edit(item), "Edit labels"),
      keyed("small", "S", () => skip(item), "Skip"),
      keyed("small risky", "D", () => remove(item), "Delete"),
    );
    const choose = (label) => teach(choosing(item, label));
    const offers = [candidates(item, choose), typedLabel(collection, element, choose), others];
    return h("div.columns", picture, h("section.card", question(item, teach), offers));
  }

  function ending() {
    if (queue.skipped.size === 0) return empty({ symbol: "check", ...whenDone });
    const text = `You skipped ${count(queue.skipped.size, "picture")}.`;
    const action = button("", startOver, "Go through those again");
    return empty({ symbol: "check", title: "That was the last one", text, action });
  }

  listenForShortcuts(element, signal);
  show();
  return element;
}
