/** A collection's settings, its export and its deletion. */

import { forgetCollection } from "../api/collection.js";
import { send } from "../api/http.js";
import { HOME } from "../lib/address.js";
import { fill, h, named } from "../lib/dom.js";
import { saveFile } from "../lib/files.js";
import { bytes, count, number } from "../lib/format.js";
import { busyWhile, button, field } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { icon } from "../ui/icons.js";
import { card, heading } from "../ui/layout.js";
import { pipelineChoices } from "../ui/pipelines.js";
import { notice } from "../ui/states.js";
import { toast, toastFailure } from "../ui/toast.js";

const POLL_MS = 1000;

export function settingsScreen({ collection, signal }) {
  return [
    heading("Settings"),
    h(
      "div.columns",
      h("div.stack", recomputation(collection, signal), settingsForm(collection)),
      h("div.stack", exportCard(collection), deletionCard(collection)),
    ),
  ];
}

function settingsForm(collection) {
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
  const waiting = h("p.hint", { role: "status" });

  async function save({ target }) {
    const pipeline = new FormData(target).get("pipeline");
    const settings = {
      pipeline,
      strictness: strictness.valueAsNumber,
      review_limit: reviewLimit.valueAsNumber,
    };
    const isNew = pipeline !== collection.info.pipeline;
    fill(waiting, isNew && "Getting the model, if need be. That can take some minutes.");
    await collection.apply(collection.calls.change(settings)).finally(() => fill(waiting));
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
    pipelineChoices(info.recomputing?.pipeline ?? info.pipeline),
    h("div.row", h("button.button.primary", "Save"), waiting),
  );
}

/** Follows a change of pipeline until it is done. */
function recomputation(collection, signal) {
  const element = h("div.slot");
  let nextPoll;
  function show() {
    const { recomputing, pipeline } = collection.info;
    clearTimeout(nextPoll);
    if (recomputing) {
      fill(element, recomputationCard(recomputing));
      nextPoll = setTimeout(() => collection.refresh(signal).catch(toastFailure), POLL_MS);
    } else if (element.hasChildNodes()) {
      fill(element, notice("good", `Now using ${pipeline}.`));
    }
  }
  collection.addEventListener("change", show, { signal });
  show();
  return element;
}

function recomputationCard({ pipeline, done, total, error }) {
  return card(
    `Moving to ${pipeline}`,
    `${number(done)} of ${count(total, "example")} done. Saltag keeps answering meanwhile.`,
    h("progress", { value: done, max: total, "aria-label": "Examples done" }),
    error && notice("warning", error),
  );
}

function exportCard(collection) {
  const progress = h("p.hint");
  async function download() {
    const call = collection.calls.export();
    const onBytes = (size) => fill(progress, bytes(size));
    saveFile(await send(call, { onBytes }), call.writes);
  }
  return card(
    "Export",
    "One zip of the original pictures, their labels and these settings. Add it to any collection to restore them.",
    h("div.row", button("", download, icon("download"), "Download the zip"), progress),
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
