/** A collection's settings, its export and its deletion. */

import { forgetCollection } from "../../api/collection.js";
import { send } from "../../api/http.js";
import { HOME } from "../../lib/address.js";
import { fill, h, named } from "../../lib/dom.js";
import { saveFile } from "../../lib/files.js";
import { bytes, count } from "../../lib/format.js";
import { busyWhile, button, choices, field } from "../../ui/controls.js";
import { preparation } from "../../ui/detector.js";
import { ask } from "../../ui/dialog.js";
import { goodLabelSelect } from "../../ui/good-label.js";
import { icon } from "../../ui/icons.js";
import { card, heading } from "../../ui/layout.js";
import { toast } from "../../ui/toast.js";
import { pipelineForm } from "./pipeline.js";

export function settingsScreen({ collection, signal }) {
  return [
    heading("Settings"),
    h(
      "div.columns",
      h("div.stack", settingsForm(collection, signal), exportCard(collection)),
      h("div.stack", pipelineForm(collection, signal), deletionCard(collection)),
    ),
  ];
}

function settingsForm(collection, signal) {
  const { info } = collection;
  const shown = h("output", { "aria-hidden": "true" }, info.strictness.toFixed(2));
  const strictness = h("input", {
    type: "range",
    min: 0,
    max: 1,
    step: 0.01,
    value: info.strictness,
    oninput: () => fill(shown, strictness.valueAsNumber.toFixed(2)),
  });
  const reviewLimit = h("input", {
    type: "number",
    required: true,
    min: 0,
    max: 100_000,
    value: info.review_limit,
  });

  const goodLabel = goodLabelSelect(collection);
  let savedGoodLabel = goodLabel.value;

  async function save({ target }) {
    const source = new FormData(target).get("objects_from");
    const settings = {
      strictness: strictness.valueAsNumber,
      review_limit: reviewLimit.valueAsNumber,
      // Left as it is unless changed, so that a collection’s first box can still decide.
      objects_from: source === collection.info.objects_from ? undefined : source,
      good_label: goodLabel.value === savedGoodLabel ? undefined : goodLabel.value,
    };
    await collection.apply(collection.calls.change(settings));
    savedGoodLabel = goodLabel.value;
    toast("The settings are saved.");
  }

  return h(
    "form.card",
    { onsubmit: busyWhile(save) },
    field(
      ["Strictness ", shown],
      strictness,
      "At 0, Saltag always names a label. Towards 1, it more often says “unknown”.",
    ),
    field(
      "Pictures to keep for review",
      reviewLimit,
      "Pictures that were unknown or unsure are kept while fewer than this many wait. At 0, a picture that is only asked about is never stored.",
    ),
    choices("Find objects from", "objects_from", objectSources(info), info.objects_from),
    field(
      "Label of good parts",
      goodLabel,
      "Inspecting compares a picture with the examples that have it.",
    ),
    preparation(collection, signal),
    h("div", h("button.button.primary", "Save")),
  );
}

function objectSources({ drawn }) {
  return [
    {
      value: "saliency",
      title: "What stands out",
      text: "Outlines a few large objects, and names them from the labels of whole pictures.",
    },
    {
      value: "boxes",
      title: "Drawn boxes",
      text: `Finds and counts objects like those that you drew, so far on ${count(drawn, "picture")}.`,
    },
  ];
}

const BOX_FORMATS = { coco: "COCO", voc: "Pascal VOC", yolo: "YOLO" };

function exportCard(collection) {
  const progress = h("p.hint");
  async function download(format) {
    const call = collection.calls.export(format);
    const onBytes = (size) => fill(progress, bytes(size));
    saveFile(await send(call, { onBytes }), call.writes);
  }
  const offer = (title, format) => button("", () => download(format), icon("download"), title);
  const boxOffers = Object.entries(BOX_FORMATS).map(([format, title]) => offer(title, format));
  return card(
    "Export",
    "One zip of the original pictures, their labels and boxes, and these settings. Add it to any collection to restore them.",
    h("div.row", offer("Download the zip"), progress),
    collection.info.drawn > 0 && [
      h("p.hint", "For other tools: the fully drawn pictures and their boxes."),
      h("div.row", boxOffers),
    ],
  );
}

function deletionCard(collection) {
  const text = "Deletes its pictures for good, and revokes the keys that are tied to it.";
  const open = () => askToDelete(collection);
  const action = button("risky", open, icon("trash"), "Delete the collection");
  return card("Delete", text, h("div", action));
}

function askToDelete(collection) {
  const { name, info } = collection;
  const typed = h("input", { type: "text", required: true, autofocus: true, autocomplete: "off" });
  return ask({
    title: ["Delete ", named(name), "?"],
    body: [
      h("p", `This deletes ${count(info.examples, "picture")}, and cannot be undone.`),
      field("Type its name to confirm", typed),
    ],
    action: "Delete",
    destroys: true,
    async submit() {
      if (typed.value.trim() !== name) throw new Error("That is not the collection’s name.");
      await send(collection.calls.delete());
      collection.importJob?.stop();
      collection.importJob = undefined;
      forgetCollection(name);
      toast([named(name), " is deleted."]);
      location.hash = HOME;
    },
  });
}
