/** Choosing a collection's pipeline. */

import { choices } from "./controls.js";

const DESCRIPTIONS = Object.entries(await (await fetch("web/pipelines.json")).json());

export function pipelineChoices(chosen) {
  const options = DESCRIPTIONS.map(([value, text]) => ({ value, title: value, text }));
  return choices("Pipeline", "pipeline", options, chosen);
}
