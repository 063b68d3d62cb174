// Starts the viewer and connects its controls.

import { Chooser } from "./choosing.js";
import { IS_FRAMED, onPress, part, word } from "./dom.js";
import { Figure } from "./figure.js";
import { Folding } from "./folding.js";
import { watchGestures } from "./gestures.js";
import { ZOOM_STEP, watchKeys } from "./keys.js";
import { copyText, ruleText } from "./panel.js";
import { pictureOf, savePng, saveSvg } from "./saving.js";
import { Search } from "./search.js";
import { currentShade, watchTheme } from "./theme.js";
import { Tree } from "./tree.js";
import { Viewer } from "./viewer.js";

/** @param {Viewer} viewer */
function watchStage(viewer) {
  const { camera } = viewer;
  watchGestures(camera.stage, camera, IS_FRAMED || !document.body.classList.contains("alone"));
  watchKeys(viewer);
  camera.stage.addEventListener("click", ({ target }) => {
    if (!(target instanceof SVGElement)) return;
    const item = target.closest("[data-card]");
    if (!(item instanceof SVGElement)) return;
    if (target.closest(".pill")) viewer.select(Number(item.dataset.card));
    else viewer.toggle(Number(item.dataset.card));
  });
  let wasHidden = !camera.stage.clientWidth; // as in a notebook's cell that is out of sight
  new ResizeObserver(() => {
    if (wasHidden && camera.stage.clientWidth) viewer.restart();
    else viewer.show();
    wasHidden &&= !camera.stage.clientWidth;
  }).observe(camera.stage);
  onPress("zoom-in", () => camera.zoom(ZOOM_STEP));
  onPress("zoom-out", () => camera.zoom(1 / ZOOM_STEP));
  onPress("fit", () => camera.fit());
}

/** @param {Viewer} viewer */
function watchDepth(viewer) {
  const slider = part("depth", HTMLInputElement);
  viewer.addEventListener("change", () => {
    slider.max = String(viewer.tree.depth);
    slider.value = String(viewer.figure.openDepth());
    const values = { at: slider.value, all: slider.max };
    part("depth-value", HTMLElement).textContent = word("viewer.of", values);
  });
  slider.addEventListener("input", () => {
    viewer.folding.openTo(slider.valueAsNumber);
    viewer.update(viewer.selected, () => viewer.camera.fit());
  });
}

/** @param {Viewer} viewer @param {Chooser} chooser */
function watchOutputs(viewer, chooser) {
  onPress("copy-rule", () => copyText(ruleText(viewer.tree, viewer.selected)));
  onPress("copy-link", () => copyText(chooser.address()));
  part("copy-link", HTMLElement).hidden = IS_FRAMED;
  onPress("save-svg", () => saveSvg(viewer.figure, currentShade()));
  onPress("save-png", () => savePng(viewer.figure, currentShade()));
  const paper = part("paper", HTMLElement);
  window.addEventListener("beforeprint", () => paper.replaceChildren(pictureOf(viewer.figure, 0)));
  window.addEventListener("afterprint", () => paper.replaceChildren());
}

async function start() {
  /** @type {Contents} */
  const contents = JSON.parse(part("contents", HTMLScriptElement).text);
  const folding = new Folding(await Tree.of(contents.members[contents.first], contents.settings));
  const viewer = new Viewer(folding, await Figure.of(folding));
  const chooser = new Chooser(viewer, new Search(viewer), contents);
  part("live", HTMLElement).hidden = false;
  watchStage(viewer);
  watchDepth(viewer);
  watchOutputs(viewer, chooser);
  watchTheme(part("theme", HTMLElement), () => {
    viewer.paint();
    viewer.show();
  });
  onPress("close", () => {
    viewer.select(-1);
    viewer.camera.stage.focus();
  });
  await viewer.restart();
  await chooser.follow(location.hash);
  chooser.keepAddress();
}

start();
