// Dragging, pinching and the wheel.

/** @import { Camera } from "./camera.js" */

const SLACK = 5; // pixels that a pointer may slip and still click

/**
 * @param {HTMLElement} stage @param {Camera} camera
 * @param {boolean} sharesPage whether a plain turn of the wheel belongs to the page around
 */
export function watchGestures(stage, camera, sharesPage) {
  /** @type {Map<number, PointerEvent>} */
  const pointers = new Map();
  let dragging = false;
  /** @param {number} factor @param {number} x @param {number} y */
  const zoomAt = (factor, x, y) => {
    const { left, top } = stage.getBoundingClientRect();
    camera.zoom(factor, x - left, y - top);
  };

  stage.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    if (event.isPrimary) pointers.clear();
    pointers.set(event.pointerId, event);
    dragging = pointers.size > 1;
  });
  stage.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last || !event.buttons || (!dragging && distance(last, event) < SLACK)) return;
    dragging = true;
    stage.setPointerCapture(event.pointerId); // which also keeps the click from any card
    pointers.set(event.pointerId, event);
    camera.pan((event.x - last.x) / pointers.size, (event.y - last.y) / pointers.size);
    const other = [...pointers.values()].find((each) => each !== event);
    if (other) {
      const factor = distance(event, other) / distance(last, other);
      zoomAt(factor, (event.x + other.x) / 2, (event.y + other.y) / 2);
    }
  });
  for (const ending of /** @type {const} */ (["pointerup", "pointercancel"])) {
    window.addEventListener(ending, (event) => pointers.delete(event.pointerId));
  }
  stage.addEventListener(
    "wheel",
    (event) => {
      const pinched = event.ctrlKey || event.metaKey;
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (sharesPage && !pinched && !sideways) return;
      event.preventDefault();
      const turn = Math.min(Math.max(event.deltaY * (pinched ? 5 : 1), -120), 120);
      if (sideways) camera.pan(-event.deltaX, 0);
      else zoomAt(Math.exp(-turn / 500), event.x, event.y);
    },
    { passive: false },
  );
}

/** @param {PointerEvent} one @param {PointerEvent} other */
function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y) || 1;
}
