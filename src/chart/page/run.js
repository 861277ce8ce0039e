// The run, and the values of its variables at one position. Position 0 is the first state, and frame n leads to n + 1.
import { byId } from "./dom.js";

/** @typedef {[file: number, firstLine: number, lastLine: number]} Place */
/** @typedef {{instance: number, label: string | null, place: Place}} Actor */
/** @typedef {"shown" | "folded" | "hidden"} Role */
/**
 * @typedef {object} Frame
 * @property {number} step
 * @property {number} time
 * @property {Actor[]} actors The starter, then the receivers. Ticks have none.
 * @property {string | null} message
 * @property {number | null} cause The position at which the starter took the message that it passes on.
 * @property {[instance: number, slot: number, value: string][]} changes
 * @property {string} [error]
 */
/**
 * @typedef {object} Run
 * @property {string} title
 * @property {boolean} isFailure
 * @property {boolean} isDeadlock
 * @property {string[]} instances
 * @property {Role[]} roles
 * @property {[name: string, value: string][][]} first By instance and slot.
 * @property {[instance: number, slot: number][]} choices The values that another first state could have otherwise.
 * @property {Frame[]} frames
 * @property {{actors: Actor[], message: string | null, text: string} | null} error
 * @property {{name: string, history: [position: number, listing: [string, string][]][]} | null} observer
 * @property {number | null} loop The position to which the last one goes back.
 * @property {{text: string, place: Place | null, step: number | null}[]} ending
 * @property {{name: string, text: string}[]} files
 */

export const PARKED = "parked at";

/** @type {Run} */
export const run = JSON.parse(byId("run").textContent ?? "");

// The step that meets an error changes nothing, but the reader can go to it like any other.
if (run.error) {
  const { step, time } = run.frames.at(-1) ?? { step: 0, time: 0 };
  const { actors, message, text } = run.error;
  run.frames.push({ step: step + 1, time, actors, message, cause: null, changes: [], error: text });
  run.ending[0].step = step + 1;
}

export const lastPosition = run.frames.length;

/** @param {number} position */
export function stepAt(position) {
  return run.frames[position - 1]?.step ?? 0;
}

/** @param {number} step */
export function positionOf(step) {
  if (step <= 0) return 0;
  const index = run.frames.findIndex((frame) => frame.step >= step);
  return index < 0 ? lastPosition : index + 1;
}

const pointedStep = run.ending[0]?.step ?? null;

/** Where the claim is broken; `null` if that takes the whole loop, or if the run breaks none. */
export const failurePosition =
  run.isFailure && pointedStep !== null && (run.loop === null || pointedStep < stepAt(lastPosition)) ? positionOf(pointedStep) : null;

/** By instance and slot, at the position that `moveTo` was last given. */
export const values = run.first.map((listing) => listing.map(([, value]) => value));

/** For each frame passed so far, the values that it replaced. @type {string[][]} */
const replaced = [];

/** @param {number} position */
export function moveTo(position) {
  while (replaced.length < position) {
    const { changes } = run.frames[replaced.length];
    replaced.push(changes.map(([instance, slot]) => values[instance][slot]));
    for (const [instance, slot, value] of changes) values[instance][slot] = value;
  }
  while (replaced.length > position) {
    const before = replaced.pop() ?? [];
    run.frames[replaced.length].changes.forEach(([instance, slot], index) => (values[instance][slot] = before[index]));
  }
}

/** As in `station.rdz:50`. @param {Place} place */
export function nameOfPlace([file, line]) {
  return `${run.files[file].name.split(/[/\\]/).at(-1)}:${line}`;
}

/** A variable as one word. @param {number} instance @param {number} slot */
export function keyOf(instance, slot) {
  return `${instance}.${slot}`;
}

/** By key: the value at an earlier position of each variable that has been changed since. @param {number} earlier */
export function changedSince(earlier) {
  /** @type {Map<string, string>} */
  const old = new Map();
  for (let frame = earlier; frame < replaced.length; frame++) {
    run.frames[frame].changes.forEach(([instance, slot], index) => {
      if (!old.has(keyOf(instance, slot))) old.set(keyOf(instance, slot), replaced[frame][index]);
    });
  }
  return old;
}

/** @param {number} position @returns {[string, string][]} */
export function observerAt(position) {
  return run.observer?.history.findLast(([since]) => since <= position)?.[1] ?? [];
}
