/** The choice between asking what a picture is and whether it is faulty. */

import { fill, h } from "../../lib/dom.js";
import { latestOnly } from "../../lib/tasks.js";
import { button, switcher } from "../../ui/controls.js";
import { notice } from "../../ui/states.js";
import { answerPanel } from "./answer.js";
import { inspectionPanel } from "./inspection.js";
import { stageFor } from "./stage.js";

const QUESTIONS = { classify: "What is it?", inspect: "Is it faulty?" };
/** By collection, so that the next picture is asked the same. */
const chosen = new WeakMap();

export function questionColumns(question) {
  const { collection } = question;
  const element = h(
    collection.info?.objects_from === "boxes" ? "div.columns.picture-first" : "div.columns",
  );
  const nextSignal = latestOnly(question.signal);

  function show(kind) {
    const asked = { ...question, signal: nextSignal() };
    const stage = stageFor(asked);
    const panels =
      kind === "inspect"
        ? inspectionPanel(asked, stage)
        : [hasOneLabel(collection) && offerToInspect(choose), answerPanel(asked, stage)];
    const choice = h("div", switcher("Question", QUESTIONS, kind, choose));
    return fill(element, stage.element, h("div.stack", choice, panels));
  }

  function choose(kind) {
    chosen.set(collection, kind);
    show(kind).querySelector("input:checked").focus({ preventScroll: true });
  }

  return show(chosen.get(collection) ?? (collection.info?.good_label ? "inspect" : "classify"));
}

function hasOneLabel({ info }) {
  return Boolean(info) && info.drawn === 0 && Object.keys(info.labels).length === 1;
}

function offerToInspect(choose) {
  const text = h("p", "With one label, this answer cannot tell a faulty part from a good one.");
  const action = button("small", () => choose("inspect"), "Inspect it for defects");
  return notice("warning", h("div.row", text, action));
}
