/** Choosing the label whose examples count as good when a picture is inspected. */

import { h } from "../lib/dom.js";

export function goodLabelSelect({ info, labels }, attributes = {}) {
  const option = (value) => h("option", { value, selected: value === info.good_label }, value);
  const names = new Set([...labels, info.good_label].filter(Boolean));
  return h("select", attributes, h("option", { value: "" }, "Not chosen"), [...names].map(option));
}
