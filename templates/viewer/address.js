// The address bar, which names the tree and the selected node: #tree=3&leaf=12.

import { IS_FRAMED } from "./dom.js";

/** @import { Chooser } from "./choosing.js" */

const OURS = /^#(tree|node|leaf)=/;

/** Follow the address and the page's links, and keep the address true. @param {Chooser} chooser */
export async function watchAddress(chooser) {
  const { viewer } = chooser;
  let timer = 0;
  let known = location.href;
  const replace = () => {
    if (location.href !== known) return; // it has just changed, and is about to be followed
    history.replaceState(null, "", chooser.address());
    known = location.href;
  };
  const write = () => {
    clearTimeout(timer); // browsers limit how often the address may change
    if (!IS_FRAMED) timer = setTimeout(replace, 100);
  };
  window.addEventListener("hashchange", async ({ newURL }) => {
    clearTimeout(timer);
    known = newURL;
    const { hash } = new URL(newURL);
    if (hash && !OURS.test(hash)) return;
    await chooser.follow(hash);
    write(); // it may have named something that is not here
  });
  document.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || !OURS.test(link.getAttribute("href") ?? "")) return;
    event.preventDefault();
    if (!IS_FRAMED) history.pushState(null, "", link.hash);
    known = location.href;
    viewer.camera.stage.closest(".viewer")?.scrollIntoView({ block: "nearest" });
    viewer.camera.stage.focus({ preventScroll: true });
    chooser.follow(link.hash);
  });
  if (OURS.test(location.hash)) await chooser.follow(location.hash);
  viewer.addEventListener("change", write);
}
