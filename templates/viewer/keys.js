// The keys of an ARIA tree, and a few for the camera.

import { part } from "./dom.js";

/** @import { Viewer } from "./viewer.js" */

export const ZOOM_STEP = 1.3;

/** Whether the element in focus has its own use for the key. @param {KeyboardEvent} event */
function isTaken({ target, key }) {
  if (!(target instanceof Element) || key === "Escape") return false;
  if (target.closest("input, select, textarea, [contenteditable]")) return true;
  if (target.closest("button, a")) return key === "Enter" || key === " ";
  return Boolean(target.closest(".panel, .heading")) && !/^\S$/.test(key); // they scroll
}

/** @param {Viewer} viewer @param {HTMLElement} scope where the focus must be */
export function watchKeys(viewer, scope) {
  const { camera } = viewer;
  scope.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || isTaken(event)) return;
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
    camera.stage.focus({ preventScroll: true });
    action();
  });
}
