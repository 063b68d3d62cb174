// The cards that show, placed and connected. "at" is a position among them.

import { Arrangement } from "./arrangement.js";
import { ribbon } from "./ribbons.js";

/** @import { Folding } from "./folding.js" */
/** @import { Tree } from "./tree.js" */

const TUCK = 4; // both ends of a ribbon go under their cards

export class Figure {
  /** @param {Folding} folding */
  static async of(folding) {
    const view = folding.view();
    await folding.tree.load(view.cards);
    return new Figure(folding.tree, view);
  }

  /** @param {Tree} tree @param {ReturnType<Folding["view"]>} view */
  constructor(tree, { cards, parents, folded }) {
    this.tree = tree;
    this.cards = cards;
    this.parents = parents;
    this.folded = folded;
    this.flows = cards.map((card) => tree.chunk(card).flows[tree.row(card)]);
    const widths = this.flows.map((flow) => flow[0]);
    const pills = cards.map((card) => tree.chunk(card).pills[tree.row(card)]);
    const bodies = cards.map((card, at) => {
      const [chunk, row] = [tree.chunk(card), tree.row(card)];
      return (folded[at] && chunk.folds[row]) || chunk.bodies[row];
    });
    this.places = new Arrangement(pills, bodies, parents, widths, tree.settings);
    this.boxes = cards.map((_, at) => this.places.body(at));
    this.bounds = { x: 0, y: 0, width: this.places.width, height: this.places.height };

    const taken = widths.map((width) => -width / 2);
    this.offsets = widths.map(() => 0);
    this.childCounts = widths.map(() => 0);
    this.ranks = widths.map(() => 1);
    for (let at = 1; at < cards.length; at++) {
      this.offsets[at] = taken[parents[at]] + widths[at] / 2;
      taken[parents[at]] += widths[at];
      this.ranks[at] = ++this.childCounts[parents[at]];
    }
  }

  /** The depth down to which every node has a card. */
  openDepth() {
    const { places, tree } = this;
    return this.cards.reduce((depth, card, at) => {
      const isBundle = card >= tree.size;
      return this.folded[at] ? Math.min(depth, places.level[at] - Number(isBundle)) : depth;
    }, places.depth);
  }

  /** @param {number} at @param {Shade} shade */
  card(at, shade) {
    const { places, tree } = this;
    const { marks } = tree.chunk(this.cards[at]);
    /** @param {string} name @param {Part} part @param {Box} box */
    const placed = (name, part, { x, y }) =>
      `<g class="${name}" transform="translate(${x} ${y})">` +
      `${part.slice(2).map((mark) => marks[mark]).join("")}</g>`;
    const pill = places.pills[at][0] ? placed("pill", places.pills[at], places.pill(at)) : "";
    return tree.inked(pill + placed("body", places.bodies[at], this.boxes[at]), shade);
  }

  /** The ribbon into a card. @param {number} at @param {Shade} shade */
  ribbon(at, shade) {
    const { places, flows, tree } = this;
    const [parent, level, offset] = [this.parents[at], places.level[at], this.offsets[at]];
    const course = [
      places.centre[parent] + offset,
      places.centre[at],
      places.ends(parent) - TUCK,
      places.gapStart[level],
      places.gapEnd[level],
      places.begins(at) + TUCK,
    ];
    /** @type {[string, number][]} */
    const bands = [];
    for (let band = 1; band < flows[at].length; band += 2) {
      bands.push([tree.outline.colors[flows[at][band]][shade], flows[at][band + 1]]);
    }
    return ribbon(course, bands, flows[parent][0], offset, tree.settings.sideways);
  }

  /** The cards, and the ribbons, that may reach into an area. @param {Box} area */
  within({ x, y, width, height }) {
    /** @param {Box} one @param {Box} other */
    const reaches = (one, other) =>
      Math.min(one.x, other.x) < x + width &&
      Math.min(one.y, other.y) < y + height &&
      Math.max(one.x + one.width, other.x + other.width) > x &&
      Math.max(one.y + one.height, other.y + other.height) > y;
    const [cards, ribbons] = /** @type {number[][]} */ ([[], []]);
    this.boxes.forEach((box, at) => {
      if (reaches(box, box)) cards.push(at);
      if (at && reaches(box, this.boxes[this.parents[at]])) ribbons.push(at);
    });
    return { cards, ribbons };
  }

  /** The colour of the widest band that flows into a card. @param {number} at @param {Shade} shade */
  color(at, shade) {
    const flow = this.flows[at];
    let widest = 1;
    for (let band = 3; band < flow.length; band += 2) {
      if (flow[band + 1] > flow[widest + 1]) widest = band;
    }
    return this.tree.outline.colors[flow[widest]][shade];
  }
}
