/** A window onto a picture, which zooms and pans. Sizes and points are in the picture's pixels. */

import { h } from "../lib/dom.js";
import { clamp, contains } from "../lib/geometry.js";

// In screen pixels. The margin leaves room to start a box, or to grip one, at the picture's edge.
const MARGIN = 14;
const LARGEST_PIXEL = 16;
const LEAST_MAX_ZOOM = 4;

export class Viewport {
  #zoom = 1;
  #centre;

  /** `layers` cover the picture. They are resized, not scaled, so that lines stay thin. */
  constructor(size, attributes, ...layers) {
    this.size = size;
    this.sheet = h("div.sheet", layers);
    this.element = h("div.viewport", attributes, this.sheet);
    this.#centre = { x: size.width / 2, y: size.height / 2 };
    new ResizeObserver(() => this.#layOut()).observe(this.element);
  }

  /** Screen pixels to one of the picture's. */
  get scale() {
    return this.#fittingScale * this.#zoom;
  }

  get centre() {
    return this.#centre;
  }

  get isZoomed() {
    return this.#zoom > 1;
  }

  pointAt({ clientX, clientY }) {
    const { left, top } = this.sheet.getBoundingClientRect();
    return { x: (clientX - left) / this.scale, y: (clientY - top) / this.scale };
  }

  /** The point `around` stays where it is on the screen. */
  zoomBy(factor, around = this.#centre) {
    const most = Math.max(LEAST_MAX_ZOOM, LARGEST_PIXEL / this.#fittingScale);
    const zoom = clamp(this.#zoom * factor, 1, most);
    const towards = (axis) =>
      around[axis] + ((this.#centre[axis] - around[axis]) * this.#zoom) / zoom;
    this.#centre = { x: towards("x"), y: towards("y") };
    this.#zoom = zoom;
    this.#layOut();
  }

  fit() {
    this.zoomBy(0);
  }

  panBy({ x, y }) {
    this.#centre = { x: this.#centre.x + x, y: this.#centre.y + y };
    this.#layOut();
  }

  reveal({ x, y, width, height }) {
    const middle = { x: x + width / 2, y: y + height / 2 };
    const seen = this.#seen;
    const corner = { x: this.#centre.x - seen.width / 2, y: this.#centre.y - seen.height / 2 };
    if (contains({ ...corner, ...seen }, middle)) return;
    this.#centre = middle;
    this.#layOut();
  }

  get #room() {
    const inside = (length) => Math.max(1, length - 2 * MARGIN);
    return { width: inside(this.element.clientWidth), height: inside(this.element.clientHeight) };
  }

  get #fittingScale() {
    return Math.min(this.#room.width / this.size.width, this.#room.height / this.size.height);
  }

  get #seen() {
    return { width: this.#room.width / this.scale, height: this.#room.height / this.scale };
  }

  #layOut() {
    const { size, scale } = this;
    const inside = (position, seen, length) => {
      const half = Math.min(seen, length) / 2;
      return clamp(position, half, length - half);
    };
    const x = inside(this.#centre.x, this.#seen.width, size.width);
    const y = inside(this.#centre.y, this.#seen.height, size.height);
    this.#centre = { x, y };
    Object.assign(this.sheet.style, {
      width: `${size.width * scale}px`,
      height: `${size.height * scale}px`,
      translate: `${-x * scale}px ${-y * scale}px`,
    });
  }
}
