/** Pictures to decide on, one at a time. */

import { send } from "../../api/http.js";

// Short, because the order and the suggestions learn from each decision.
const PAGE = 20;

export class Queue {
  /** How many the server still lists, less those that were skipped. */
  left = 0;
  notes = [];
  skipped = new Set();
  #decided = new Set();
  #items = [];
  #readPage;

  constructor(call, signal) {
    this.#readPage = (cursor) => send({ ...call, query: { cursor, limit: PAGE } }, { signal });
  }

  /** The picture to show now; undefined at the end. */
  async current() {
    if (this.#items.length === 0) await this.#refill();
    return this.#items[0];
  }

  decided() {
    this.#decided.add(this.#take().id);
  }

  skip() {
    this.skipped.add(this.#take().id);
  }

  putBack(item) {
    this.#decided.delete(item.id);
    this.skipped.delete(item.id);
    this.#items = [item, ...this.#items.filter(({ id }) => id !== item.id)];
    this.left += 1;
  }

  #take() {
    this.left -= 1;
    return this.#items.shift();
  }

  async #refill() {
    const isNew = ({ id }) => !this.#decided.has(id) && !this.skipped.has(id);
    let cursor;
    let passed = 0;
    do {
      const page = await this.#readPage(cursor);
      this.#items = page.items.filter(isNew);
      passed += page.items.length - this.#items.length;
      this.left = page.total - passed;
      this.notes = page.notes ?? [];
      cursor = page.next;
    } while (this.#items.length === 0 && cursor);
  }
}
