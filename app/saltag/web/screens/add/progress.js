/** How an import is going, and how it went. */

import { addressOf } from "../../lib/address.js";
import { fill, h, named } from "../../lib/dom.js";
import { bytes, count, number } from "../../lib/format.js";
import { button } from "../../ui/controls.js";
import { notice } from "../../ui/states.js";

const FILES_LISTED = 200;
const STAGES = {
  reading: { title: "Reading the files", amount: number },
  sending: { title: "Sending", amount: bytes },
  learning: { title: "Learning", amount: number },
};

export function progressCard(job, signal) {
  const title = h("h2", { "aria-live": "polite" });
  const amounts = h("p.hint");
  const meter = h("progress", { "aria-label": "Progress" });
  function show() {
    if (!job.isRunning) return;
    const stage = STAGES[job.stage];
    if (title.textContent !== stage.title) fill(title, stage.title);
    fill(amounts, job.total > 0 && `${stage.amount(job.done)} of ${stage.amount(job.total)}`);
    if (job.total > 0) meter.value = job.done / job.total;
    else meter.removeAttribute("value");
  }
  job.addEventListener("change", show, { signal });
  show();
  return h(
    "section.card",
    h("div.row.spread", title, amounts),
    meter,
    h(
      "div.row.spread",
      h("p.hint", "You can look at the other screens meanwhile. Keep this tab open."),
      button("small", () => job.stop(), "Stop"),
    ),
  );
}

export function outcomeCard(collection, { report, error }, tryAgain) {
  const again = (text) => h("div", button("", tryAgain, text));
  if (error) {
    const failure = notice("error", error.message);
    return h("section.card", failure, leftOut(error.document ?? {}), again("Try again"));
  }
  if (!report) {
    const text = "Stopped. What was learned so far stays, and is not learned twice if you go on.";
    return h("section.card", notice("warning", text), again("Go on"));
  }
  const link = (kind, tab, text) =>
    h(`a.button${kind}`, { href: addressOf(collection.name, tab) }, text);
  return h(
    "section.card",
    { role: "status" },
    notice("good", h("strong", summary(report))),
    report.notes.map((note) => h("p", note)),
    leftOut(report),
    h(
      "div.row",
      link(".primary", "try", "Try a picture"),
      collection.info.waiting > 0 && link("", "review", "Review those that wait"),
      link("", "report", "See how good it is"),
    ),
  );
}

export function summary({ added, duplicates, relabelled }) {
  return [
    `${count(added, "picture")} added.`,
    relabelled > 0 && ` ${number(relabelled)} relabelled.`,
    duplicates > 0 && ` ${number(duplicates)} already stored.`,
  ];
}

function leftOut({ conflicting = [], skipped = [] }) {
  const files = [...conflicting, ...skipped];
  if (files.length === 0) return undefined;
  const row = ({ file, reason }) => h("li", named(file), h("p.hint", reason));
  return h(
    "details",
    h("summary", `${count(files.length, "file")} left out`),
    h("ul.stack.tight", files.slice(0, FILES_LISTED).map(row)),
    files.length > FILES_LISTED && h("p.hint", `And ${number(files.length - FILES_LISTED)} more.`),
  );
}
