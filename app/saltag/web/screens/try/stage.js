/** The picture, with the outlines of its objects. */

import { server } from "../../api/calls.js";
import { send } from "../../api/http.js";
import { fill, h, named, svg } from "../../lib/dom.js";
import { percent } from "../../lib/format.js";
import { wasAborted } from "../../lib/tasks.js";
import { icon } from "../../ui/icons.js";
import { imageOf } from "../../ui/pictures.js";

export function stageFor({ file, signal }) {
  const overlay = h("div.overlay");
  const canvas = h("div.canvas", overlay);
  const standInNote = h("span");
  const objectsNote = h("span");
  const element = h("figure.stage", canvas, h("figcaption.hint", objectsNote, standInNote));

  function place(image) {
    canvas.style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
    fill(canvas, image, overlay);
  }

  /** The server reads formats that the browser does not, and can send the object back as a PNG. */
  async function placeCutout() {
    const call = server.saliency(file, { method: "tokens", output: "cutout" });
    place(await imageOf(await send({ ...call, title: undefined }, { signal }), "Its object"));
    fill(standInNote, " This browser cannot show the format, so you see the object cut out.");
  }

  imageOf(file, "Your picture")
    .then(place, placeCutout)
    .catch(() => canvas.prepend(icon("picture")));

  return {
    element,
    outline({ objects, image }) {
      const known = objects.filter(({ label }) => label !== null);
      const flags = known.map((object) => flag(object, image));
      fill(overlay, outlines(objects, image), flags);
      spreadOut(flags);
      fill(
        objectsNote,
        objects.length === 0 && "No object stands out.",
        objects.length > known.length && "A white outline is an unknown object.",
      );
    },
    explainFailure(error) {
      if (!wasAborted(error)) fill(objectsNote, `The objects are missing. ${error.message}`);
    },
  };
}

function outlines(objects, { width, height }) {
  const shape = ({ label, polygon }) =>
    svg(label === null ? "polygon.unknown" : "polygon", { points: polygon.join(" ") });
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
    objects.map(shape),
  );
}

function flag({ label, confidence, box }, image) {
  const style = { "--x": box.x / image.width, "--y": box.y / image.height };
  return h("span.flag", { style }, named(label), ` ${percent(confidence)}`);
}

/** Moves each flag down until it covers none before it. */
function spreadOut(flags) {
  const taken = [];
  for (const flag of flags) {
    const box = flag.getBoundingClientRect();
    const top = box.top;
    while (taken.some((other) => overlap(box, other))) box.y += box.height / 4;
    flag.style.translate = `0 ${box.top - top}px`;
    taken.push(box);
  }
}

function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
