// Keeps what is under the pointer from moving, so that a click lands on what was aimed at.

const panelPatience = 2000; // milliseconds after the pointer last moved

let pointed = null;
let movedAt = 0;
let swallowing = false;

addEventListener("pointerover", ({ target }) => (pointed = target));
addEventListener("pointerout", () => (pointed = null));
addEventListener("pointermove", () => (movedAt = performance.now()));

// A button marked data-once takes something away, so the second click of a double one would hit its neighbour.
addEventListener("click", (event) => {
  if (event.detail <= 1) swallowing = !!event.target.closest("[data-once]");
  else if (swallowing) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

export const aimsAtList = () => !!(pointed?.closest(".holds") || document.querySelector(".holds :focus-visible"));

export const aimsAtPanel = () => !!pointed?.closest(".detail") && performance.now() - movedAt < panelPatience;

// Returns the items that are on show, each in its newest version. One that has left is marked gone.
export function inPlace(shown, fresh, keyOf) {
  const newest = new Map(fresh.map((item) => [keyOf(item), item]));
  return shown.map((item) => newest.get(keyOf(item)) ?? { ...item, gone: true });
}
