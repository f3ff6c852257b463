/** One example, large, to relabel, draw on or delete. */

import { send } from "../api/http.js";
import { editBoxes } from "../editor/dialog.js";
import { redraw, storedSubject } from "../editor/stored.js";
import { fill, h, named } from "../lib/dom.js";
import { count, moment } from "../lib/format.js";
import { button } from "./controls.js";
import { ask, confirm } from "./dialog.js";
import { icon } from "./icons.js";
import { legend } from "./legend.js";
import { largePicture, thumbnail } from "./pictures.js";
import { teachingFields, teachingFrom } from "./teaching.js";

/** `onChange` gets the example as it now is, or undefined once it is deleted. */
async function editExample(collection, id, onChange) {
  const example = await send(collection.calls.example(id));
  const picture = h("div.stack.tight");
  let changed;
  let isDeleted = false;

  function show({ objects, complete, image: size }) {
    const isPartial = objects && !complete;
    fill(
      picture,
      largePicture(collection, id, "The example", { objects, size }),
      objects && legend(collection, objects),
      h(
        "div.row",
        button("small", draw, icon("box"), objects ? "Edit the boxes" : "Draw boxes"),
        objects && button("small quiet", undraw, "Forget them"),
        objects?.length === 0 && h("p.hint", "It holds no object."),
        isPartial && h("p.hint", "Only some are drawn."),
      ),
    );
  }

  function showChange(example) {
    if (!example) return;
    changed = example;
    show(example);
    picture.querySelector("button").focus();
  }

  async function draw() {
    const title = example.refs.length > 0 ? named(example.refs[0]) : "Boxes";
    const load = (signal) => storedSubject(collection, id, signal);
    const save = (after, before) => redraw(collection, id, before, after);
    showChange(await editBoxes({ title, load, save, saveText: "Save the boxes" }));
  }

  async function undraw() {
    let undrawn;
    await confirm({
      title: "Forget this picture’s boxes?",
      text: "It then counts as not drawn. If it has no label, it waits for review.",
      action: "Forget them",
      async submit() {
        undrawn = await collection.apply(collection.calls.draw(id, { objects: null }));
      },
    });
    showChange(undrawn);
  }

  async function remove(event) {
    const dialog = event.target.closest("dialog");
    const submit = () => collection.apply(collection.calls.deleteExample(id));
    isDeleted = await confirmDeletion(1, submit);
    if (isDeleted) dialog.close();
  }

  const side = h(
    "div.stack",
    teachingFields(collection, example),
    facts(example),
    h("div", button("small risky", remove, icon("trash"), "Delete this picture")),
  );
  show(example);
  await ask({
    title: "Example",
    isWide: true,
    body: h("div.example", picture, side),
    action: "Save",
    async submit(form) {
      changed = await collection.apply(collection.calls.relabel(id, teachingFrom(form)));
    },
  });
  if (isDeleted) onChange(undefined);
  else if (changed) onChange(changed);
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
