// What the run shows, in words: its first sentence heads the page, and all of it ends the chart.
import { byId, element } from "./dom.js";
import { lastPosition, nameOfPlace, positionOf, run, stepAt } from "./run.js";
import { jumpTo } from "./view.js";

/** @typedef {import("./run.js").Run["ending"][number]} Remark */

/** What stands between backticks is code. @param {string} text */
function withCode(text) {
  return text.split(/`([^`]*)`/).map((part, index) => (index % 2 === 0 ? part : element("code", "", part)));
}

/** @param {string} text @param {Remark} remark */
function drawLink(text, { place, step }) {
  const position = step === null ? lastPosition : positionOf(step);
  const link = element("a", "", text);
  link.setAttribute("href", `#step=${stepAt(position)}`);
  link.addEventListener("click", (event) => {
    event.preventDefault();
    jumpTo(position, place);
  });
  return link;
}

/** Only a few words are a link, since a link cannot be selected by dragging. @param {Remark} remark */
function drawRemark(remark) {
  const { text, place, step } = remark;
  const mention = step === null ? null : new RegExp(`(fails at )?step ${step}\\b`).exec(text);
  if (mention) {
    const after = text.slice(mention.index + mention[0].length);
    return element("p", "", ...withCode(text.slice(0, mention.index)), drawLink(mention[0], remark), ...withCode(after));
  }
  const target = step !== null && remark === run.ending[0] ? `Go to step ${step}` : place && nameOfPlace(place);
  return element("p", "", ...withCode(text), ...(target ? [" ", drawLink(target, remark)] : []));
}

export function drawExplanation() {
  byId("headline").append(...run.ending.slice(0, 1).map(drawRemark));
  // Who waits for whom matters more than the way there, so it also stands above a chart that has steps.
  if (run.isDeadlock && lastPosition > 0) byId("opening").append(...run.ending.slice(1).map(drawRemark));
  byId("ending").append(...run.ending.map(drawRemark));
}
