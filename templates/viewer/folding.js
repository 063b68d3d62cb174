// Which branches are open.

/** @import { Tree } from "./tree.js" */

export class Folding {
  /** As Python chose. @param {Tree} tree */
  constructor(tree) {
    this.tree = tree;
    this.open = new Set(tree.outline.open);
    /** Parents that show only some children, and the card that stands for the others. */
    this.bundles = new Map(
      tree.outline.bundles.map(([parent, shown], at) => [parent, { shown, rest: tree.size + at }]),
    );
  }

  copy() {
    const copy = new Folding(this.tree);
    copy.open = new Set(this.open);
    copy.bundles = new Map(this.bundles);
    return copy;
  }

  /** Gives the card that now stands where this one did. @param {number} card */
  toggle(card) {
    if (card < this.tree.size) {
      if (!this.open.delete(card) && this.tree.isInner(card)) this.open.add(card);
      return card;
    }
    const [parent, shown] = this.tree.outline.bundles[card - this.tree.size];
    this.bundles.delete(parent);
    return this.tree.children(parent).find((child) => !shown.includes(child)) ?? parent;
  }

  /** Open the way to a card, and the card, since a folded one hides its question.
   * @param {number} card */
  reveal(card) {
    for (const step of this.tree.path(card).slice(1)) {
      const parent = this.tree.parent[step];
      this.open.add(parent);
      if (!this.bundles.get(parent)?.shown.includes(step)) this.bundles.delete(parent);
    }
    if (this.tree.isInner(card)) this.open.add(card);
  }

  /** @param {number} depth */
  openTo(depth) {
    this.bundles.clear();
    this.open.clear();
    this.tree.level.forEach((level, card) => {
      if (level < depth && this.tree.isInner(card)) this.open.add(card);
    });
  }

  /** The cards that show, in preorder, and each one's parent among them. */
  view() {
    const [cards, parents, folded] = /** @type {[number[], number[], boolean[]]} */ ([[], [], []]);
    const stack = [[0, -1]];
    for (let next; (next = stack.pop()); ) {
      const [card, parent] = next;
      const isOpen = this.open.has(card);
      if (isOpen) {
        const bundle = this.bundles.get(card);
        const children = bundle ? [...bundle.shown, bundle.rest] : this.tree.children(card);
        for (const child of children.reverse()) stack.push([child, cards.length]);
      }
      cards.push(card);
      parents.push(parent);
      folded.push(!isOpen && (card >= this.tree.size || this.tree.isInner(card)));
    }
    return { cards, parents, folded };
  }
}
