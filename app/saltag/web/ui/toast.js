/** A short message about what just happened. The next one replaces it. */

import { fill, h } from "../lib/dom.js";
import { wasAborted } from "../lib/tasks.js";
import { icon } from "./icons.js";

const SHOWN_MS = 8000;
const toasts = document.getElementById("toasts");

export function toast(message, { undo } = {}) {
  const onclick = () => {
    element.remove();
    undo().catch(toastFailure);
  };
  const element = show("check", message, undo && h("button.button.small", { onclick }, "Undo"));
  setTimeout(() => element.matches(":hover, :focus-within") || element.remove(), SHOWN_MS);
}

/** Stays until it is dismissed. */
export function toastFailure(error) {
  if (!wasAborted(error)) show("alert", error.message).classList.add("failed");
}

function show(symbol, message, action) {
  const dismiss = { "aria-label": "Dismiss", onclick: () => element.remove() };
  const close = h("button.button.quiet.small", dismiss, icon("close"));
  const element = h("div.toast", icon(symbol), h("p", message), action, close);
  fill(toasts, element);
  return element;
}
