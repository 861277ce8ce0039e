/** @param {string} selector */
const text = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent).join("|");

/** An action is a key, or `click SELECTOR`, `select SELECTOR`, or `back` for the browser's button. @param {string} action */
function act(action) {
  const [, verb, selector] = action.match(/^(\S+) ?(.*)$/);
  if (verb === "click") document.querySelector(selector).click();
  else if (verb === "select") getSelection().selectAllChildren(document.querySelector(selector));
  else if (verb === "back") history.back();
  else document.dispatchEvent(new KeyboardEvent("keydown", { key: verb }));
}

/** The texts that stick out of their pane at the side. */
function cutTexts() {
  const sticksOut = (node) => node.getBoundingClientRect().right > node.closest("section").getBoundingClientRect().right + 1;
  return [...document.querySelectorAll(".caption, .details > *, .value, .lines div, #ending p")].filter(sticksOut).length;
}

/** Does each action, and leaves what the page then showed in the document. @param {string[]} actions */
export async function drive(actions) {
  const seen = [];
  for (const action of actions) {
    act(action);
    // The page puts off writing its address.
    await new Promise((resolve) => setTimeout(resolve, 200));
    seen.push({
      address: location.hash,
      position: text("#position"),
      names: text(".name"),
      row: text(".now"),
      failure: text(".failure.now"),
      rows: document.querySelectorAll("#rows .row").length,
      state: text("#state"),
      changed: text(".changes .changed"),
      pinned: text(".pinned .assignment"),
      observer: text(".observer"),
      source: text(".ran"),
      actors: text(".excerpt h3 span"),
      opening: text("#opening"),
      ending: text("#ending"),
      links: text("#headline a"),
      isChoosing: document.querySelector("#chooser").open,
      selection: getSelection().toString(),
      images: document.images.length,
      cut: cutTexts(),
    });
  }
  document.body.append(Object.assign(document.createElement("pre"), { id: "seen", textContent: JSON.stringify(seen) }));
}
