// The tree as it is folded now, whole, as a file or on paper.

import { part, say, word } from "./dom.js";

/** @import { Figure } from "./figure.js" */

const MARGIN = 24;
const LONGEST_SIDE = 32000; // what browsers allow a canvas
const MOST_PIXELS = 2 ** 27;

/** @param {Figure} figure @param {Shade} shade */
export function pictureOf(figure, shade) {
  const { tree, bounds, cards } = figure;
  const [headingWidth, top, heading] = tree.outline.heading;
  const width = Math.max(Math.ceil(bounds.width) + 2 * MARGIN, headingWidth);
  const height = Math.ceil(top + bounds.height) + MARGIN;
  const ribbons = cards.map((_, at) => (at ? figure.ribbon(at, shade) : ""));
  const svg = /** @type {SVGSVGElement} */ (part("drawing", SVGSVGElement).cloneNode());
  svg.removeAttribute("data-part");
  svg.setAttribute("width", String(width));
  svg.setAttribute("height", String(height));
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.setAttribute("role", "img");
  svg.setAttribute("aria-label", [tree.outline.title, ...tree.outline.lines].join(". "));
  svg.innerHTML =
    `<style>${document.getElementById("fonts")?.textContent}</style>` +
    `<rect width="${width}" height="${height}" fill="${tree.settings.backgrounds[shade]}"/>` +
    tree.inked(heading, shade) +
    `<g transform="translate(${Math.round((width - bounds.width) / 2)} ${top})">` +
    `${ribbons.join("")}${cards.map((_, at) => figure.card(at, shade)).join("")}</g>`;
  return svg;
}

/** @param {SVGSVGElement} svg */
function asFile(svg) {
  return new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
}

/** @param {Blob} file @param {string} name */
function download(file, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(file);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

/** @param {Figure} figure @param {Shade} shade */
export function saveSvg(figure, shade) {
  download(asFile(pictureOf(figure, shade)), "tree.svg");
}

/** At 192 dpi, or 96 if that is too large. @param {Figure} figure @param {Shade} shade */
export async function savePng(figure, shade) {
  const refuse = () => say(word("viewer.too_large"));
  if (Math.max(figure.bounds.width, figure.bounds.height) > LONGEST_SIDE) return refuse();
  const svg = pictureOf(figure, shade);
  const { width, height } = svg.viewBox.baseVal;
  const scale = [2, 1].find(
    (by) => by * Math.max(width, height) <= LONGEST_SIDE && by * by * width * height <= MOST_PIXELS,
  );
  if (!scale) return refuse();
  const image = new Image();
  image.src = URL.createObjectURL(asFile(svg));
  await image.decode();
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [scale * width, scale * height];
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  canvas.toBlob((file) => (file ? download(file, "tree.png") : refuse()));
}
