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
    this.visited = -1;
    /** How things were before the search. Each letter starts from there, and clearing goes back.
     * @type {{folding: Folding, selected: number, row?: Row, view: number[]} | undefined} */
    this.before = undefined;
    this.input.addEventListener("input", () => this.run());
    this.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.isComposing) this.step(event.shiftKey ? -1 : 1);
      if (event.key !== "Escape" || event.isComposing || !this.input.value) return;
      event.preventDefault(); // not every browser would clear it
      this.input.value = "";
      this.run();
    });
    onPress("previous", () => this.step(-1));
    onPress("next", () => this.step(1));
  }

  run() {
    const { viewer } = this;
    const { folding, selected, row, camera } = viewer;
    if (this.before?.folding.tree !== viewer.tree) {
      this.before = { folding, selected, row, view: [camera.x, camera.y, camera.scale] };
      viewer.folding = folding.copy();
    }
    const { before } = this;
    const isReaders = ![-1, before.selected, this.visited].includes(selected); // not the search's
    this.find();
    if (this.found.length) {
      viewer.folding = before.folding.copy();
      for (const card of this.found.length > MOST_OPENED ? [] : this.found) viewer.folding.reveal(card);
      return this.step(0);
    }
    if (!this.input.value.trim()) this.before = undefined;
    else if (isReaders || before.selected < 0) return viewer.show();
    viewer.folding = before.folding.copy();
    if (isReaders) return viewer.visit(selected);
    viewer.row = before.row;
    return viewer.update(before.selected, () => {
      [camera.x, camera.y, camera.scale] = before.view;
      viewer.keepInSight();
    });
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
    this.visited = this.found[this.current];
    this.viewer.visit(this.visited);
  }

  count() {
    const { length } = this.found;
    const [at, all] = [this.current + 1, length].map((number) => number.toLocaleString("en"));
    const none = this.input.value.trim() && word("viewer.no_match");
    part("count", HTMLElement).textContent = length ? word("viewer.of", { at, all }) : none;
    for (const name of ["previous", "next"]) part(name, HTMLElement).hidden = length < 2;
  }
}
