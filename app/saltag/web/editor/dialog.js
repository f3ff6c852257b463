/** The editor over the whole window, for one picture. */

import { h } from "../lib/dom.js";
import { confirm, openDialog } from "../ui/dialog.js";
import { listenForShortcuts } from "../ui/shortcuts.js";
import { loadInto } from "../ui/states.js";
import { boxEditor } from "./editor.js";

/** `load(signal)` gives the subject. Resolves, once closed, to what `save` resolved to, if anything. */
export async function editBoxes({ title, load, save, saveText }) {
  const body = h("div.filling");
  const dialog = openDialog({ title, body });
  const closed = new AbortController();
  const { signal } = closed;
  let draft;
  let saving;

  async function saveAndClose(after, before) {
    saving = save(after, before);
    const result = await saving;
    if (result) dialog.close();
    return result;
  }

  async function confirmClosing(event) {
    if (!draft?.read() || !event.cancelable) return;
    event.preventDefault();
    const text = "What you changed in this picture is not saved.";
    const submit = draft.discard;
    if (await confirm({ title: "Discard your changes?", text, action: "Discard", submit })) {
      dialog.close();
    }
  }

  dialog.classList.add("whole");
  dialog.addEventListener("cancel", confirmClosing);
  listenForShortcuts(dialog, signal);
  loadInto(body, signal, async () => {
    const subject = await load(signal);
    draft = subject.draft;
    return boxEditor(subject, { save: saveAndClose, saveText });
  }).then(() => body.querySelector(".viewport")?.focus());
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  closed.abort();
  // A request that was on its way at closing may still succeed, and the caller must hear of that.
  const [{ value }] = await Promise.allSettled([saving]);
  return value;
}
