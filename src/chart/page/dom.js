// Makes elements. Text from the model only ever goes into text nodes.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/**
 * `label` says what it does, and finds it again when its pane has been drawn anew.
 * @param {string} className @param {string} text @param {string} label @param {() => void} action
 */
export function button(className, text, label, action) {
  const node = element("button", className, text);
  node.title = node.ariaLabel = label;
  node.addEventListener("click", action);
  return node;
}

/** Replaces what is in a pane, and keeps the keyboard's place in it. @param {HTMLElement} pane @param {Node[]} children */
export function refill(pane, children) {
  const focused = pane.contains(document.activeElement) ? document.activeElement?.ariaLabel : null;
  pane.replaceChildren(...children);
  if (focused) [...pane.querySelectorAll("button")].find((one) => one.ariaLabel === focused)?.focus({ preventScroll: true });
}
