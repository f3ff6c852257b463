/** One example, large, to relabel or delete. */

import { send } from "../api/http.js";
import { h, named } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { button } from "./controls.js";
import { ask, confirm } from "./dialog.js";
import { icon } from "./icons.js";
import { largePicture, thumbnail } from "./pictures.js";
import { teachingFields, teachingFrom } from "./teaching.js";

/** `onChange` gets the example as it now is, or undefined once it is deleted. */
async function editExample(collection, id, onChange) {
  const example = await send(collection.calls.example(id));

  async function remove(event) {
    const dialog = event.target.closest("dialog");
    const submit = () => collection.apply(collection.calls.deleteExample(id));
    if (!(await confirmDeletion(1, submit))) return;
    dialog.close();
    onChange(undefined);
  }

  const side = h(
    "div.stack",
    teachingFields(collection, example),
    facts(example),
    h("div", button("small risky", remove, icon("trash"), "Delete this picture")),
  );
  let changed;
  await ask({
    title: "Example",
    isWide: true,
    body: h("div.example", largePicture(collection, id, "The example"), side),
    action: "Save",
    async submit(form) {
      changed = await collection.apply(collection.calls.relabel(id, teachingFrom(form)));
    },
  });
  if (changed) onChange(changed);
}

export function confirmDeletion(howMany, submit) {
  return confirm({
    title: howMany === 1 ? "Delete this picture?" : `Delete ${count(howMany, "picture")}?`,
    text: "Saltag deletes its copy and forgets what it learned from it. This cannot be undone.",
    action: "Delete",
    submit,
  });
}

/** A thumbnail that opens its example. */
export function exampleButton(collection, id, onChange, ...caption) {
  const open = () => editExample(collection, id, onChange);
  return button("tile", open, thumbnail(collection, id), h("span.caption", caption));
}

function facts({ refs, image, media_type, created_at }) {
  const format = media_type.replace("image/", "").toUpperCase();
  return h(
    "dl.facts",
    refs.length > 0 && [
      h("dt", "Known as"),
      h(
        "dd",
        refs.map((ref) => h("div", named(ref))),
      ),
    ],
    [h("dt", "Picture"), h("dd", `${image.width} × ${image.height}, ${format}`)],
    [h("dt", "Added"), h("dd", moment(created_at))],
  );
}
