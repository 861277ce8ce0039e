// The state. The pinned variables and what has just changed stay in sight; the observer and the instances scroll below.
import { positionAfterRows } from "./chart.js";
import { button, byId, element, refill } from "./dom.js";
import { PARKED, changedSince, failurePosition, keyOf, observerAt, run, values } from "./run.js";
import { goTo, jumpTo, shownInstances, view } from "./view.js";

/** @param {string} key */
function variableOf(key) {
  const [instance, slot] = key.split(".").map(Number);
  const [name] = run.first[instance][slot];
  return { instance, name, fullName: `${run.instances[instance]}${name === PARKED ? " " : "."}${name}`, value: values[instance][slot] };
}

/** @param {string} name @param {string} value @param {string | undefined} old @param {Node[]} controls */
function drawValue(name, value, old, ...controls) {
  const isParking = name.endsWith(PARKED);
  const [words, rest] = isParking && !value ? [name.replace(PARKED, "not parked"), ""] : [name, isParking ? ` ${value}` : ` = ${value}`];
  const text = element("span", "assignment", element("span", "variable", words), rest);
  text.classList.toggle("changed", old !== undefined);
  const history = old ? [" ", element("small", "", `was ${old}`)] : [];
  return element("div", "value", element("div", "", text, ...history), ...controls);
}

/** @param {string} key */
function pinButton(key) {
  const isPinned = view.pins.has(key);
  const toggle = () => {
    if (!view.pins.delete(key)) view.pins.add(key);
    goTo(view.position, view.remarkPlace);
  };
  const node = button("pin", isPinned ? "★" : "☆", `Pin ${variableOf(key).fullName}`, toggle);
  node.ariaPressed = String(isPinned);
  return node;
}

/** @param {string} key @param {string | undefined} old */
function drawPinned(key, old) {
  const { fullName, value } = variableOf(key);
  /** @param {import("./run.js").Frame} frame */
  const changesIt = (frame) => frame.changes.some(([instance, slot]) => keyOf(instance, slot) === key);
  const earlier = run.frames.findLastIndex((frame, index) => index + 1 < view.position && changesIt(frame));
  const later = run.frames.findIndex((frame, index) => index + 1 > view.position && changesIt(frame));

  const back = button("", "‹", `Previous change of ${fullName}`, () => jumpTo(earlier + 1));
  const on = button("", "›", `Next change of ${fullName}`, () => jumpTo(later + 1));
  back.toggleAttribute("disabled", earlier < 0);
  on.toggleAttribute("disabled", later < 0);
  return drawValue(fullName, value, old, back, on, pinButton(key));
}

/** @param {string} className @param {string} title @param {Node[]} lines */
function group(className, title, lines) {
  return lines.length > 0 ? [element("div", `group ${className}`, element("h3", "", title), ...lines)] : [];
}

/** @param {number} earlier */
function drawObserver(earlier) {
  if (!run.observer) return [];
  const before = new Map(observerAt(earlier));
  const lines = observerAt(view.position).map(([name, value]) => {
    return drawValue(name, value, before.get(name) === value ? undefined : before.get(name));
  });
  const isBroken = failurePosition !== null && view.position >= failurePosition;
  return group("observer", `observer ${run.observer.name}${isBroken ? ", just before it fails" : ""}`, lines);
}

/** @param {number} instance @param {Map<string, string>} old */
function drawInstance(instance, old) {
  const lines = run.first[instance].flatMap(([name], slot) => {
    const key = keyOf(instance, slot);
    return values[instance][slot] ? [drawValue(name, values[instance][slot], old.get(key), pinButton(key))] : [];
  });
  return group("instance", run.instances[instance], lines);
}

export function drawState() {
  // A row may stand for several frames, and rows may be left out before it.
  const earlier = positionAfterRows(-1);
  const old = changedSince(earlier);

  const changed = [...old.keys()].filter((key) => view.roles[variableOf(key).instance] === "shown");
  const changes = changed.map((key) => drawValue(variableOf(key).fullName, variableOf(key).value, old.get(key), pinButton(key)));
  const nothing = element("div", "value quiet", view.position === 0 ? "This is the first state." : "No variable of a shown instance.");

  // The pins come first, so that their buttons stay under the pointer from one change to the next.
  refill(byId("news"), [
    ...group("pinned", "pinned", [...view.pins].map((key) => drawPinned(key, old.get(key)))),
    ...group("changes", "changed", changes.length > 0 ? changes : [nothing]),
  ]);
  refill(byId("values"), [...drawObserver(earlier), ...shownInstances().flatMap((instance) => drawInstance(instance, old))]);
}
