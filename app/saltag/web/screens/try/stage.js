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
      fill(
        overlay,
        outlines(objects, image),
        objects.map((object) => flag(object, image)),
      );
      fill(objectsNote, objects.length === 0 && "No object stands out.");
    },
    explainFailure(error) {
      if (!wasAborted(error)) fill(objectsNote, `The objects are missing. ${error.message}`);
    },
  };
}

function outlines(objects, { width, height }) {
  const shapes = objects.map(({ polygon }) => svg("polygon", { points: polygon.join(" ") }));
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, shapes);
}

function flag({ label, confidence, box }, image) {
  const style = { "--x": box.x / image.width, "--y": box.y / image.height };
  const text = label === null ? "Unknown object" : [named(label), ` ${percent(confidence)}`];
  return h("span.flag", { style }, text);
}
