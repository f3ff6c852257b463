/** Teach many pictures at once: folders, a zip or loose pictures. */

import { fill, h } from "../../lib/dom.js";
import { icon } from "../../ui/icons.js";
import { acceptFiles, dropZone, fileButton } from "../../ui/intake.js";
import { heading } from "../../ui/layout.js";
import { loadInto } from "../../ui/states.js";
import { toast, toastFailure } from "../../ui/toast.js";
import { historyCard } from "./history.js";
import { ImportJob } from "./job.js";
import { askForOptions, sourceOf } from "./options.js";
import { outcomeCard, progressCard, summary } from "./progress.js";

export function addScreen({ collection, signal }) {
  const work = h("div.stack");
  const history = h("div.slot");

  function offer(source) {
    if (collection.importJob?.isRunning) return refuse("Wait for this import to end, or stop it.");
    if (source.holdsOnlyZips && !source.isZip) return refuse("Add one zip at a time.");
    askForOptions(collection, source, (options) => {
      start(collection, source, options);
      showWork();
    });
  }

  function showWork() {
    const job = collection.importJob;
    if (job?.isRunning) return fill(work, progressCard(job, signal));
    const outcome = job && outcomeCard(collection, job, () => offer(job.source));
    fill(
      work,
      outcome,
      zone((files) => offer(sourceOf(files))),
    );
  }

  function showAll() {
    showWork();
    loadInto(history, signal, () => historyCard(collection, signal));
  }

  acceptFiles(signal, (files) => offer(sourceOf(files)));
  collection.addEventListener("change", showAll, { signal });
  showAll();
  return [heading("Add pictures", "The very next answer uses them."), work, history];
}

async function start(collection, source, options) {
  const job = new ImportJob(collection, source, options);
  const screen = location.hash;
  collection.importJob = job;
  await job.ended;
  if (collection.importJob !== job) return;
  const isWatched = location.hash === screen;
  if (!isWatched && job.report) toast(summary(job.report));
  if (!isWatched && job.error) toastFailure(job.error);
  // The outcome must show even when the server is gone.
  await collection.refresh().catch(() => collection.dispatchEvent(new Event("change")));
}

function refuse(message) {
  toastFailure(new Error(message));
}

function zone(onFiles) {
  const folder = { webkitdirectory: true };
  return dropZone({
    symbol: "folder",
    title: "Drop folders, a zip or pictures",
    text: "Keep a folder for each label, such as cats and dogs, and drop them all together. Or drop a COCO, Pascal VOC or YOLO folder.",
    buttons: [
      fileButton("button.button.primary", folder, onFiles, icon("folder"), "Choose a folder"),
      fileButton("button.button", { multiple: true }, onFiles, "Choose pictures or a zip"),
    ],
  });
}
