// The viewer's state, and the ways to change it.

import { Camera } from "./camera.js";
import { part } from "./dom.js";
import { Figure, around } from "./figure.js";
import { showHeading, showPanel } from "./panel.js";
import { Minimap } from "./sketch.js";
import { Stage } from "./stage.js";
import { currentShade } from "./theme.js";

/** @import { Folding } from "./folding.js" */

/** Fires "change" when what is open or selected has changed. */
export class Viewer extends EventTarget {
  /** @param {Folding} folding @param {Figure} figure */
  constructor(folding, figure) {
    super();
    this.folding = folding;
    this.figure = figure;
    this.selected = -1;
    /** The cards on the way to the selected one. @type {Set<number>} */
    this.path = new Set();
    /** @type {Set<number>} */
    this.matches = new Set();
    /** The row that was picked. @type {Row | undefined} */
    this.row = undefined;
    const covers = ["zoom", "minimap"].map((name) => part(name, HTMLElement));
    this.camera = new Camera(part("stage", HTMLElement), covers, () => this.show());
    this.minimap = new Minimap(this.camera);
    this.stage = new Stage(this.camera, figure, currentShade());
    this.turn = 0;
  }

  get tree() {
    return this.folding.tree;
  }

  show() {
    this.stage.show(this);
    this.minimap.follow();
  }

  /** Draw afresh, as after a change of theme. */
  paint() {
    const shade = currentShade();
    this.camera.bounds = this.figure.bounds;
    this.stage = new Stage(this.camera, this.figure, shade);
    showHeading(this.figure.tree, shade);
    showPanel(this.figure.tree, this.selected, shade);
    this.minimap.draw(this.figure, shade);
  }

  /**
   * Lay out what is open now. Of changes that overlap, the last one wins.
   * @param {number} selected @param {(figure: Figure) => void} aim moves the camera
   */
  async update(selected, aim) {
    const turn = ++this.turn;
    this.camera.stage.ariaBusy = "true";
    if (this.leavesRow(selected)) this.row = undefined;
    const figure = await Figure.of(this.folding, this.row);
    if (turn !== this.turn) return;
    this.figure = figure;
    this.mark(figure.cards.includes(selected) ? selected : -1);
    this.paint();
    this.dispatchEvent(new Event("change")); // first, as it may change the stage's size
    aim(figure);
    this.camera.stage.ariaBusy = "false";
  }

  /** Whether a card lies off the picked row's path. @param {number} card */
  leavesRow(card) {
    return card >= 0 && this.row && !this.tree.path(this.row.card).includes(card);
  }

  /** Mark one row's path and go to its end, or mark all again. @param {Row | undefined} row */
  follow(row) {
    this.row = row;
    return row ? this.visit(row.card) : this.update(this.selected, () => this.show());
  }

  /** @param {number} card */
  mark(card) {
    const { tree } = this.figure;
    this.selected = card;
    this.path = new Set(card < tree.size ? tree.path(card) : []);
  }

  /** Select a card that shows, or none with -1. @param {number} card */
  select(card) {
    if (this.leavesRow(card)) return this.update(card, () => this.keepInSight());
    this.mark(card);
    showPanel(this.figure.tree, card, currentShade());
    this.dispatchEvent(new Event("change"));
    return this.keepInSight();
  }

  keepInSight() {
    if (this.selected < 0) this.show();
    else this.camera.include(this.boxOf(this.selected));
  }

  /** Fold or unfold a card. It stays where it is, unless its children need the room.
   * @param {number} card */
  toggle(card) {
    if (card < this.tree.size && !this.tree.isInner(card)) return this.select(card);
    const { camera } = this;
    const before = this.anchorOf(card);
    const successor = this.folding.toggle(card);
    return this.update(successor, (figure) => {
      const after = this.anchorOf(successor);
      camera.pan((before[0] - after[0]) * camera.scale, (before[1] - after[1]) * camera.scale);
      const at = figure.cards.indexOf(successor);
      const children = figure.parents.flatMap((own, child) => (own === at ? [child] : []));
      if (children.length) camera.takeIn(around([at, ...children].map((own) => figure.extent(own))));
      camera.include(figure.extent(at), 0);
    });
  }

  /** Open the way to a card, and go there. @param {number} card */
  visit(card) {
    this.folding.reveal(card);
    return this.update(card, () => this.camera.approach(this.boxOf(card)));
  }

  /** Go back to the root. */
  restart() {
    return this.update(-1, (figure) => this.camera.approach(figure.boxes[0]));
  }

  /** @param {number} card */
  boxOf(card) {
    return this.figure.extent(this.figure.cards.indexOf(card));
  }

  /** Where a card's ribbon meets it. @param {number} card */
  anchorOf(card) {
    const { x, y, width, height } = this.figure.boxes[this.figure.cards.indexOf(card)];
    return this.tree.settings.sideways ? [x, y + height / 2] : [x + width / 2, y];
  }
}
