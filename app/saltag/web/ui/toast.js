/** A short message about what just happened. The next one replaces it. */

import { fill, h } from "../lib/dom.js";
import { wasAborted } from "../lib/tasks.js";
import { icon } from "./icons.js";

const SHOWN_MS = 8000;
const SLOW_MS = 300;
const toasts = document.getElementById("toasts");

export function toast(message, { undo } = {}) {
  const onclick = () => {
    element.remove();
    undo().catch(toastFailure);
  };
  const element = show(
    icon("check"),
    message,
    undo && h("button.button.small", { onclick }, "Undo"),
  );
  setTimeout(() => element.matches(":hover, :focus-within") || element.remove(), SHOWN_MS);
}

/** Stays until it is dismissed. */
export function toastFailure(error) {
  if (!wasAborted(error)) show(icon("alert"), error.message).classList.add("failed");
}

/** Resolves as `work` does, and shows the message meanwhile if that is slow. */
export async function toastWhile(message, work) {
  let element;
  const timer = setTimeout(() => {
    element = show(h("span.spinner"), message);
  }, SLOW_MS);
  try {
    return await work;
  } finally {
    clearTimeout(timer);
    element?.remove();
  }
}

function show(symbol, message, action) {
  const dismiss = { "aria-label": "Dismiss", onclick: () => element.remove() };
  const close = h("button.button.quiet.small", dismiss, icon("close"));
  const element = h("div.toast", symbol, h("p", message), action, close);
  fill(toasts, element);
  return element;
}
