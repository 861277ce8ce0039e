// The source that has run in the current step: an excerpt for each actor, those that have changed first.
import { button, byId, element, refill } from "./dom.js";
import { failurePosition, nameOfPlace, run } from "./run.js";
import { view } from "./view.js";

/** @typedef {import("./run.js").Place} Place */

const MOST_LINES_OF_A_BODY = 14;
const fileLines = run.files.map((file) => file.text.split(/\r?\n/));

/** The last line of what is indented below a place, such as a transition's body. @param {Place} place */
function endOfBody([file, first, last]) {
  const indent = (/** @type {string} */ text) => text.search(/\S/);
  const below = fileLines[file].slice(last, last + MOST_LINES_OF_A_BODY);
  const length = below.findIndex((text) => indent(text) <= indent(fileLines[file][first - 1]));
  return last + (length < 0 ? below.length : length);
}

/** @param {Place} place @param {boolean} isWhole Whether all of its file is shown. */
function drawLines(place, isWhole) {
  const [file, first, last] = place;
  const [start, end] = isWhole ? [1, Infinity] : [first, endOfBody(place)];
  const lines = element("div", "lines");
  fileLines[file].slice(start - 1, end).forEach((text, offset) => {
    const number = start + offset;
    const line = lines.appendChild(element("div", first <= number && number <= last ? "ran" : "", text));
    line.dataset.line = String(number);
  });
  return lines;
}

/** @param {string} title @param {Place} place */
function drawExcerpt(title, place) {
  let lines = drawLines(place, false);
  let isWhole = false;
  const toggle = () => {
    isWhole = !isWhole;
    const other = drawLines(place, isWhole);
    lines.replaceWith(other);
    lines = other;
    lines.querySelector(".ran")?.scrollIntoView({ block: "center" });
  };

  const { name } = run.files[place[0]];
  const where = button("link", nameOfPlace(place), `Show or hide the rest of ${name}`, toggle);
  return element("div", "excerpt", element("h3", "", element("span", "", title), where), lines);
}

/** Those that are shown come first; of those, the ones that have changed; and of those, the ones outside the library. */
function actorsByWeight() {
  const frame = run.frames[view.position - 1];
  /** @param {import("./run.js").Actor} actor */
  const weight = (actor) => {
    const hasChanged = frame.changes.some(([instance]) => instance === actor.instance);
    const isInLibrary = run.files[actor.place[0]].name.startsWith("<stdlib>");
    return (view.roles[actor.instance] === "shown" ? 4 : 0) + (hasChanged ? 2 : 0) + (isInLibrary ? 0 : 1);
  };
  return frame?.actors.toSorted((one, other) => weight(other) - weight(one)) ?? [];
}

export function drawSource() {
  const excerpts = actorsByWeight().map(({ instance, label, place }) => {
    return drawExcerpt(run.instances[instance] + (label ? `.${label}` : ""), place);
  });
  const pointed = view.remarkPlace ?? (view.position === failurePosition ? run.ending[0].place : null);
  if (pointed) excerpts.unshift(drawExcerpt(view.remarkPlace ? "from the explanation" : "where it fails", pointed));

  const nothing = element("p", "quiet", view.position === 0 ? "No step has been taken yet." : "Only time passes.");
  refill(byId("excerpts"), excerpts.length > 0 ? excerpts : [nothing]);
  byId("excerpts").scrollTop = 0;
}
