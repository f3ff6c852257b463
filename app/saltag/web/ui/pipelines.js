/** Choosing how a collection looks at pictures. */

import { choices } from "./controls.js";

const PIPELINES = [
  { value: "dinov2", text: "Quick and accurate. The right choice for most collections." },
  {
    value: "siglip2",
    text: "Better at look-alikes, and matches words too. Slower, and its first use downloads a large model.",
  },
  {
    value: "asaltag",
    text: "The ASALTAG paper’s method, for study. It runs MB+, which is reported to be patent pending.",
  },
  { value: "lps", text: "The label-propagation paper’s method, for study." },
];

export function pipelineChoices(chosen) {
  const options = PIPELINES.map((pipeline) => ({ ...pipeline, title: pipeline.value }));
  return choices("Pipeline", "pipeline", options, chosen);
}
