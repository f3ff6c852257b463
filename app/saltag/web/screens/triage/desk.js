/** What review and audit share: one picture at a time, Skip, Delete and Undo. */

import { send } from "../../api/http.js";
import { h, named } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { latestOnly, pause } from "../../lib/tasks.js";
import { button } from "../../ui/controls.js";
import { confirmDeletion } from "../../ui/example.js";
import { keyed, listenForShortcuts } from "../../ui/shortcuts.js";
import { empty, loadInto, notice } from "../../ui/states.js";
import { toastFailure } from "../../ui/toast.js";
import { Queue } from "./queue.js";

// The second half of a double press comes within this, and was not meant for the next picture.
const UNSEEN_MS = 300;

/**
 * `call` lists the items, `view(item, { decide, actions, desk, signal })` shows one, and `whenDone`
 * describes the empty state. `decide(save)` moves on if `save` resolves to `{ summary, undo }`.
 */
export function desk(
  { collection, signal },
  { call, view, whenDone, undoKey = "Z", undoText = "Undo" },
) {
  const element = h("div.desk", { tabindex: -1, autofocus: true });
  const nextSignal = latestOnly(signal);
  const history = [];
  let queue = new Queue(call, signal);
  let isBusy = false;

  async function show() {
    const signal = nextSignal();
    await loadInto(element, signal, () => content(signal));
    if (signal.aborted) return;
    const viewport = element.querySelector(".viewport");
    // On a phone, the picture may have been scrolled away to reach the buttons.
    viewport?.scrollIntoView({ block: "nearest" });
    (viewport ?? element).focus({ preventScroll: true });
  }

  async function content(signal) {
    const item = await queue.current();
    const notes = queue.notes.map((note) => notice("warning", note));
    try {
      const shown = item ? await view(item, toolsFor(item, signal)) : ending();
      return [statusLine(item), shown, notes];
    } catch (error) {
      if (error.code !== "example_not_found") throw error;
      queue.decided();
      return content(signal);
    }
  }

  /** One at a time, so that a second key never lands on the picture that is on its way out. */
  async function step(work, settleMs = 0) {
    if (isBusy) return false;
    isBusy = true;
    try {
      if ((await work()) === false) return false;
      await show();
      collection.refresh(signal).catch(toastFailure);
      element.setAttribute("aria-busy", "true");
      await pause(settleMs);
      element.removeAttribute("aria-busy");
      return true;
    } finally {
      isBusy = false;
    }
  }

  function toolsFor(item, signal) {
    const decide = (save) =>
      step(async () => {
        const decision = await save();
        if (!decision) return false;
        history.push({ item, ...decision });
        queue.decided();
      }, UNSEEN_MS);
    const skip = () =>
      step(() => {
        history.push({ item, summary: "skipped" });
        queue.skip();
      });
    const remove = () =>
      step(async () => {
        const submit = () => send(collection.calls.deleteExample(item.id));
        if (!(await confirmDeletion(1, submit))) return false;
        queue.decided();
      });
    const actions = [
      keyed("small", "S", skip, "Skip"),
      keyed("small risky", "D", remove, "Delete picture"),
    ];
    return { decide, actions, desk: element, signal };
  }

  const undo = () =>
    step(async () => {
      if ((await history.at(-1).undo?.()) === false) return false;
      queue.putBack(history.pop().item);
    });

  const startOver = () =>
    step(() => {
      queue = new Queue(call, signal);
    });

  function statusLine(item) {
    const last = history.at(-1);
    const name = item?.refs.length > 0 && h("span.hint.ref", named(item.refs[0]));
    return (
      (item || last) &&
      h(
        "div.row.spread.status",
        h("div.row", h("strong", `${number(queue.left)} left`), name),
        last &&
          h(
            "div.row",
            h("span.hint", "Last: ", last.summary),
            keyed("small quiet", undoKey, undo, undoText),
          ),
      )
    );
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
