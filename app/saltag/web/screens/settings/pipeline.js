/** Changing a collection's pipeline, and following the recomputation that it starts. */

import { fill, h } from "../../lib/dom.js";
import { count, number } from "../../lib/format.js";
import { busyWhile } from "../../ui/controls.js";
import { pipelineChoices } from "../../ui/pipelines.js";
import { notice } from "../../ui/states.js";
import { toast, toastFailure } from "../../ui/toast.js";

const POLL_MS = 1000;

export function pipelineForm(collection, signal) {
  const { recomputing, pipeline } = collection.info;
  const waiting = h("p.hint", { role: "status" });

  async function change({ target }) {
    const settings = { pipeline: new FormData(target).get("pipeline") };
    fill(waiting, "Getting its model, if need be. That can take some minutes.");
    await collection.apply(collection.calls.change(settings)).finally(() => fill(waiting));
    if (!collection.info.recomputing) toast(`Now using ${collection.info.pipeline}.`);
  }

  return h(
    "form.card",
    { onsubmit: busyWhile(change) },
    pipelineChoices(recomputing?.pipeline ?? pipeline),
    h("p.hint", "A change looks at every example again. The old pipeline answers until then."),
    recomputation(collection, signal),
    h("div.row", h("button.button", "Use this pipeline"), waiting),
  );
}

function recomputation(collection, signal) {
  const element = h("div.stack.tight.slot");
  let nextPoll;
  function show() {
    const { recomputing, pipeline } = collection.info;
    clearTimeout(nextPoll);
    if (recomputing) {
      fill(element, progress(recomputing));
      nextPoll = setTimeout(() => collection.refresh(signal).catch(toastFailure), POLL_MS);
    } else if (element.hasChildNodes()) {
      fill(element, notice("good", `Now using ${pipeline}.`));
    }
  }
  collection.addEventListener("change", show, { signal });
  show();
  return element;
}

function progress({ pipeline, done, total, error }) {
  const amounts = h("span.hint", `${number(done)} of ${count(total, "example")}`);
  return [
    h("div.row.spread", h("strong", `Moving to ${pipeline}`), amounts),
    h("progress", { value: done, max: total, "aria-label": "Examples done" }),
    error && notice("warning", error),
  ];
}
