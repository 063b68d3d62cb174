// Starts the viewer and connects its controls.

import { watchAddress } from "./address.js";
import { Chooser } from "./choosing.js";
import { IS_FRAMED, onPress, part, word } from "./dom.js";
import { Figure } from "./figure.js";
import { Folding } from "./folding.js";
import { watchRows } from "./following.js";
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
  const isAlone = document.body.classList.contains("alone");
  watchGestures(camera.stage, camera, IS_FRAMED || !isAlone);
  watchKeys(viewer, isAlone ? document.body : part("live", HTMLElement));
  camera.stage.addEventListener("click", ({ target }) => {
    if (!(target instanceof SVGElement)) return;
    const item = target.closest("[data-card]");
    if (!(item instanceof SVGElement)) return;
    const unfolds = item.ariaExpanded === "false" && !target.closest(".pill");
    if (unfolds || target.closest(".handle")) viewer.toggle(Number(item.dataset.card));
    else viewer.select(Number(item.dataset.card));
  });
  viewer.addEventListener("change", () => (part("hint", HTMLElement).hidden ||= viewer.selected >= 0));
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
    const [whole, deepest] = [viewer.figure.openDepth(), viewer.figure.places.depth];
    slider.value = String(deepest);
    const values = { at: whole < deepest ? `${whole}–${deepest}` : deepest, all: slider.max };
    part("depth-value", HTMLElement).textContent = word("viewer.of", values);
  });
  const open = () => {
    viewer.folding.openTo(slider.valueAsNumber);
    viewer.update(viewer.selected, () => {
      viewer.camera.fit();
      if (viewer.selected >= 0) viewer.keepInSight();
    });
  };
  slider.addEventListener("input", open);
  slider.addEventListener("click", open); // on the knob, to level an uneven tree
}

/** @param {Viewer} viewer @param {Chooser} chooser */
function watchOutputs(viewer, chooser) {
  onPress("copy-rule", () => copyText(ruleText(viewer.tree, viewer.selected)));
  onPress("copy-link", () => copyText(chooser.address()));
  part("copy-link", HTMLElement).hidden = IS_FRAMED;
  onPress("save-svg", () => saveSvg(viewer, currentShade()));
  onPress("save-png", () => savePng(viewer, currentShade()));
  const paper = part("paper", HTMLElement);
  window.addEventListener("beforeprint", () => paper.replaceChildren(pictureOf(viewer, 0)));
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
  watchRows(viewer);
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
  await watchAddress(chooser);
}

start();
