// Mounts the cards that are in sight, as the items of an ARIA tree.

import { part, svgGroup } from "./dom.js";
import { sketch } from "./sketch.js";

/** @import { Camera } from "./camera.js" */
/** @import { Figure } from "./figure.js" */

const MOST_MOUNTED = 1200;
const REACH = 200; // of the figure's pixels: a pill may be in sight though its card is not

/** @typedef {{selected: number, path: Set<number>, matches: Set<number>}} Marking */

export class Stage {
  /** @param {Camera} camera @param {Figure} figure @param {Shade} shade */
  constructor(camera, figure, shade) {
    this.camera = camera;
    this.figure = figure;
    this.shade = shade;
    this.cards = new Layer(part("cards", SVGGElement), (at) => this.item(at));
    this.ribbons = new Layer(part("ribbons", SVGGElement), (at) =>
      svgGroup(figure.ribbon(at, shade)),
    );
  }

  /** @param {Marking} marking */
  show({ selected, path, matches }) {
    const { camera, figure } = this;
    const transform = `translate(${camera.x} ${camera.y}) scale(${camera.scale})`;
    part("world", SVGGElement).setAttribute("transform", transform);
    const { cards, ribbons } = figure.within(camera.sight(REACH * camera.scale));
    const crowded = cards.length > MOST_MOUNTED;
    const canvas = part("sketch", HTMLCanvasElement);
    canvas.hidden = !crowded;
    if (crowded) sketch(canvas, figure, camera.sight(), this.shade);
    // A screen reader needs the current item, or the first, wherever the camera is.
    const current = figure.cards.indexOf(selected);
    const kept = new Set([Math.max(current, 0), ...(crowded ? [] : cards)]);
    this.cards.hold([...kept].sort((a, b) => a - b));
    this.ribbons.hold(crowded ? [] : ribbons.slice(0, 4 * MOST_MOUNTED));
    for (const [at, item] of this.cards.mounted) {
      item.ariaSelected = String(at === current);
      item.classList.toggle("on-path", path.has(figure.cards[at]));
      item.classList.toggle("match", matches.has(figure.cards[at]));
    }
    if (current < 0) camera.stage.removeAttribute("aria-activedescendant");
    else camera.stage.setAttribute("aria-activedescendant", `card-${selected}`);
  }

  /** @param {number} at */
  item(at) {
    const { figure } = this;
    const card = figure.cards[at];
    const halo = ring("halo", figure.boxes[at], 4, 12);
    const pillHalo = ring("pill-halo", figure.places.pill(at), 1, 11);
    const item = svgGroup(halo + figure.card(at, this.shade) + (at ? pillHalo : ""));
    // The item's name is its words. A chart's ticks mean nothing when they are read aloud.
    const ticks = item.querySelectorAll(`text[font-size="${figure.tree.settings.tickSize}"]`);
    for (const tick of ticks) tick.ariaHidden = "true";
    item.id = `card-${card}`;
    item.dataset.card = String(card);
    if (card < figure.tree.size) item.dataset.node = String(figure.tree.ids[card]);
    item.role = "treeitem";
    item.ariaLevel = String(figure.places.level[at] + 1);
    item.ariaPosInSet = String(figure.ranks[at]);
    item.ariaSetSize = String(at ? figure.childCounts[figure.parents[at]] : 1);
    if (figure.folded[at] || figure.childCounts[at]) item.ariaExpanded = String(!figure.folded[at]);
    return item;
  }
}

/** @param {string} name @param {Box} box @param {number} gap @param {number} radius */
function ring(name, { x, y, width, height }, gap, radius) {
  const size = `width="${width + 2 * gap}" height="${height + 2 * gap}" rx="${radius}"`;
  return `<rect class="${name}" x="${x - gap}" y="${y - gap}" ${size}/>`;
}

/** A group whose children are made when they come into sight, and dropped when they leave. */
class Layer {
  /** @param {SVGGElement} group @param {(at: number) => SVGGElement} make */
  constructor(group, make) {
    this.group = group;
    this.make = make;
    /** @type {Map<number, SVGGElement>} */
    this.mounted = new Map();
    group.replaceChildren();
  }

  /** @param {number[]} wanted in order */
  hold(wanted) {
    const before = this.mounted;
    this.mounted = new Map(wanted.map((at) => [at, before.get(at) ?? this.make(at)]));
    for (const [at, child] of before) if (!this.mounted.has(at)) child.remove();
    let next = this.group.firstElementChild;
    for (const child of this.mounted.values()) {
      if (child === next) next = child.nextElementSibling;
      else this.group.insertBefore(child, next);
    }
  }
}
