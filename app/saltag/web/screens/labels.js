/** Renaming, merging, describing and removing labels. */

import { send } from "../api/http.js";
import { addressOf } from "../lib/address.js";
import { h, named } from "../lib/dom.js";
import { alphabetically, count, number } from "../lib/format.js";
import { bar, button, field } from "../ui/controls.js";
import { ask, confirm } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { heading, table } from "../ui/layout.js";
import { empty, loadInto } from "../ui/states.js";
import { labelInput } from "../ui/teaching.js";
import { toast } from "../ui/toast.js";

export async function labelsScreen({ collection, signal }) {
  const list = h("div");
  const reload = () =>
    loadInto(list, signal, async () => {
      const { items } = await send(collection.calls.labels(), { signal });
      return labelTable(collection, items);
    });
  collection.addEventListener("change", reload, { signal });
  await reload();
  const create = button("", () => describe(collection), icon("add"), "New label");
  return [heading("Labels", "To merge two labels, give one the other’s name.", create), list];
}

function labelTable(collection, labels) {
  if (labels.length === 0) {
    return empty({
      symbol: "labels",
      title: "No labels yet",
      text: "Labels come with the pictures that you add: each folder’s name becomes one.",
      action: h("a.button.primary", { href: addressOf(collection.name, "add") }, "Add pictures"),
    });
  }
  const most = Math.max(1, ...labels.map((label) => label.examples));
  const hasBoxes = labels.some((label) => label.boxes > 0);
  const columns = ["Label", "Examples", ...(hasBoxes ? ["Boxes"] : []), "Actions"];
  const row = (label) => {
    const href = addressOf(collection.name, "examples", { label: label.name });
    const action = (kinds, open, text) => button(kinds, () => open(collection, label), text);
    return [
      [h("a", { href }, named(label.name)), label.description && h("p.hint", label.description)],
      h("span.measured", bar(label.examples / most), h("span", number(label.examples))),
      ...(hasBoxes ? [number(label.boxes)] : []),
      h(
        "div.row.end",
        action("small quiet", rename, "Rename or merge"),
        action("small quiet", describe, "Describe"),
        action("small quiet risky", remove, "Remove"),
      ),
    ];
  };
  const sorted = labels.toSorted((a, b) => alphabetically(a.name, b.name));
  return h("div.card", table(columns, sorted.map(row)));
}

async function rename(collection, label) {
  const [name, suggestions] = labelInput(collection, { required: true, autofocus: true });
  let other;
  const submit = async () => {
    const result = await collection.apply(collection.calls.renameLabel(label.name, name.value));
    toast([named(label.name), other ? " is merged into " : " is now ", named(result.name), "."]);
  };
  await ask({
    title: ["Rename or merge ", named(label.name)],
    body: [field("New name", name, "Pick another label’s name to merge the two."), suggestions],
    action: "Save",
    submit() {
      const isTyped = (known) => known !== label.name && folded(known) === folded(name.value);
      other = collection.labels.find(isTyped);
      return other ? undefined : submit();
    },
  });
  if (!other) return;
  const examples = count(label.examples, "example");
  await confirm({
    title: "Merge these labels?",
    text: [
      named(label.name),
      ` and its ${examples} become part of `,
      named(other),
      ". This cannot be undone.",
    ],
    action: "Merge",
    submit,
  });
}

/** Errs towards calling two labels the same, so that no merge goes unasked. */
function folded(label) {
  return label.trim().toLowerCase().toUpperCase().normalize();
}

function describe(collection, label) {
  const name = h("input", { type: "text", required: true, autofocus: true, dir: "auto" });
  const description = h("input", {
    type: "text",
    maxlength: 1000,
    value: label?.description,
    autofocus: Boolean(label),
  });
  const hint =
    "What such pictures show. The siglip2 pipeline matches these words, even with no example.";
  return ask({
    title: label ? ["Describe ", named(label.name)] : "New label",
    body: [!label && field("Name", name), field("Description", description, hint)],
    action: "Save",
    submit: () =>
      collection.apply(
        collection.calls.declareLabel(label?.name ?? name.value, description.value || null),
      ),
  });
}

function remove(collection, label) {
  return confirm({
    title: "Remove this label?",
    text: [
      named(label.name),
      ` is taken off ${count(label.examples, "picture")}`,
      label.boxes > 0 && `, and its ${count(label.boxes, "box", "boxes")} will be deleted`,
      ". No picture is deleted: one that is left with nothing waits for review.",
    ],
    action: "Remove",
    submit: () => collection.apply(collection.calls.removeLabel(label.name)),
  });
}
