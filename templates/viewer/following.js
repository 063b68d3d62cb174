// Following one of the rows that the page was given.

import { part } from "./dom.js";

/** @import { Viewer } from "./viewer.js" */

/** The list and the heading name a row only while its path is the marked one.
 * @param {Viewer} viewer */
export function watchRows(viewer) {
  const list = part("rows", HTMLSelectElement);
  /** @type {Row[]} */
  let listed = [];
  viewer.addEventListener("change", () => {
    const { rows, paths } = viewer.tree.outline;
    if (rows !== listed) {
      listed = rows;
      const options = rows.map(({ text, at }) => new Option(text, String(at)));
      list.replaceChildren(list.options[0], ...options);
    }
    list.hidden = !rows.length;
    list.value = String(viewer.row?.at ?? "");
    part("paths", HTMLElement).textContent = (viewer.row ?? paths).text;
  });
  list.addEventListener("change", () => viewer.follow(listed[list.selectedIndex - 1]));
}
