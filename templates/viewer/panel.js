// The selected node's rule and statistics, and the heading of the tree.

import { element, part, say, word } from "./dom.js";
import { inked, shaded } from "./theme.js";

/** @import { Tree } from "./tree.js" */

/** @param {Tree} tree @param {Shade} shade */
export function showHeading(tree, shade) {
  const { title, lines, legends } = tree.outline;
  part("title", HTMLElement).textContent = title;
  part("title", HTMLElement).hidden = !title;
  part("lines", HTMLElement).replaceChildren(...lines.map((line) => element("p", line)));
  const keys = legends.map(
    ([width, height, markup]) =>
      `<svg width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ` +
      `text-anchor="middle">${inked(markup, shade)}</svg>`,
  );
  part("legend", HTMLElement).innerHTML = keys.join("");
}

/** Each feature's last clause on the way down, which Python merged with those before it.
 * @param {Tree} tree @param {number} card */
function clausesTo(tree, card) {
  const own = tree.path(card).map((step) => tree.chunk(step).clauses[tree.row(step)]);
  const all = [...tree.outline.above, ...own].filter((clause) => clause !== 0);
  return [...new Map(all.map((clause) => [clause[0], clause])).values()];
}

/** @param {Tree} tree @param {number} card */
export function ruleText(tree, card) {
  const clauses = clausesTo(tree, card);
  const impossible = clauses.find(([, , among]) => among === -1);
  if (impossible) return impossible[1];
  const texts = clauses.map(([, alone, among]) => (clauses.length > 1 && among) || alone);
  return withMissing(texts.join(word("join.and")) || word("clause.always"), clauses);
}

/** @param {string} rule @param {Clause[]} clauses */
function withMissing(rule, clauses) {
  const features = clauses.flatMap((clause) => clause[3] || []).join(word("join.list"));
  return features ? word("rules.or_missing", { rule, features }) : rule;
}

/** @param {Tree} tree @param {number} card a loaded one, or -1 for none @param {Shade} shade */
export function showPanel(tree, card, shade) {
  const panel = part("panel", HTMLElement);
  panel.hidden = card < 0 || card >= tree.size;
  if (panel.hidden) return;
  const [chunk, row] = [tree.chunk(card), tree.row(card)];
  const kind = tree.isLeaf(card) ? "viewer.leaf" : "viewer.node";
  part("node", HTMLElement).textContent = word(kind, { id: tree.ids[card] });
  part("node-title", HTMLElement).textContent = chunk.titles[row];
  part("stub", HTMLElement).hidden = !tree.stubs.has(card);
  const clauses = clausesTo(tree, card).map(([, text]) => element("li", text));
  const rule = part("rule", HTMLElement);
  rule.replaceChildren(...(clauses.length ? clauses : [element("li", word("clause.always"))]));
  part("or-missing", HTMLElement).textContent = withMissing("", clausesTo(tree, card)).trim();
  part("statistics", HTMLElement).replaceChildren(
    ...chunk.statistics.flatMap(([label, values]) =>
      values[row] ? [element("dt", label), element("dd", values[row])] : [],
    ),
  );
  const rows = chunk.classes[row].map(([at, ...cells]) => {
    const [name, color] = tree.outline.classes[at];
    const swatch = element("i");
    swatch.style.background = shaded(color, shade);
    return element("tr", element("th", swatch, name), ...cells.map((cell) => element("td", cell)));
  });
  const head = [word("column.class"), ...tree.outline.columns].map((name) => element("th", name));
  const table = part("classes", HTMLElement);
  table.replaceChildren(element("thead", element("tr", ...head)), element("tbody", ...rows));
  table.hidden = !rows.length;
}

/** @param {string} text */
export function copyText(text) {
  // A notebook's frame may not use navigator.clipboard, but it may answer a copy event.
  /** @param {ClipboardEvent} event */
  const give = (event) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", give);
  say(word(document.execCommand("copy") ? "viewer.copied" : "viewer.not_copied"));
  document.removeEventListener("copy", give);
}
