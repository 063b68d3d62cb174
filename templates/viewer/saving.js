// The tree as it is folded now, whole, as a file or on paper.

import { part, say, word } from "./dom.js";
import { halos } from "./stage.js";
import { inked } from "./theme.js";

/** @import { Viewer } from "./viewer.js" */

const MARGIN = 24;
const ACCENTS = ["#1f66ab", "#7db8ee"]; // --accent, which paper and files cannot look up
const LONGEST_SIDE = 32000; // what browsers allow a canvas
const MOST_PIXELS = 2 ** 27;

/** @param {Viewer} viewer @param {Shade} shade */
export function pictureOf({ figure, selected, path }, shade) {
  const { tree, bounds, cards } = figure;
  const [headingWidth, headingHeight, heading] = tree.outline.heading;
  const [noteWidth, noteHeight, note] = (figure.row ?? tree.outline.paths).drawn;
  const width = Math.max(Math.ceil(Math.max(bounds.width, noteWidth)) + 2 * MARGIN, headingWidth);
  const top = headingHeight + noteHeight;
  const height = Math.ceil(top + bounds.height) + MARGIN;
  const rings = cards.map((card, at) => {
    const [halo, pillHalo] = path.has(card) ? halos(figure, at) : ["", ""];
    return card === selected ? halo + pillHalo : pillHalo;
  });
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
    inked(`${heading}<g transform="translate(${MARGIN} ${headingHeight - MARGIN / 2})">${note}</g>`, shade) +
    `<g transform="translate(${Math.round((width - bounds.width) / 2)} ${top})">` +
    `${ribbons.join("")}${cards.map((_, at) => figure.card(at, shade)).join("")}` +
    `${figure.labels(0, shade)}<g stroke="${ACCENTS[shade]}" stroke-width="2">${rings.join("")}</g></g>`;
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

/** @param {Viewer} viewer @param {Shade} shade */
export function saveSvg(viewer, shade) {
  download(asFile(pictureOf(viewer, shade)), "tree.svg");
}

/** At 192 dpi, or 96 if that is too large. @param {Viewer} viewer @param {Shade} shade */
export async function savePng(viewer, shade) {
  const refuse = () => say(word("viewer.too_large"));
  const { bounds } = viewer.figure;
  if (Math.max(bounds.width, bounds.height) > LONGEST_SIDE) return refuse();
  const svg = pictureOf(viewer, shade);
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
