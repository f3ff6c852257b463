/** How many objects were found, and the way to correct their boxes. */

import { send } from "../../api/http.js";
import { editBoxes } from "../../editor/dialog.js";
import { draftOf } from "../../editor/drafts.js";
import { MAX_OBJECTS } from "../../editor/drawing.js";
import { fill, h, named } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { wasAborted } from "../../lib/tasks.js";
import { button } from "../../ui/controls.js";
import { offerToUseBoxes, preparation } from "../../ui/detector.js";
import { icon } from "../../ui/icons.js";
import { legend } from "../../ui/legend.js";
import { uprightImage } from "../../ui/pictures.js";
import { notice } from "../../ui/states.js";

/** `teach` stores boxes and resolves to a true value. `onSwitch` asks again. */
export function objectsPanel(question, { teach, onSwitch }) {
  const { access, collection, file, signal } = question;
  // The default would cut a count off at 100.
  const options = collection.info?.objects_from === "saliency" ? {} : { max_objects: MAX_OBJECTS };
  const annotating = send(collection.calls.annotate(file, options), { signal });
  const counts = h("section.card.slot");
  const invitation = h("div.stack.tight.slot");

  function show(annotation) {
    const { objects, objects_from } = annotation;
    const edit = (text) =>
      access.isAdmin && button("", () => correct(question, annotation, teach), icon("box"), text);
    if (objects_from === "boxes") {
      const title = h("h2", objects.length > 0 ? count(objects.length, "object") : "No objects");
      const action = edit(objects.length > 0 ? "Correct the boxes" : "Draw boxes");
      fill(
        counts,
        h("div.verdict", title),
        legend(collection, objects),
        action && h("div", action),
      );
    } else if (access.isAdmin) {
      const hint = h("p.hint", "To find and count every object, show Saltag some.");
      fill(counts);
      fill(
        invitation,
        h("div.row.spread", hint, edit("Draw boxes")),
        offerToUseBoxes(collection, signal, onSwitch),
      );
    }
  }

  function explain(error) {
    if (!wasAborted(error))
      fill(counts, notice("warning", `The objects are missing. ${error.message}`));
  }

  if (collection.info?.objects_from === "boxes") {
    const waiting = h("p.row.hint", h("span.spinner"), "Looking for objects…");
    fill(counts, waiting, preparation(collection, signal, annotating));
  }
  annotating.then(show, explain);
  return { annotating, counts, invitation };
}

function correct({ collection, file }, { objects, objects_from, image: size }, teach) {
  const found = objects.map(({ label, box, confidence }) => ({ label, box, confidence }));
  const load = async (signal) => ({
    collection,
    signal,
    file,
    size,
    image: await uprightImage(file, "", { size, signal }),
    saved: { objects: null },
    found: objects_from === "boxes" ? found : undefined,
    draft: draftOf(collection, `${file.name} ${file.size}`),
  });
  return editBoxes({ title: named(file.name), load, save: teach, saveText: "Teach these boxes" });
}
