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
    part("labels", SVGGElement).innerHTML = figure.labels(camera.sight().y, this.shade);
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
    const canFold = figure.folded[at] || figure.childCounts[at] > 0;
    const [halo, pillHalo] = halos(figure, at);
    const sign = canFold ? handle(figure, at) : "";
    const item = svgGroup(halo + figure.card(at, this.shade) + pillHalo + sign);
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
    if (canFold) item.ariaExpanded = String(!figure.folded[at]);
    return item;
  }
}

/** Unpainted rings around a card and its pill. @param {Figure} figure @param {number} at */
export function halos(figure, at) {
  const gap = Math.min(4, figure.tree.settings.siblingGap / 2);
  const pill = figure.places.pill(at);
  return [ring("halo", figure.boxes[at], gap, 3 * gap), pill.width ? ring("pill-halo", pill, 1, 11) : ""];
}

/** The + or − where a card's branches leave it. @param {Figure} figure @param {number} at */
function handle(figure, at) {
  const { x, y, width, height } = figure.boxes[at];
  const isRow = figure.folded[at] && figure.tree.settings.isTable;
  const beside = [isRow ? x - 1 : x + width + 4, y + height / 2];
  const place = figure.tree.settings.sideways ? beside : [x + width / 2, y + height + 4];
  const sign = `<path d="M-4 0h8${figure.folded[at] ? "M0-4v8" : ""}"/>`;
  return `<g class="handle" transform="translate(${place})"><circle r="14"/><circle r="8"/>${sign}</g>`;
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
