// The keys of an ARIA tree, and a few for the camera.

import { part } from "./dom.js";

/** @import { Viewer } from "./viewer.js" */

export const ZOOM_STEP = 1.3;

/** @param {Viewer} viewer */
export function watchKeys(viewer) {
  const { camera } = viewer;
  camera.stage.addEventListener("keydown", (event) => {
    const { cards, parents, folded, childCounts } = viewer.figure;
    const at = cards.indexOf(viewer.selected);
    /** @param {number} to */
    const move = (to) => viewer.select(cards[at < 0 ? 0 : to] ?? viewer.selected);
    const toggle = () => (at < 0 ? move(0) : viewer.toggle(viewer.selected));
    /** @type {Record<string, (() => unknown) | undefined>} */
    const actions = {
      ArrowDown: () => move(at + 1),
      ArrowUp: () => move(at - 1),
      ArrowRight: () => (folded[at] ? toggle() : move(childCounts[at] ? at + 1 : at)),
      ArrowLeft: () => (childCounts[at] ? toggle() : move(parents[at])),
      Home: () => move(0),
      End: () => viewer.select(cards[cards.length - 1]),
      Enter: toggle,
      " ": toggle,
      Escape: () => viewer.select(-1),
      "+": () => camera.zoom(ZOOM_STEP),
      "=": () => camera.zoom(ZOOM_STEP),
      "-": () => camera.zoom(1 / ZOOM_STEP),
      0: () => camera.fit(),
      "/": () => part("search", HTMLInputElement).focus(),
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
