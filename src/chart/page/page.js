// @ts-check
// Steps through a run. Only the rows in sight are in the document, so a long run stays quick.

/** @typedef {{file: number, first: number, last: number}} Place */
/** @typedef {{step: number, time: number, changes: [number, number, string][], places: Place[]}} Frame */
/** @typedef {{step: number, position: number, time: number, kind: string, from: number | null, to: number[], caption: string, details: string[]}} Row */
/**
 * @typedef {object} Run
 * @property {string} title
 * @property {string[]} instances
 * @property {number[]} columns
 * @property {[string, string][][]} first
 * @property {Frame[]} frames
 * @property {Row[]} rows
 * @property {number | null} loop
 * @property {{text: string, place: Place | null}[]} ending
 * @property {{name: string, text: string}[]} files
 */

const ROW_HEIGHT = 24;
const DIGIT_WIDTH = 8;

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {string} text */
function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  return node;
}

/** @type {Run} */
const run = JSON.parse(byId("run").textContent ?? "");
const values = run.first.map((names) => names.map(([, value]) => value));
/** For each frame passed so far, the values that it replaced. @type {string[][]} */
const undo = [];
const stops = [0, ...run.rows.filter((row) => row.kind !== "loop" && row.position > 0).map((row) => row.position)];
if (stops.at(-1) !== run.frames.length) stops.push(run.frames.length);
const pitch = Math.max(40, ...run.columns.map((instance) => run.instances[instance].length * 4 + 8));
const lastStep = run.frames.at(-1)?.step ?? 0;
const numberWidth = Math.max(48, (String(lastStep).length + 1) * DIGIT_WIDTH);
let stop = 0;
let shownFile = -1;

/** @param {number} column */
function lifeline(column) {
  return pitch * (column + 1);
}

/** @param {Row} row */
function picture(row) {
  const middle = ROW_HEIGHT / 2;
  const svg = shape("svg", { width: lifeline(run.columns.length), height: ROW_HEIGHT });
  const dashes = row.kind === "ticks" ? "2 3" : "none";
  run.columns.forEach((_, column) => {
    svg.append(shape("path", { class: "life", d: `M${lifeline(column)} 0v${ROW_HEIGHT}`, "stroke-dasharray": dashes }));
  });
  for (const end of row.to.map(lifeline)) {
    const start = row.from === null ? end : lifeline(row.from);
    const back = end > start ? -7 : 7;
    svg.append(shape("circle", { cx: start, cy: middle, r: start === end ? 3.5 : 2 }));
    if (start !== end) svg.append(shape("path", { d: `M${start} ${middle}H${end}l${back} -3v6L${end} ${middle}` }));
  }
  return svg;
}

function drawRows() {
  const chart = byId("chart");
  const first = Math.max(0, Math.floor(chart.scrollTop / ROW_HEIGHT) - 5);
  const inSight = run.rows.slice(first, first + Math.ceil(chart.clientHeight / ROW_HEIGHT) + 10);
  const lines = inSight.map((row, offset) => {
    const isMarker = row.kind === "loop";
    const line = element("div", `row ${row.kind}`, "");
    line.classList.toggle("now", !isMarker && row.position === undo.length);
    line.classList.toggle("in-loop", run.loop !== null && row.position > run.loop);
    line.style.top = `${(first + offset) * ROW_HEIGHT}px`;
    line.append(...[row.step, row.time].map((number) => element("span", "number", isMarker ? "" : String(number))));
    line.append(picture(row), element("span", "caption", row.caption), element("span", "", row.details.join("   ")));
    line.addEventListener("click", () => goTo(stops.findIndex((position) => position >= row.position)));
    return line;
  });
  byId("rows").replaceChildren(...lines);
}

