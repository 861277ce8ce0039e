// The bars between the panes, which are dragged, or moved with the arrow keys.
import { byId } from "./dom.js";

const PIXELS_FOR_A_KEY = 40;
const LEAST_PIXELS_OF_A_PANE = 140;

/**
 * @param {HTMLElement} bar Between the two panes of its parent, which stand side by side or stacked.
 * @param {() => void} onResize
 */
function makeMovable(bar, onResize) {
  const parent = /** @type {HTMLElement} */ (bar.parentElement);
  /** @param {{x: number, y: number}} point */
  const moveBarTo = ({ x, y }) => {
    const box = parent.getBoundingClientRect();
    const isSideBySide = getComputedStyle(parent).flexDirection === "row";
    const [wanted, whole] = isSideBySide ? [x - box.x, box.width] : [y - box.y, box.height];
    const least = Math.min(LEAST_PIXELS_OF_A_PANE, whole / 2);
    const percent = Math.round((100 * Math.min(Math.max(wanted, least), whole - least)) / whole);
    parent.style.setProperty("--share", `${percent}%`);
    bar.ariaValueNow = String(percent);
    onResize();
  };

  bar.addEventListener("pointerdown", (event) => bar.setPointerCapture(event.pointerId));
  bar.addEventListener("pointermove", (event) => {
    if (bar.hasPointerCapture(event.pointerId)) moveBarTo(event);
  });
  // After a drag the arrow keys should step through the run again.
  bar.addEventListener("pointerup", () => bar.blur());
  bar.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const shift = ["ArrowRight", "ArrowDown"].includes(event.key) ? PIXELS_FOR_A_KEY : -PIXELS_FOR_A_KEY;
    const { x, y } = bar.getBoundingClientRect();
    moveBarTo({ x: x + shift, y: y + shift });
  });
}

/** @param {() => void} onResize */
export function makePanesResizable(onResize) {
  makeMovable(byId("main-bar"), onResize);
  makeMovable(byId("side-bar"), onResize);
}
