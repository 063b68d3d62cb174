// The cards that show, placed and connected. "at" is a position among them.

import { Arrangement } from "./arrangement.js";
import { ribbon } from "./ribbons.js";
import { inked, shaded } from "./theme.js";

/** @import { Folding } from "./folding.js" */
/** @import { Tree } from "./tree.js" */

const TUCK = 4; // both ends of a ribbon go under their cards

export class Figure {
  /** @param {Folding} folding @param {Row} [row] the only one whose path is to be marked */
  static async of(folding, row) {
    const view = folding.view();
    await folding.tree.load(view.cards);
    return new Figure(folding.tree, view, row);
  }

  /** @param {Tree} tree @param {ReturnType<Folding["view"]>} view @param {Row} [row] */
  constructor(tree, { cards, parents, folded }, row) {
    this.tree = tree;
    this.row = row;
    this.cards = cards;
    this.parents = parents;
    this.folded = folded;
    const path = row && new Set(tree.path(row.card));
    const faces = cards.map((card) => tree.face(card, Boolean(path && !path.has(card))));
    this.flows = faces.map((face) => face[3]);
    const widths = this.flows.map((flow) => flow[0]);
    const pills = faces.map((face) => face[0]);
    const bodies = faces.map(([, body, fold], at) => (folded[at] && fold[0] ? fold : body));
    const { head, foot } = tree.outline;
    this.places = new Arrangement(pills, bodies, parents, widths, tree.settings, head[1]);
    this.boxes = cards.map((_, at) => this.places.body(at));
    this.bounds = { x: 0, y: 0, width: this.places.width, height: this.places.height + foot[1] };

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

  /** A card with its pill, or in a table, with room for the labels. @param {number} at */
  extent(at) {
    const [box, { settings, outline }] = [this.boxes[at], this.tree];
    const above = settings.isTable ? { ...box, y: box.y - outline.head[1] } : this.places.pill(at);
    return around([box, above]);
  }

  /** A table's labels. Those above come down to `top`. @param {number} top @param {Shade} shade */
  labels(top, shade) {
    const { places, tree } = this;
    const { head, foot } = tree.outline;
    /** @param {Sized} part @param {number} y */
    const placed = ([width, , markup], y) =>
      markup && `<g transform="translate(${places.width - width} ${y})">${markup}</g>`;
    return inked(placed(foot, places.height) + placed(head, Math.max(top, 0)), shade);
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
    return inked(pill + placed("body", places.bodies[at], this.boxes[at]), shade);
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
    const bands = flows[at][1].map(([color, width]) => [shaded(color, shade), width]);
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
    const [color] = this.flows[at][1].reduce((widest, own) => (own[1] > widest[1] ? own : widest));
    return shaded(color, shade);
  }
}

/** The least box that holds these. @param {Box[]} boxes */
export function around(boxes) {
  return boxes.reduce((one, other) => {
    const [x, y] = [Math.min(one.x, other.x), Math.min(one.y, other.y)];
    const width = Math.max(one.x + one.width, other.x + other.width) - x;
    return { x, y, width, height: Math.max(one.y + one.height, other.y + other.height) - y };
  });
}
