/** Text with a button that copies it. */

import { fill, h } from "../lib/dom.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

export function copyable(text) {
  const shown = h("pre", text);
  async function copy() {
    getSelection().selectAllChildren(shown);
    // Over plain HTTP from another machine, a browser offers only the older way.
    if (navigator.clipboard) await navigator.clipboard.writeText(text);
    else document.execCommand("copy");
    fill(copier, icon("check"), "Copied");
  }
  const copier = button("small", copy, icon("copy"), "Copy");
  return h("div.copyable", shown, copier);
}
