// Cards as plain blocks: the minimap, and the stage when too much is in sight to mount.

import { part } from "./dom.js";

/** @import { Camera } from "./camera.js" */
/** @import { Figure } from "./figure.js" */

const MOST_LINES = 5000;

/**
 * Stretch an area of the figure over a canvas.
 * @param {HTMLCanvasElement} canvas @param {Figure} figure @param {Box} area @param {Shade} shade
 */
export function sketch(canvas, figure, area, shade) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  const [wide, high] = [canvas.width / area.width, canvas.height / area.height];
  /** @param {Box} box @returns {[number, number]} */
  const middle = ({ x, y, width, height }) => [
    (x + width / 2 - area.x) * wide,
    (y + height / 2 - area.y) * high,
  ];
  const { cards, ribbons } = figure.within(area);
  for (const at of ribbons.length > MOST_LINES ? [] : ribbons) {
    pen.moveTo(...middle(figure.boxes[figure.parents[at]]));
    pen.lineTo(...middle(figure.boxes[at]));
  }
  pen.strokeStyle = getComputedStyle(canvas).color;
  pen.stroke();
  const painted = new Set();
  for (const at of cards) {
    const box = figure.boxes[at];
    const [x, y] = middle(box);
    const pixel = Math.round(y) * canvas.width + Math.round(x);
    if (painted.has(pixel)) continue;
    painted.add(pixel);
    const [width, height] = [Math.max(box.width * wide, 1.5), Math.max(box.height * high, 1.5)];
    pen.fillStyle = figure.color(at, shade);
    pen.fillRect(x - width / 2, y - height / 2, width, height);
  }
}

export class Minimap {
  /** @param {Camera} camera */
  constructor(camera) {
    this.camera = camera;
    this.frame = part("minimap", HTMLElement);
    this.canvas = part("overview", HTMLCanvasElement);
    this.window = part("window", HTMLElement);
    /** @param {PointerEvent} event */
    const steer = (event) => {
      if (!event.buttons) return;
      this.frame.setPointerCapture(event.pointerId);
      const { left, top, width, height } = this.canvas.getBoundingClientRect();
      const x = ((event.x - left) / width) * camera.bounds.width;
      const y = ((event.y - top) / height) * camera.bounds.height;
      camera.frame({ x, y, width: 0, height: 0 });
    };
    this.frame.addEventListener("pointerdown", steer);
    this.frame.addEventListener("pointermove", steer);
  }

  /** @param {Figure} figure @param {Shade} shade */
  draw(figure, shade) {
    sketch(this.canvas, figure, figure.bounds, shade);
  }

  /** Mark what is in sight. While that is everything, the map is not needed. */
  follow() {
    const { x, y, width, height } = this.camera.sight();
    const all = this.camera.bounds;
    const insets = [
      y / all.height,
      1 - (x + width) / all.width,
      1 - (y + height) / all.height,
      x / all.width,
    ];
    this.frame.style.visibility = insets.some((inset) => inset > 0) ? "visible" : "hidden";
    const shares = insets.map((inset) => `${100 * Math.min(Math.max(inset, 0), 1)}%`);
    this.window.style.inset = shares.join(" ");
  }
}
