/** A desk's view for deciding on the labels of a whole picture. */

import { send } from "../../api/http.js";
import { h } from "../../lib/dom.js";
import { ask } from "../../ui/dialog.js";
import { largePicture } from "../../ui/pictures.js";
import { keyed } from "../../ui/shortcuts.js";
import { describe, NEGATIVE, teachingFields, teachingFrom } from "../../ui/teaching.js";
import { candidates, choosing, typedLabel } from "./offers.js";

/** `question(item, teach)` heads the decisions. `before(item)` is the teaching that Undo restores. */
export function labelling(collection, { question, before }) {
  const { calls } = collection;
  const save = ({ id }, change) =>
    send("keep" in change ? calls.keep(id, change.keep) : calls.relabel(id, change));

  return (item, { decide, actions, desk, signal }) => {
    const teach = (teaching) =>
      decide(async () => {
        await save(item, teaching);
        return teaching.keep
          ? { summary: "kept", undo: () => save(item, { keep: false }) }
          : { summary: describe(teaching), undo: () => save(item, before(item)) };
      });

    async function edit() {
      let teaching;
      const submit = (form) => {
        teaching = teachingFrom(form);
      };
      const body = teachingFields(collection, item);
      if (await ask({ title: "Edit labels", body, action: "Save", submit })) await teach(teaching);
    }

    const others = h(
      "div.row",
      keyed("small", "N", () => teach({ negative: true }), NEGATIVE),
      keyed("small", "E", edit, "Edit labels"),
      actions,
    );
    const choose = (label) => teach(choosing(item, label));
    const offers = [candidates(item, choose), typedLabel(collection, desk, choose), others];
    return h(
      "div.columns",
      largePicture(collection, item.id, "The picture to decide on", { signal }),
      h("section.card", question(item, teach), offers),
    );
  };
}
