/** Asks how the files that were handed over should be labelled. */

import { h, named } from "../../lib/dom.js";
import { bytes, count } from "../../lib/format.js";
import { choices, field } from "../../ui/controls.js";
import { ask } from "../../ui/dialog.js";
import { labelInput } from "../../ui/teaching.js";

const AS_ARRANGED = {
  value: "arranged",
  title: "By their folders or label files",
  text: "A picture in cats/ is labelled cats. A labels.csv, an export, or boxes in COCO, Pascal VOC or YOLO files are followed.",
};
const ONE_LABEL = { value: "label", title: "One label for all", text: "You type it." };
const FOR_REVIEW = {
  value: "review",
  title: "Later, in Review",
  text: "Label them or draw boxes there. Saltag suggests, and you confirm or correct.",
};

/** What was handed over: a zip, or files to pack. */
export function sourceOf(files) {
  const tops = new Set(files.map(({ path }) => path.split("/")[0]));
  const holdsOnlyZips = files.every(({ path }) => /^[^/]+\.zip$/i.test(path));
  const isZip = holdsOnlyZips && files.length === 1;
  const mayHoldLabels =
    isZip || files.some(({ path }) => /\/|\.([ct]sv|json|txt|xml)$/i.test(path));
  const isNamed = tops.size === 1;
  const name = isNamed ? [...tops][0] : "pictures";
  return { files, holdsOnlyZips, isZip, mayHoldLabels, isNamed, name };
}

/** `start` gets the import route's options. */
export function askForOptions(collection, source, start) {
  const ways = [source.mayHoldLabels && AS_ARRANGED, ONE_LABEL, FOR_REVIEW].filter(Boolean);
  const way = choices("How should they be labelled?", "way", ways, ways[0].value);
  const [label, suggestions] = labelInput(collection, { name: "label", required: true });
  const sections = {
    label: h("fieldset", field("Label", label), suggestions),
    arranged: h("fieldset.stack", arrangementFields()),
  };
  function showSection() {
    const chosen = way.querySelector(":checked").value;
    for (const [name, section] of Object.entries(sections)) {
      section.hidden = name !== chosen;
      section.disabled = name !== chosen;
    }
  }
  way.addEventListener("change", showSection);
  showSection();
  (source.mayHoldLabels ? way.querySelector("input") : label).autofocus = true;

  const size = bytes(source.files.reduce((sum, { file }) => sum + file.size, 0));
  const replace = h("input", { type: "checkbox", name: "replace" });
  const more = [
    sections.arranged,
    source.isZip && encodingField(),
    h("label.tick", replace, "Replace the labels of pictures that are stored already"),
  ];
  return ask({
    title: source.isNamed ? ["Add ", named(source.name)] : "Add pictures",
    body: [
      h("p.hint", `${count(source.files.length, "file")}, ${size}`),
      way,
      sections.label,
      h("details", h("summary", "More options"), h("div.stack", more)),
    ],
    action: "Start learning",
    submit: (form) => start(optionsFrom(form)),
  });
}

function arrangementFields() {
  return [
    field(
      "Label level",
      h("input", { type: "number", name: "label_level", min: 1, max: 100, placeholder: 1 }),
      "1 is the picture’s own folder, 2 the one above it.",
    ),
    field(
      "Folder of negatives",
      h("input", { type: "text", name: "negatives" }),
      "Pictures like those in it should be answered as unknown.",
    ),
  ];
}

function encodingField() {
  const input = h("input", { type: "text", name: "name_encoding", placeholder: "cp932" });
  return field("Name encoding", input, "Only for an old zip whose file names are not in UTF-8.");
}

function optionsFrom(form) {
  const given = (name) => form.get(name) || undefined;
  return {
    label: given("label"),
    review: form.get("way") === "review" || undefined,
    label_level: Number(given("label_level")) || undefined,
    negatives: given("negatives") && [given("negatives")],
    name_encoding: given("name_encoding"),
    replace: form.has("replace") || undefined,
  };
}
