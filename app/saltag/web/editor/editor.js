/** The box editor: a picture to draw on, and beside it the labels and the ways to finish. */

import { fill, h } from "../lib/dom.js";
import { wasAborted } from "../lib/tasks.js";
import { button } from "../ui/controls.js";
import { countsOf } from "../ui/legend.js";
import { keyed } from "../ui/shortcuts.js";
import { notice } from "../ui/states.js";
import { Drawing } from "./drawing.js";
import { listenToKeys } from "./keyboard.js";
import { palette } from "./palette.js";
import { listenToPointers } from "./pointer.js";
import { isSuggested, suggestions } from "./suggestions.js";
import { surface } from "./surface.js";
import { toolbar } from "./toolbar.js";

// Nobody has looked at suggestions that came more recently than this.
const UNSEEN_MS = 400;
/** By collection, so that the next picture starts with the label last used. */
const lastLabels = new WeakMap();

/**
 * `subject` has the `collection`, a `signal`, the picture's `file`, `image` and `size`, its `saved`
 * boxes, its `draft`, and perhaps objects that were `found` in it already. `save(after, before)`
 * resolves to whether it saved. The caller listens for the buttons' shortcuts.
 */
export function boxEditor(subject, { save, saveText, actions }) {
  const { collection, signal, saved, draft } = subject;
  const drawing = new Drawing(saved, firstLabel(subject));
  const restored = draft.read();
  const before = restored?.before ?? saved;
  const { viewport, status } = surface(subject, drawing);
  const focus = () => viewport.element.focus({ preventScroll: true });
  const labels = palette(collection, drawing, focus);
  const onDrawn = () => drawing.label || labels.input.focus();
  const message = h("div.slot");
  let suggestedAt = -Infinity;
  let isSaving = false;

  async function finish(after) {
    if (isSaving) return;
    isSaving = true;
    // Or an edit made while the request is on its way would be lost.
    viewport.element.inert = true;
    try {
      if (await save(after, before)) draft.discard();
    } catch (error) {
      if (!wasAborted(error)) fill(message, notice("error", `Not saved. ${error.message}`));
    } finally {
      isSaving = false;
      viewport.element.inert = false;
      focus();
    }
  }

  function saveBoxes() {
    const { objects, complete } = drawing;
    if (performance.now() - suggestedAt < UNSEEN_MS) return;
    if (objects.length === 0) return refuse("Draw a box first, or say that it holds nothing.");
    if (objects.some(({ label }) => !label)) {
      labels.input.focus();
      return refuse("Type a label for the white boxes first.");
    }
    return finish({ objects: objects.map(({ label, box }) => ({ label, box })), complete });
  }

  function saveAsEmpty() {
    // One key must not wipe what a person drew.
    if (!drawing.objects.every(isSuggested)) return refuse("It has boxes. Clear them first.");
    return finish({ objects: [], complete: true });
  }

  function refuse(text) {
    fill(message, notice("error", text));
  }

  const partial = h("input", {
    type: "checkbox",
    "aria-keyshortcuts": "O",
    onchange: () => drawing.edit({ complete: !partial.checked }),
  });
  const nothing = keyed("small", "N", saveAsEmpty, "Holds nothing");
  const clear = button("small", () => drawing.remove(drawing.objects), "Clear all");

  drawing.addEventListener("change", () => {
    const { objects, complete } = drawing;
    partial.checked = !complete;
    fill(message);
    lastLabels.set(collection, drawing.label);
    if (drawing.isChanged) draft.write({ objects, complete, before });
    else draft.discard();
  });

  const onStart = () => {
    suggestedAt = performance.now();
  };
  const atOnce = !(saved.objects || restored || subject.found);
  const side = h(
    "div.card.side",
    labels.element,
    suggestions(subject, drawing, { atOnce, onStart }),
    h(
      "div",
      h("label.tick", partial, "Only some are drawn", h("kbd", { "aria-hidden": "true" }, "O")),
      h("p.hint", "If not, the rest is background."),
    ),
    message,
    h(
      "div.stack.tight.finish",
      keyed("primary", "Enter", saveBoxes, saveText),
      h("div.row", nothing, clear, actions),
    ),
  );
  const under = h("div.row.spread", toolbar(viewport, drawing, onDrawn), status);
  const element = h("div.editor", h("div.easel", viewport.element, under), side);
  // After a click the focus goes back to the picture, or Enter would press that button again.
  element.addEventListener("click", ({ target, detail }) => {
    if (detail > 0 && document.activeElement === target.closest("button, [type=checkbox]")) focus();
  });

  listenToPointers(viewport, drawing, signal, onDrawn);
  listenToKeys(element, viewport, drawing, signal);
  addEventListener("beforeunload", (event) => draft.read() && event.preventDefault(), { signal });

  drawing.startFrom(subject.found ?? drawing.objects);
  if (restored) {
    drawing.edit({ objects: restored.objects, complete: restored.complete });
    fill(message, notice("good", "Your unsaved boxes are back. Undo drops them."));
  }
  return element;
}

function firstLabel({ collection, saved, found }) {
  const { labels, drawn } = collection.info;
  const last = lastLabels.get(collection);
  if (last && Object.hasOwn(labels, last)) return last;
  const [commonestHere] = countsOf(saved.objects ?? found ?? []).keys();
  // Until some are drawn, the labels are those of whole pictures, and may name no object.
  const [commonest] = drawn > 0 ? collection.labels.sort((a, b) => labels[b] - labels[a]) : [];
  return commonestHere ?? commonest ?? "";
}
