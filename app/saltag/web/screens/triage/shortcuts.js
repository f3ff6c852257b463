/** Keys that press buttons. A control names its key, so the screen and the keyboard cannot differ. */

import { h } from "../../lib/dom.js";
import { button } from "../../ui/controls.js";

export function keyed(kinds, key, work, ...content) {
  const element = button(kinds, work, h("kbd", { "aria-hidden": "true" }, key), content);
  element.setAttribute("aria-keyshortcuts", key);
  return element;
}

export function listenForShortcuts(within, signal) {
  function onKey(event) {
    if (isMeantForSomethingElse(event)) return;
    const control = Array.from(within.querySelectorAll("[aria-keyshortcuts]")).find(
      (element) =>
        element.getAttribute("aria-keyshortcuts").toLowerCase() === event.key.toLowerCase(),
    );
    if (!control) return;
    event.preventDefault();
    // A key that is held down would decide on pictures that nobody has seen.
    if (event.repeat) return;
    if (control.matches("input")) control.focus();
    else control.click();
  }
  addEventListener("keydown", onKey, { signal });
}

function isMeantForSomethingElse({ target, key, ctrlKey, metaKey, altKey }) {
  return (
    ctrlKey ||
    metaKey ||
    altKey ||
    target.closest("input, dialog") ||
    (key === "Enter" && target.closest("a, button"))
  );
}
