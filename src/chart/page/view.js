// What the reader has chosen. It is kept in the address, so that a reload or a link shows the same.
import { keyOf, lastPosition, positionOf, run, stepAt } from "./run.js";

/** @type {import("./run.js").Role[]} */
export const ROLES = ["shown", "folded", "hidden"];
const DECLARED_ORDER = run.instances.map((_, instance) => instance);

export const view = {
  position: 0,
  /** By instance. */
  roles: [...run.roles],
  /** All instances, from left to right. */
  order: [...DECLARED_ORDER],
  /** The keys of variables. @type {Set<string>} */
  pins: new Set(),
  /** The remark through which the reader has come to this position, if any. */
  remarkPlace: /** @type {import("./run.js").Place | null} */ (null),
};

/** Its events are "layout", when the columns have changed, and "position". */
export const viewChanges = new EventTarget();

/** @param {number} position @param {import("./run.js").Place | null} remarkPlace */
export function goTo(position, remarkPlace = null) {
  view.position = Math.min(Math.max(position, 0), lastPosition);
  view.remarkPlace = remarkPlace;
  viewChanges.dispatchEvent(new Event("position"));
  writeAddress();
}

/** As `goTo`, but the browser's Back undoes it. @param {number} position @param {import("./run.js").Place | null} remarkPlace */
export function jumpTo(position, remarkPlace = null) {
  history.pushState(null, "", location.hash);
  goTo(position, remarkPlace);
}

export function layOutAgain() {
  viewChanges.dispatchEvent(new Event("layout"));
  goTo(view.position, view.remarkPlace);
}

export function shownInstances() {
  return view.order.filter((instance) => view.roles[instance] === "shown");
}

/** @param {string[]} roles */
function initials(roles) {
  return roles.map((role) => role[0]).join("");
}

let addressTimer = 0;

/** Browsers refuse many changes of the address in a row, as a key that is held down would make. */
function writeAddress() {
  const parts = [`step=${stepAt(view.position)}`];
  if (initials(view.roles) !== initials(run.roles)) parts.push(`roles=${initials(view.roles)}`);
  if (view.order.join() !== DECLARED_ORDER.join()) parts.push(`order=${view.order.join()}`);
  if (view.pins.size > 0) parts.push(`pins=${[...view.pins].join()}`);
  const write = () => history.replaceState(null, "", `#${parts.join("&")}`);

  if (!addressTimer) write();
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => {
    write();
    addressTimer = 0;
  }, 100);
}

/** Whatever in it does not fit this run is left out. */
export function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  view.position = positionOf(Number(given.get("step")) || 0);
  view.roles = run.roles.map((usual, instance) => ROLES.find((role) => role[0] === given.get("roles")?.[instance]) ?? usual);

  const order = given.get("order")?.split(",").map(Number) ?? [];
  view.order = [...new Set([...order.filter((instance) => instance in run.instances), ...DECLARED_ORDER])];

  const keys = new Set(run.first.flatMap((listing, instance) => listing.map((_, slot) => keyOf(instance, slot))));
  view.pins = new Set(given.get("pins")?.split(",").filter((key) => keys.has(key)));
}
