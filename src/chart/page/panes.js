// The bars between the panes, which are dragged, or moved with the arrow keys.
import { byId } from "./dom.js";

const SHARE_FOR_A_KEY = 0.05;

/** @param {HTMLElement} bar Between the two panes of its parent, which stand side by side or stacked. */
function makeMovable(bar) {
  const parent = /** @type {HTMLElement} */ (bar.parentElement);
  /** @param {number} share That of the first pane. */
  const resize = (share) => {
    const percent = Math.round(100 * Math.min(Math.max(share, 0.1), 0.9));
    parent.style.setProperty("--share", `${percent}%`);
    bar.ariaValueNow = String(percent);
  };
  /** @param {{x: number, y: number}} point */
  const shareAt = ({ x, y }) => {
    const box = parent.getBoundingClientRect();
    return getComputedStyle(parent).flexDirection === "row" ? (x - box.x) / box.width : (y - box.y) / box.height;
  };

  bar.addEventListener("pointerdown", (event) => bar.setPointerCapture(event.pointerId));
  bar.addEventListener("pointermove", (event) => {
    if (bar.hasPointerCapture(event.pointerId)) resize(shareAt(event));
  });
  bar.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const direction = ["ArrowRight", "ArrowDown"].includes(event.key) ? 1 : -1;
    resize(shareAt(bar.getBoundingClientRect()) + direction * SHARE_FOR_A_KEY);
  });
}

export function makePanesResizable() {
  makeMovable(byId("main-bar"));
  makeMovable(byId("side-bar"));
}
