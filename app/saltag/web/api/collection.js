/** What the page knows of a collection. It fires "change" when that is renewed. */

import { alphabetically } from "../lib/format.js";
import { callsFor } from "./calls.js";
import { send } from "./http.js";

class Collection extends EventTarget {
  /** As the API last described it; a query key never gets this. */
  info = undefined;
  /** The latest import, which goes on while other screens are shown. */
  importJob = undefined;

  constructor(name) {
    super();
    this.name = name;
    this.calls = callsFor(name);
  }

  get labels() {
    return Object.keys(this.info.labels).sort(alphabetically);
  }

  async refresh(signal) {
    this.info = await send(this.calls.info(), { signal });
    this.dispatchEvent(new Event("change"));
  }

  /** Sends a call that changes the collection, and catches up with the change. */
  async apply(call) {
    const result = await send(call);
    await this.refresh();
    return result;
  }
}

const known = new Map();

export function collectionNamed(name) {
  if (!known.has(name)) known.set(name, new Collection(name));
  return known.get(name);
}

export function forgetCollection(name) {
  known.delete(name);
}
