/** Modal dialogs. */

import { fill, h, uniqueId } from "../lib/dom.js";
import { busyWhile } from "./controls.js";
import { icon } from "./icons.js";
import { notice } from "./states.js";

export function openDialog({ title, body, isWide }) {
  const titleId = uniqueId();
  const close = { "aria-label": "Close", onclick: () => dialog.close() };
  const dialog = h(
    isWide ? "dialog.wide" : "dialog",
    { "aria-labelledby": titleId, onclose: () => dialog.remove() },
    h("div.title", h("h2", { id: titleId }, title), h("button.button.quiet", close, icon("close"))),
    body,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form in a dialog. `submit` gets its FormData; if that throws, the dialog stays and says why.
 * Resolves to whether it was submitted.
 */
export function ask({ title, body, action, submit, destroys, isWide }) {
  const problem = h("div.slot");
  const onsubmit = busyWhile(
    async () => {
      fill(problem);
      await submit(new FormData(form));
      dialog.close("submitted");
    },
    (error) => fill(problem, notice("error", error.message)),
  );
  const cancel = { type: "button", autofocus: destroys, onclick: () => dialog.close() };
  const buttons = h(
    "div.row.end",
    h("button.button", cancel, "Cancel"),
    h(destroys ? "button.button.destroy" : "button.button.primary", action),
  );
  const form = h("form.stack", { onsubmit }, body, problem, buttons);
  const dialog = openDialog({ title, body: form, isWide });
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "submitted"));
  });
}

/** Before anything that cannot be undone. The focus starts on Cancel. */
export function confirm({ title, text, action, submit }) {
  return ask({ title, body: h("p", text), action, submit, destroys: true });
}
