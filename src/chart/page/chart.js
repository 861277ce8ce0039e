// Draws the rows. All are in the document, so that they can be selected, searched and printed; the browser lays out only
// the pages of rows that come into sight.
import { button, byId, element } from "./dom.js";
import { makeRows } from "./rows.js";
import { failurePosition, lastPosition, run, stepAt } from "./run.js";
import { goTo, jumpTo, shownInstances, view } from "./view.js";

/** @typedef {import("./rows.js").Row} Row */

const ROWS_ON_A_PAGE = 100;

/** More names take turns on two lines, so that each has the room of two columns. */
const MOST_NAMES_ON_ONE_LINE = 4;

/** A longer name is broken, and does not widen the chart. */
const LONGEST_UNBROKEN_NAME = 24;

/** A run with more rows than this has only so many around the current one in the document. */
const MOST_ROWS_DRAWN = 20000;

/** @type {Row[]} */
let rows = [];
/** The elements of the rows from `firstDrawn` on. @type {HTMLElement[]} */
let drawn = [];
let firstDrawn = 0;
/** By instance: where its lifeline stands, in percent of the lane. @type {Map<number, number>} */
let lifelines = new Map();

/** @param {number} instance */
function lifelineOf(instance) {
  return lifelines.get(instance) ?? 0;
}

/** @param {string} className @param {number} left @param {number} width */
function figure(className, left, width = 0) {
  const node = element("i", className);
  node.style.cssText = `left:${left}%${width ? `;width:${width}%` : ""}`;
  return node;
}

/** @param {Row} row */
function drawArrows(row) {
  const arrows = row.to.map(lifelineOf).map((end) => {
    const start = row.from === null ? end : lifelineOf(row.from);
    if (start === end) return figure("dot", end);
    return figure(end > start ? "arrow right" : "arrow left", Math.min(start, end), Math.abs(end - start));
  });
  return element("div", "track", ...arrows);
}

/** It stands over the middle of its arrow, as far as the lane has room. @param {Row} row */
function drawCaption(row) {
  const ends = [...row.to, ...(row.from === null ? [] : [row.from])].map(lifelineOf);
  const middle = ends.length > 0 ? (Math.min(...ends) + Math.max(...ends)) / 2 : 50;
  const caption = element("span", "caption", row.caption);
  if (row.note) caption.append(" ", element("small", "", row.note));
  const holder = element("div", "over", caption);
  holder.style.setProperty("--indent", `max(0px, ${middle}% - ${(row.caption + row.note).length / 2}ch)`);
  return holder;
}

/** @param {Row} row */
function drawRow(row) {
  const frame = run.frames[row.position - 1];
  const lane = element("div", "lane");
  if (row.caption) lane.append(drawCaption(row));
  if (row.to.length > 0) lane.append(drawArrows(row));

  const details = element("div", "details");
  if (row.position === failurePosition) details.append(element("strong", "", frame?.error ? `error: ${frame.error}` : "fails here"));
  for (const { who, effects } of row.details) details.append(element("div", "", element("b", "", who), effects && `: ${effects}`));

  const numbers = [frame?.step ?? 0, frame?.time ?? 0].map((number) => element("span", "number", String(number)));
  const node = element("div", `row ${row.kind}`, ...numbers, lane, details);
  node.classList.toggle("in-loop", run.loop !== null && row.position > run.loop);
  node.classList.toggle("failure", row.position === failurePosition);
  node.dataset.position = String(row.position);
  return node;
}

/** @param {number} loop */
function drawLoopEnd(loop) {
  const step = stepAt(loop) + 1;
  const back = button("link", `step ${step}`, "Go to the loop's start", () => jumpTo(rows[rowAt(loop) + 1].position));
  return element("div", "band loop-end", "↺ The loop ends here, and goes back to ", back, " for ever.");
}

/** @param {string} text @param {number} index */
function drawGap(text, index) {
  return element("div", "band gap", button("link", text, text, () => goTo(rows[index].position)));
}

