// Finding cards by feature, category, class or node id.

import { onPress, part, word } from "./dom.js";
import { addedUp } from "./tree.js";

/** @import { Folding } from "./folding.js" */
/** @import { Tree } from "./tree.js" */
/** @import { Viewer } from "./viewer.js" */

const MOST_OPENED = 12; // with more matches, only the way to the current one is opened

/** @param {string} text */
const plain = (text) => text.normalize("NFKC").toLowerCase().trim();

/** Ids first, then names from the root down. A whole name beats parts of names.
 * @param {Tree} tree @param {string} typed */
function matching(tree, typed) {
  const query = plain(typed);
  if (!query) return [];
  const [, prefix, id] = /^(#|node|leaf)?\s*(\d+)$/.exec(query) ?? [];
  const byId = id ? tree.ids.flatMap((own, card) => (own === Number(id) ? [card] : [])) : [];
  const partly = tree.outline.terms.filter(([text]) => plain(text).includes(query));
  const wholly = partly.filter(([text]) => plain(text) === query);
  const terms = wholly.length || byId.length ? wholly : partly;
  const named = terms.flatMap(([, steps]) => addedUp(steps));
  named.sort((a, b) => tree.level[a] - tree.level[b] || a - b);
  const numbered = byId.filter((card) => prefix !== "leaf" || tree.isLeaf(card));
  return [...new Set([...numbered, ...named])];
}

export class Search {
  /** @param {Viewer} viewer */
  constructor(viewer) {
    this.viewer = viewer;
    this.input = part("search", HTMLInputElement);
    /** @type {number[]} */
    this.found = [];
    this.current = 0;
    /** What was open before the search, so that each letter does not leave more open.
     * @type {Folding | undefined} */
    this.before = undefined;
    this.input.addEventListener("input", () => this.run());
    this.input.addEventListener("blur", () => (this.before = undefined));
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing) this.step(event.shiftKey ? -1 : 1);
    });
    onPress("previous", () => this.step(-1));
    onPress("next", () => this.step(1));
  }

  run() {
    const { viewer } = this;
    if (this.before?.tree !== viewer.tree) this.before = viewer.folding;
    viewer.folding = this.before.copy();
    this.find();
    if (this.found.length <= MOST_OPENED) this.found.forEach((card) => viewer.folding.reveal(card));
    return this.found.length ? viewer.visit(this.found[0]) : viewer.restart();
  }

  /** Mark the matches, and open nothing. */
  find() {
    this.found = matching(this.viewer.tree, this.input.value);
    this.viewer.matches = new Set(this.found);
    this.current = 0;
    this.count();
  }

  /** @param {number} by */
  step(by) {
    const { length } = this.found;
    if (!length) return;
    this.current = (this.current + by + length) % length;
    this.count();
    this.viewer.visit(this.found[this.current]);
  }

  count() {
    const { length } = this.found;
    const [at, all] = [this.current + 1, length].map((number) => number.toLocaleString("en"));
    const none = this.input.value.trim() && word("viewer.no_match");
    part("count", HTMLElement).textContent = length ? word("viewer.of", { at, all }) : none;
    for (const name of ["previous", "next"]) part(name, HTMLElement).hidden = length < 2;
  }
}
