// The list in which the reader shows, folds, hides and reorders instances.
import { button, byId, element, refill } from "./dom.js";
import { run } from "./run.js";
import { ROLES, layOutAgain, view } from "./view.js";

const ROLE_VERBS = { shown: "Show", folded: "Fold", hidden: "Hide" };

/** `node` for `node[1]` and for `node.timer`. @param {number} instance */
function familyOf(instance) {
  return run.instances[instance].split(/[[.]/)[0];
}

/** @param {(instance: number) => import("./run.js").Role} roleOf */
function setRoles(roleOf) {
  view.roles = view.roles.map((_, instance) => roleOf(instance));
  layOutAgain();
}

/** The others are folded, so that what the family's members send each other still has its arrow. @param {string} family */
function onlyButton(family) {
  return button("", family, `Only ${family}`, () => setRoles((instance) => (familyOf(instance) === family ? "shown" : "folded")));
}

/** @param {number} place @param {-1 | 1} direction */
function moveButton(place, direction) {
  const label = `Move ${run.instances[view.order[place]]} ${direction < 0 ? "left" : "right"}`;
  const node = button("", direction < 0 ? "↑" : "↓", label, () => {
    view.order.splice(place + direction, 0, ...view.order.splice(place, 1));
    layOutAgain();
  });
  node.toggleAttribute("disabled", !(place + direction in view.order));
  return node;
}

/** @param {number} instance @param {number} place */
function drawEntry(instance, place) {
  const name = run.instances[instance];
  const choices = ROLES.map((role) => {
    const choose = () => setRoles((other) => (other === instance ? role : view.roles[other]));
    const node = button("", ROLE_VERBS[role], `${ROLE_VERBS[role]} ${name}`, choose);
    node.ariaPressed = String(view.roles[instance] === role);
    return node;
  });
  return element("div", "entry", element("b", "", name), element("span", "choice", ...choices), moveButton(place, -1), moveButton(place, 1));
}

export function drawInstanceList() {
  const families = [...new Set(view.order.map(familyOf))];
  const all = button("", "all", "Show all", () => setRoles(() => "shown"));
  refill(byId("instances"), [
    element("div", "only", "Show ", all, " or only ", ...families.map(onlyButton)),
    ...view.order.map(drawEntry),
    element("p", "quiet", "A folded instance is left out, and what it passes on is drawn from the first sender."),
  ]);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") byId("chooser").removeAttribute("open");
});
document.addEventListener("pointerdown", (event) => {
  if (!event.composedPath().includes(byId("chooser"))) byId("chooser").removeAttribute("open");
});
