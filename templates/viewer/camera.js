// Which part of the figure the stage shows. A point p of the figure is at p × scale + (x, y).

const PADDING = 24;
const CLEARANCE = 16;
const LEGIBLE = 0.58;
const COMFORTABLE = 0.8;
const NARROW = 600;
const ON_A_PHONE = 0.92; // where nobody can lean closer
const CLOSEST = 4;

export class Camera {
  /** @param {HTMLElement} stage @param {HTMLElement[]} covers what floats over its lower edge
   * @param {() => void} moved */
  constructor(stage, covers, moved) {
    this.stage = stage;
    this.covers = covers;
    this.moved = moved;
    this.x = this.y = 0;
    this.scale = 1;
    /** @type {Box} */
    this.bounds = { x: 0, y: 0, width: 1, height: 1 };
  }

  /** What is in sight, and `margin` pixels around it. @returns {Box} */
  sight(margin = 0) {
    const { stage, scale } = this;
    return {
      x: (-margin - this.x) / scale,
      y: (-margin - this.y) / scale,
      width: (stage.clientWidth + 2 * margin) / scale,
      height: (stage.clientHeight + 2 * margin) / scale,
    };
  }

  /** @param {number} right @param {number} down */
  pan(right, down) {
    this.x += right;
    this.y += down;
    this.moved();
  }

  /** The stage's point (x, y) stays where it is. @param {number} factor */
  zoom(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const farthest = Math.min(this.fitting() / 2, this.scale);
    const change = Math.min(Math.max(this.scale * factor, farthest), CLOSEST) / this.scale;
    this.scale *= change;
    this.pan((this.x - x) * (change - 1), (this.y - y) * (change - 1));
  }

  fitting(box = this.bounds, height = this.stage.clientHeight) {
    const room = [this.stage.clientWidth, height].map((all) => Math.max(all - 2 * PADDING, 1));
    return Math.min(room[0] / box.width, room[1] / box.height, 1.25);
  }

  legible() {
    return this.stage.clientWidth < NARROW ? ON_A_PHONE : LEGIBLE;
  }

  fit() {
    this.scale = this.fitting();
    this.frame(this.bounds);
  }

  /** Fit if that leaves the text legible, and otherwise show what is around a box. @param {Box} box */
  approach(box) {
    const least = this.legible();
    this.scale = this.fitting() >= least ? this.fitting() : Math.max(least, COMFORTABLE);
    this.frame(box);
    this.include(box);
  }

  /** Step back, as far as the text stays legible, to have a box in sight. @param {Box} box */
  takeIn(box) {
    const clear = Math.min(...this.covers.map((cover) => cover.offsetTop));
    const scale = Math.max(this.fitting(box, clear), this.legible());
    const [x, y] = [box.x + box.width / 2, box.y].map((own) => own * this.scale);
    if (scale < this.scale) this.zoom(scale / this.scale, this.x + x, this.y + y);
    this.include(box);
  }

  /** Centre a box, but leave no empty side while the other is cut off. @param {Box} box */
  frame(box) {
    const { stage, bounds, scale } = this;
    /** @param {number} room @param {number} all @param {number} middle */
    const along = (room, all, middle) => {
      const spare = room - all * scale;
      const centred = Math.max(room / 2 - middle * scale, spare - PADDING);
      return Math.round(spare >= 2 * PADDING ? spare / 2 : Math.min(centred, PADDING));
    };
    this.x = along(stage.clientWidth, bounds.width, box.x + box.width / 2);
    this.y = along(stage.clientHeight, bounds.height, box.y + box.height / 2);
    this.moved();
  }

  /** Move just far enough to have a box in sight, and under nothing. @param {Box} box */
  include(box, margin = PADDING) {
    const sight = this.sight(-margin);
    /** @param {number} before @param {number} after */
    const shift = (before, after) => this.scale * (before > 0 ? before : Math.min(after, 0));
    this.pan(
      shift(sight.x - box.x, sight.x + sight.width - box.x - box.width),
      shift(sight.y - box.y, sight.y + sight.height - box.y - box.height),
    );
    for (const cover of this.covers) {
      const [left, top] = [this.x + box.x * this.scale, this.y + box.y * this.scale];
      const overlap = top + box.height * this.scale - cover.offsetTop + CLEARANCE;
      const isBeside =
        left > cover.offsetLeft + cover.offsetWidth || left + box.width * this.scale < cover.offsetLeft;
      if (overlap > 0 && !isBeside && cover.style.visibility !== "hidden") {
        this.pan(0, -Math.min(overlap, Math.max(top, 0)));
      }
    }
  }
}
