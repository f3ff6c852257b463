/** An inspection's scores as a tint over the picture, with its regions outlined. */

import { h, svg } from "../../lib/dom.js";

const CUTOFF = 0.5;
const NEARLY = 0.4;

export function heatLayer({ heat, regions, image }) {
  const [width, height] = [heat[0].length, heat.length];
  const canvas = h("canvas.heat", { width, height, "aria-hidden": "true" });
  const pixels = new Uint8ClampedArray(heat.flat().flatMap(tint));
  canvas.getContext("2d").putImageData(new ImageData(pixels, width, height), 0, 0);
  const outline = ({ polygon }) => svg("polygon.fault", { points: polygon.join(" ") });
  const box = { viewBox: `0 0 ${image.width} ${image.height}`, "aria-hidden": "true" };
  return [canvas, svg("svg", box, regions.map(outline))];
}

/** Faint, so that the fault shows through. */
function tint(score) {
  if (score > CUTOFF) return [255, 0, 40, 50 + (65 * (score - CUTOFF)) / (1 - CUTOFF)];
  return [255, 190, 0, (75 * (score - NEARLY)) / (CUTOFF - NEARLY)];
}
