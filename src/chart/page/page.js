// Joins the panes to the view, and to the keys and buttons that move through the run.
import { layOutChart, markCurrentRow, positionAfterRows } from "./chart.js";
import { byId } from "./dom.js";
import { drawExplanation } from "./explanation.js";
import { drawInstanceList } from "./instances.js";
import { makePanesResizable } from "./panes.js";
import { lastPosition, moveTo, run, stepAt } from "./run.js";
import { drawSource } from "./source.js";
import { drawState } from "./state.js";
import { goTo, layOutAgain, readAddress, view, viewChanges } from "./view.js";

/** In rows. @type {Record<string, number>} */
const MOVES = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity };
const BUTTON_MOVES = { start: -Infinity, back: -1, forward: 1, end: Infinity };

function drawPosition() {
  const time = run.frames[view.position - 1]?.time ?? 0;
  byId("position").textContent = `step ${stepAt(view.position)} of ${stepAt(lastPosition)}, time ${time}`;
  /** @type {HTMLInputElement} */ (byId("slider")).value = String(view.position);
}

viewChanges.addEventListener("layout", () => {
  layOutChart();
  drawInstanceList();
});
viewChanges.addEventListener("position", () => {
  moveTo(view.position);
  drawPosition();
  drawState();
  drawSource();
  markCurrentRow();
});

document.addEventListener("keydown", (event) => {
  const hasModifier = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  const isSideways = ["ArrowLeft", "ArrowRight"].includes(event.key);
  const scrollsTheSource = !isSideways && byId("source").contains(document.activeElement);
  if (!(event.key in MOVES) || hasModifier || scrollsTheSource || event.defaultPrevented) return;
  event.preventDefault();
  goTo(positionAfterRows(MOVES[event.key]));
});
for (const [id, rowCount] of Object.entries(BUTTON_MOVES)) {
  byId(id).addEventListener("click", () => goTo(positionAfterRows(rowCount)));
  byId(id).toggleAttribute("disabled", lastPosition === 0);
}
byId("slider").setAttribute("max", String(lastPosition));
byId("slider").addEventListener("input", (event) => goTo(Number(/** @type {HTMLInputElement} */ (event.target).value)));

function openAddress() {
  readAddress();
  layOutAgain();
}
window.addEventListener("hashchange", openAddress);

document.title = byId("title").textContent = run.title;
document.body.classList.toggle("is-failure", run.isFailure);
drawExplanation();
makePanesResizable(markCurrentRow);
openAddress();
