// Turns the run's frames into the rows of the chart, with the instances that the reader has hidden or folded left out.
import { PARKED, failurePosition, run } from "./run.js";
import { view } from "./view.js";

/**
 * @typedef {object} Row
 * @property {number} position
 * @property {number} [origin] The position at which its message was first sent.
 * @property {"start" | "ticks" | "step"} kind
 * @property {number | null} from The instance at which its arrow starts.
 * @property {number[]} to Those at which the arrow ends, or that get a dot if there is none.
 * @property {string} caption
 * @property {string} note
 * @property {Detail[]} details
 */
/** @typedef {{who: string, effects: string}} Detail */

/** @param {number} instance */
function isShown(instance) {
  return view.roles[instance] === "shown";
}

/** @param {number} instance @param {number} slot @param {string} value */
function effectText(instance, slot, value) {
  const [name] = run.first[instance][slot];
  if (name === PARKED) return value ? "parks" : "";
  return name === "state" ? `→ ${value}` : `${name} = ${value}`;
}

/** @param {import("./run.js").Frame} frame @returns {Detail[]} */
function detailsOf(frame) {
  return frame.actors.flatMap(({ instance, label }) => {
    const own = frame.changes.filter((change) => change[0] === instance);
    const effects = own.map((change) => effectText(...change)).filter(Boolean).join(", ");
    const who = run.instances[instance] + (label ? `.${label}` : "");
    return isShown(instance) && (label || effects) ? [{ who, effects }] : [];
  });
}

/** @returns {Row} */
function firstRow() {
  const details = run.choices.filter(([instance]) => isShown(instance)).map(([instance, slot]) => ({
    who: run.instances[instance],
    effects: effectText(instance, slot, run.first[instance][slot][1]),
  }));
  return { position: 0, kind: "start", from: null, to: [], caption: "first state", note: "", details };
}

/** By position: that at which its message was first sent, before any folded instance passed it on. */
function findOrigins() {
  const origins = [0];
  run.frames.forEach(({ actors, cause }, index) => {
    const isPassedOn = cause !== null && view.roles[actors[0].instance] === "folded";
    origins.push(isPassedOn ? origins[cause] : index + 1);
  });
  return origins;
}

/** @param {import("./run.js").Frame} frame */
function shownReceivers(frame) {
  return frame.actors.slice(1).map((actor) => actor.instance).filter(isShown);
}

/** @param {number} position @param {number} origin @returns {Row} */
function stepRow(position, origin) {
  const frame = run.frames[position - 1];
  const starter = frame.actors[0].instance;
  const caption = frame.message ?? "";
  const to = shownReceivers(frame);
  /** @type {Row} */
  const row = { position, kind: "step", from: null, to, caption, note: "", details: detailsOf(frame) };

  if (to.length === 0) {
    const receivers = frame.actors.slice(1).map((actor) => run.instances[actor.instance]);
    return { ...row, to: [starter].filter(isShown), note: caption && `to ${receivers.join(", ")}` };
  }
  const sending = run.frames[origin - 1];
  const sender = sending.actors[0].instance;
  const notes = [];
  if (!isShown(sender)) notes.push(`from ${run.instances[sender]}`);
  if (origin !== position) notes.push(`sent in step ${sending.step} via ${run.instances[starter]}`);
  return { ...row, origin, from: isShown(sender) ? sender : null, note: notes.join(", ") };
}

/** @param {Row[]} rows @param {number} position */
function addTicks(rows, position) {
  const previous = rows[rows.length - 1];
  const endsHere = previous.position === run.loop || previous.position === failurePosition;
  if (previous.kind === "ticks" && !endsHere) rows.pop();

  const ticks = run.frames[position - 1].time - (run.frames[rows[rows.length - 1].position - 1]?.time ?? 0);
  const caption = `${ticks.toLocaleString("en")} ${ticks === 1 ? "tick" : "ticks"}`;
  rows.push({ position, kind: "ticks", from: null, to: [], caption, note: "", details: [] });
}

/** A message through a folded instance has one row, where it arrives. The run's landmarks always have theirs. */
export function makeRows() {
  const origins = findOrigins();
  const arriving = new Set(origins.filter((_, position) => position > 0 && shownReceivers(run.frames[position - 1]).length > 0));
  /** By position: the details of the sendings that have no row, until they arrive. @type {Map<number, Detail[]>} */
  const withheld = new Map();

  const rows = [firstRow()];
  for (let position = 1; position <= run.frames.length; position++) {
    const frame = run.frames[position - 1];
    if (frame.actors.length === 0) {
      addTicks(rows, position);
      continue;
    }
    const row = stepRow(position, origins[position]);
    const isLandmark = [failurePosition, run.loop, run.frames.length].includes(position);
    if (shownReceivers(frame).length > 0) {
      row.details.unshift(...(withheld.get(origins[position]) ?? []));
      withheld.delete(origins[position]);
    } else if (arriving.has(position) && !isLandmark) {
      withheld.set(position, row.details.map(({ who, effects }) => ({ who: `in step ${frame.step}, ${who}`, effects })));
      continue;
    }
    if (row.to.length > 0 || isLandmark) rows.push(row);
  }
  return rows;
}
