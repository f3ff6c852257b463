/** Choosing several examples, and relabelling or deleting them together. */

import { send } from "../../api/http.js";
import { fill, h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { forEach } from "../../lib/tasks.js";
import { button } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { confirmDeletion } from "../../ui/example.js";
import { teachingFields, teachingFrom } from "../../ui/teaching.js";
import { toast } from "../../ui/toast.js";

const CHANGES_AT_ONCE = 4;

/** `onChange` gets a map from ids to the changed examples, or to undefined for deleted ones. */
export function selectionOf(collection, list, onChange) {
  const chosen = new Set();
  const tally = h("strong");
  const actions = h(
    "div.selection",
    { role: "group", "aria-label": "Selected pictures", hidden: true },
    tally,
    button("small", relabel, "Relabel"),
    button("small risky", remove, "Delete"),
    button("small quiet", () => choose([...chosen], false), "Clear"),
  );
  let lastClicked;

  function choose(ids, isChosen) {
    for (const id of ids) {
      if (isChosen) chosen.add(id);
      else chosen.delete(id);
    }
    for (const box of document.querySelectorAll("input.pick")) box.checked = chosen.has(box.value);
    fill(tally, `${number(chosen.size)} selected`);
    actions.hidden = chosen.size === 0;
  }

  /** With Shift held, a click reaches back to the one before. */
  function checkbox(id, name) {
    function onclick({ target, shiftKey }) {
      const ids = list.items.map((item) => item.id);
      const other = shiftKey && ids.includes(lastClicked) ? lastClicked : id;
      const [from, to] = [ids.indexOf(id), ids.indexOf(other)].sort((a, b) => a - b);
      choose(ids.slice(from, to + 1), target.checked);
      lastClicked = id;
    }
    const state = { value: id, checked: chosen.has(id), "aria-label": `Select ${name}` };
    return h("input.pick", { type: "checkbox", onclick, ...state });
  }

  /** After a failure or Cancel, those that are left stay selected, to finish the job later. */
  async function changeAll(callFor, outcome, signal) {
    const changes = new Map();
    const total = chosen.size;
    try {
      await forEach([...chosen], CHANGES_AT_ONCE, async (id) => {
        signal.throwIfAborted();
        changes.set(id, (await send(callFor(id))) || undefined);
        fill(tally, `${number(changes.size)} of ${number(total)}`);
      });
    } finally {
      choose(changes.keys(), false);
      onChange(changes);
      await collection.refresh();
    }
    toast(`${count(total, "picture")} ${outcome}.`);
  }

  function relabel() {
    return ask({
      title: `Relabel ${count(chosen.size, "picture")}`,
      body: [h("p", "This replaces the labels that they have."), teachingFields(collection)],
      action: "Relabel",
      submit: (form, signal) =>
        changeAll((id) => collection.calls.relabel(id, teachingFrom(form)), "relabelled", signal),
    });
  }

  function remove() {
    return confirmDeletion(chosen.size, (_, signal) =>
      changeAll(collection.calls.deleteExample, "deleted", signal),
    );
  }

  return { actions, checkbox, drop: (id) => choose([id], false) };
}