function drawState() {
  const changed = new Set(run.frames[undo.length - 1]?.changes.map(([instance, slot]) => `${instance} ${slot}`));
  const lines = run.instances.map((name, instance) => {
    const list = element("div", "", "");
    values[instance].forEach((value, slot) => {
      const className = changed.has(`${instance} ${slot}`) ? "changed" : "";
      if (value !== "") list.append(element("span", className, `${run.first[instance][slot][0]} = ${value}`));
    });
    const line = element("div", "instance", "");
    line.append(element("b", "", name), list);
    return line;
  });
  byId("state").replaceChildren(...lines);
  byId("state").querySelector(".changed")?.scrollIntoView({ block: "nearest" });
}

/** Shows a file of the user's own if there is one among the places. @param {Place[]} places */
function drawSource(places) {
  const isOwn = (/** @type {Place} */ place) => !run.files[place.file].name.startsWith("<stdlib>");
  const file = (places.find(isOwn) ?? places[0])?.file ?? Math.max(shownFile, 0);
  const lines = byId("lines");
  if (file !== shownFile) {
    shownFile = file;
    byId("file").textContent = run.files[file].name;
    lines.replaceChildren();
    run.files[file].text.split(/\r?\n/).forEach((text, index) => {
      lines.appendChild(element("div", "", text)).dataset.line = String(index + 1);
    });
  }
  lines.querySelectorAll(".now").forEach((line) => line.classList.remove("now"));
  const here = places.filter((place) => place.file === file);
  for (const place of here) {
    for (let line = place.first; line <= place.last; line++) lines.children[line - 1]?.classList.add("now");
  }
  if (here.length > 0) lines.children[here[0].first - 1]?.scrollIntoView({ block: "center", inline: "start" });
}

/** @param {number} wanted A position in `stops`. */
function goTo(wanted) {
  stop = Math.min(Math.max(wanted, 0), stops.length - 1);
  while (undo.length < stops[stop]) {
    const { changes } = run.frames[undo.length];
    undo.push(changes.map(([instance, slot]) => values[instance][slot]));
    for (const [instance, slot, value] of changes) values[instance][slot] = value;
  }
  while (undo.length > stops[stop]) {
    const before = undo.pop() ?? [];
    run.frames[undo.length].changes.forEach(([instance, slot], index) => (values[instance][slot] = before[index]));
  }
  const frame = run.frames[undo.length - 1];
  byId("position").textContent = `step ${frame?.step ?? 0} of ${lastStep}, time ${frame?.time ?? 0}`;
  const chart = byId("chart");
  const top = Math.max(0, run.rows.findLastIndex((row) => row.position <= undo.length)) * ROW_HEIGHT;
  chart.scrollTop = Math.min(top, Math.max(chart.scrollTop, top + 4 * ROW_HEIGHT - chart.clientHeight));
  drawRows();
  drawState();
  drawSource(frame?.places ?? []);
}

document.title = byId("title").textContent = run.title;
run.columns.forEach((instance, column) => {
  const name = byId("names").appendChild(element("span", "", run.instances[instance]));
  Object.assign(name.style, { left: `${2 * numberWidth + lifeline(column)}px`, top: `${4 + (column % 2) * 18}px` });
});
["step", "time"].forEach((text, index) => {
  const heading = byId("names").appendChild(element("span", "", text));
  Object.assign(heading.style, { left: `${numberWidth * (index + 1) - 22}px`, top: "22px" });
});
byId("names").style.width = `${2 * numberWidth + lifeline(run.columns.length)}px`;
byId("rows").style.setProperty("--number-width", `${numberWidth}px`);
byId("rows").style.height = `${run.rows.length * ROW_HEIGHT}px`;
for (const { text, place } of run.ending) {
  const remark = byId("ending").appendChild(element("p", place ? "linked" : "", text));
  if (place) remark.addEventListener("click", () => drawSource([place]));
}

/** @type {Record<string, number>} */
const KEYS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity };
document.addEventListener("keydown", (event) => {
  if (!(event.key in KEYS) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  goTo(stop + KEYS[event.key]);
});
for (const [id, move] of Object.entries({ start: -Infinity, back: -1, forward: 1, end: Infinity })) {
  byId(id).addEventListener("click", () => goTo(stop + move));
}
byId("chart").addEventListener("scroll", drawRows);
window.addEventListener("resize", drawRows);
goTo(0);
