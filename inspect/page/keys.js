import { call } from "./api.js";
import { h } from "./dom.js";
import { startWatching } from "./history.js";
import { go, hrefTo, hrefWith, route } from "./route.js";
import { act, redraw, state, update } from "./state.js";
import { stepRecord } from "./timeline.js";
import { offeredViews } from "./views.js";

const bindings = [
  { keys: ["/"], does: "Filter entities, or go to a handle", run: focusFilter },
  { keys: ["j", "ArrowDown"], does: "Next entity", run: () => moveSelection(1) },
  { keys: ["k", "ArrowUp"], does: "Previous entity", run: () => moveSelection(-1) },
  { keys: ["e"], does: "Go to the entity's panel", run: focusPanel },
  { keys: ["w"], does: "Watch the entity", run: () => state.overview.live && !!state.entity && startWatching(state.entity.id) },
  { keys: ["]"], does: "Next page", run: () => document.getElementById("next")?.click() },
  { keys: ["["], does: "Previous page", run: () => document.getElementById("previous")?.click() },
  { keys: ["p"], does: "Pause or resume", run: () => control(state.overview.paused ? "resume" : "pause") },
  { keys: ["."], does: "Run one tick, or go on one record", run: () => (state.overview.file ? stepRecord(1) : control("step")) },
  { keys: [","], does: "Go back one record", run: () => stepRecord(-1) },
  { keys: ["Escape"], does: "Close the entity", run: () => go(hrefWith({ id: null })) },
  { keys: ["?"], does: "This list", run: () => update({ helping: true }) },
];

let typing = null; // {box, at} of the last key that went into a box

// Tells keys that were meant for a box which has just gone, such as an editor whose game has restarted.
function isStray(event) {
  const box = event.target.closest("input, textarea, select");
  const stray = !box && typing?.box.isConnected === false && event.timeStamp - typing.at < 1000;
  const ends = event.key === "Enter" || event.key === "Escape";
  typing = (box || stray) && !ends ? { box: box ?? typing.box, at: event.timeStamp } : null;
  return stray;
}

// A binding that returns false leaves the key to the browser.
export function handleKey(event) {
  const command = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (isStray(event) || command || !state.overview || state.helping || event.target.closest("input, textarea, select")) return;
  const view = offeredViews(state.overview)[Number(event.key) - 1];
  const run = view ? () => go(hrefTo(view.name)) : bindings.find(({ keys }) => keys.includes(event.key))?.run;
  if (run && run() !== false) event.preventDefault();
}

function control(action) {
  if (state.overview.live) act(call("POST", action));
}

function focusFilter() {
  if (!document.getElementById("filter")) go(hrefTo("entities"));
  redraw(); // at once, or the next keys would be taken for commands
  document.getElementById("filter").focus();
}

function focusPanel() {
  if (!route().params.has("id") && moveSelection(1) === false) return;
  update({ wantsPanel: true });
}

function moveSelection(by) {
  const rows = [...document.querySelectorAll("tr[data-id]")];
  if (rows.length === 0) return false;
  const selected = rows.findIndex((row) => row.classList.contains("selected"));
  const row = rows[selected < 0 ? 0 : selected + by];
  row?.scrollIntoView({ block: "nearest" });
  if (row) go(hrefWith({ id: row.dataset.id }));
}

export function keyHelp() {
  const shown = { ArrowDown: "↓", ArrowUp: "↑", Escape: "Esc" };
  const line = ({ keys, does }) => [h("dt", {}, keys.map((key) => h("kbd", {}, shown[key] ?? key))), h("dd", {}, does)];
  const props = {
    "aria-label": "Keys",
    mounted: (dialog) => dialog.showModal(),
    onclick: (event) => event.currentTarget.close(),
    onclose: () => update({ helping: false }),
  };
  const views = { keys: [`1–${offeredViews(state.overview).length}`], does: "Switch view" };
  return h("dialog", props, h("h2", {}, "Keys"), h("dl", {}, [views, ...bindings].map(line)));
}