/** @param {number} index */
function drawRowsAround(index) {
  firstDrawn = Math.max(0, Math.min(index - MOST_ROWS_DRAWN / 2, rows.length - MOST_ROWS_DRAWN));
  const end = Math.min(rows.length, firstDrawn + MOST_ROWS_DRAWN);
  drawn = rows.slice(firstDrawn, end).map(drawRow);

  const parts = firstDrawn > 0 ? [drawGap("Show earlier steps", firstDrawn - 1)] : [];
  drawn.forEach((node, offset) => {
    if (offset % ROWS_ON_A_PAGE === 0) parts.push(element("div", "page"));
    const page = parts[parts.length - 1];
    page.append(node);
    if (rows[firstDrawn + offset].position === run.loop) page.append(element("div", "band loop-start", "The loop starts here."));
  });
  if (end < rows.length) parts.push(drawGap("Show later steps", end));
  else if (run.loop !== null) parts.push(drawLoopEnd(run.loop));
  byId("rows").replaceChildren(...parts);
}

/** The number of the last row that is not after the position. @param {number} position */
function rowAt(position) {
  return rows.findLastIndex((row) => row.position <= position);
}

/** The position so many rows from the current one. @param {number} offset */
export function positionAfterRows(offset) {
  const index = rowAt(view.position);
  const isBetweenRows = rows[index].position < view.position;
  const wanted = index + offset + (isBetweenRows && offset < 0 ? 1 : 0);
  return rows[Math.min(Math.max(wanted, 0), rows.length - 1)].position;
}

/** @param {number[]} columns */
function drawNames(columns) {
  const lineCount = columns.length > MOST_NAMES_ON_ONE_LINE ? 2 : 1;
  const longest = Math.max(0, ...columns.map((instance) => run.instances[instance].length));
  byId("chart").style.setProperty("--name-lines", String(lineCount));
  byId("chart").style.setProperty("--room-for-a-name", `${(Math.min(longest, LONGEST_UNBROKEN_NAME) + 2) / lineCount}ch`);

  const names = columns.map((instance, column) => {
    const name = element("span", "name", element("b", "", run.instances[instance]));
    name.style.left = `${lifelineOf(instance)}%`;
    name.style.setProperty("--line-of-name", String(column % lineCount));
    return name;
  });
  byId("names").replaceChildren(...names);
}

export function layOutChart() {
  const columns = shownInstances();
  lifelines = new Map(columns.map((instance, column) => [instance, ((column + 0.5) * 100) / columns.length]));
  byId("chart").style.setProperty("--columns", String(Math.max(columns.length, 1)));
  byId("chart").style.setProperty("--digits", String(Math.max(String(stepAt(lastPosition)).length, 4)));

  drawNames(columns);
  byId("lifelines").replaceChildren(...columns.map((instance) => figure("", lifelineOf(instance))));

  rows = makeRows();
  drawRowsAround(rowAt(view.position));
}

/** The sending of a folded message has no row of its own, but shows where that message arrives. */
function currentRow() {
  const index = rowAt(view.position);
  if (rows[index].position === view.position) return index;
  const arrival = rows.findIndex((row) => row.origin === view.position);
  return arrival < 0 ? index : arrival;
}

export function markCurrentRow() {
  const index = currentRow();
  if (!drawn[index - firstDrawn]) drawRowsAround(index);
  const isAtTheEnd = view.position === lastPosition;

  for (const node of byId("rows").querySelectorAll(".now")) node.classList.remove("now");
  drawn[index - firstDrawn].classList.add("now");
  byId("rows").querySelector(".loop-end")?.classList.toggle("now", isAtTheEnd);

  if (isAtTheEnd) byId("ending").scrollIntoView({ block: "nearest" });
  if (view.position === 0) byId("chart").scrollTop = 0;
  else drawn[index - firstDrawn].scrollIntoView({ block: "nearest" });
}

byId("rows").addEventListener("click", (event) => {
  const row = /** @type {HTMLElement | null} */ (/** @type {Element} */ (event.target).closest(".row"));
  if (row && getSelection()?.isCollapsed) goTo(Number(row.dataset.position));
});
