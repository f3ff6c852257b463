/** A stored example as the editor's subject. */

import { send } from "../api/http.js";
import { count } from "../lib/format.js";
import { confirm } from "../ui/dialog.js";
import { uprightImage } from "../ui/pictures.js";
import { draftOf } from "./drafts.js";

export async function storedSubject(collection, id, signal) {
  const [example, original] = await Promise.all([
    send(collection.calls.example(id), { signal }),
    send(collection.calls.image(id), { signal }),
  ]);
  const name =
    example.refs[0]?.split("/").at(-1) ?? example.media_type.replace("image/", "picture.");
  const file = new File([original], name);
  return {
    collection,
    signal,
    file,
    image: await uprightImage(file, "", { size: example.image, signal }),
    size: example.image,
    saved: { objects: example.objects, complete: example.complete },
    draft: draftOf(collection, id),
  };
}

/**
 * Replaces the boxes `before` with those `after`. If the example has others by now, from another
 * tab perhaps, it asks first. Resolves to the example, or to undefined if the user declines.
 */
export async function redraw(collection, id, before, after) {
  const current = await send(collection.calls.example(id));
  let changed;
  const submit = async () => {
    changed = await collection.apply(collection.calls.draw(id, after));
  };
  if (!current.objects || isSame(current, before) || isSame(current, after)) await submit();
  else {
    await confirm({
      title: "Replace the other boxes?",
      text: `This picture was changed elsewhere since you opened it, and now has ${count(current.objects.length, "box", "boxes")}.`,
      action: "Replace them",
      submit,
    });
  }
  return changed;
}

function isSame(a, b) {
  const text = ({ objects, complete }) =>
    JSON.stringify([
      complete,
      objects?.map(({ label, box }) => [label, box.x, box.y, box.width, box.height]),
    ]);
  return text(a) === text(b);
}
