/** Presses each key, and leaves what the page then showed in the document. @param {string[]} keys */
export function drive(keys) {
  /** @param {string} selector */
  const text = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent).join("|");
  const seen = keys.map((key) => {
    document.dispatchEvent(new KeyboardEvent("keydown", { key }));
    return {
      position: text("#position"),
      row: text(".row.now"),
      state: text("#state"),
      changed: text(".changed"),
      source: text("#lines .now"),
      ending: text("#ending"),
      images: document.images.length,
      elements: document.querySelectorAll("*").length,
    };
  });
  document.body.append(Object.assign(document.createElement("pre"), { id: "seen", textContent: JSON.stringify(seen) }));
}
