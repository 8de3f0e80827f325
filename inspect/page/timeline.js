// What a file adds to the frame: its timeline, and what is wrong with it. The address has
// the place as at=TICK or at=rRECORD. Without one, the page stays at the end as it grows.

import { call } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { go, hrefWith, route } from "./route.js";
import { state } from "./state.js";
import { iconButton } from "./widgets.js";

let wanted = null; // the record that the user has moved to, while it is being loaded

export const hasTimeline = ({ file }) => file?.kind === "recording" || file?.kind === "journal";

export function fileLabel({ kind, at, modified }) {
  const written = modified && `written ${new Date(modified).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" })}`;
  return [kind === "snapshot" ? `snapshot of tick ${count(at.tick)}` : kind, written && h("span.written", {}, ` · ${written}`)];
}

export function fileBars(overview) {
  const { file } = overview;
  return [
    hasTimeline(overview) && timeline(file),
    !!file?.problem && h("div.banner", { id: "file-problem", role: "alert" }, file.problem[0].toUpperCase(), file.problem.slice(1)),
  ];
}

// Returns the record that is on show, or that is about to be.
function position({ first, at, last }) {
  const [, asked] = /^r(\d+)$/.exec(route().params.get("at")) ?? [];
  return Math.min(Math.max(wanted ?? Number(asked ?? at.record), first.record), last.record);
}

// Asks for one record at a time, so that a drag leaves no queue behind it.
async function moveTo(record) {
  const moving = wanted !== null;
  wanted = record;
  if (moving) return;
  for (let reached; reached !== wanted; ) {
    reached = wanted;
    await call("GET", "overview", { at: `r${reached}` }).catch(() => null); // the refresh that follows reports a failure
    location.replace(hrefWith({ at: `r${reached}` }));
  }
  wanted = null;
}

export function stepRecord(by) {
  const { file } = state.overview;
  if (!hasTimeline(state.overview)) return false;
  const to = position(file) + by;
  if (to >= file.first.record && to <= file.last.record) moveTo(to);
}

// A box for a tick, which puts it into a parameter of the address. It keeps what is being typed.
export function tickBox(parameter, label, tick) {
  const id = `${parameter}-tick`;
  const box = document.getElementById(id);
  const onsubmit = (event) => {
    event.preventDefault();
    const input = event.target.elements.tick;
    const typed = input.value.replace(/[\s,]/g, "");
    input.blur();
    go(hrefWith({ [parameter]: typed || null, ...(parameter === "from" && { offset: null }) }));
  };
  const onfocus = ({ target }) => target.select();
  const onblur = ({ target }) => (target.value = target.dataset.tick);
  if (box && box !== document.activeElement) box.value = tick;
  return h("form.tick-box", { onsubmit },
    h("label", { for: id }, label),
    h("input", { id, name: "tick", inputmode: "numeric", pattern: "[\\d\\s,]*", title: "A tick, such as 120", autocomplete: "off",
      "data-tick": tick, onfocus, onblur, mounted: (input) => (input.value = tick) }));
}

function timeline(file) {
  const { first, at, last } = file;
  const record = position(file);
  const atEnd = !route().params.has("at");
  const slider = {
    id: "scrub", type: "range", min: first.record, max: last.record, value: record,
    "aria-label": "Record", "aria-valuetext": `tick ${at.tick} ${at.phase}`.trim(),
    oninput: ({ target }) => moveTo(target.valueAsNumber),
    onpointerup: ({ target }) => target.blur(), // so that the page's keys work again
  };
  return h("div.timeline", { role: "group", "aria-label": "Timeline" },
    h("span.moves", {},
      iconButton("first", "Go to the start", () => moveTo(first.record), { id: "earliest", disabled: record === first.record }),
      iconButton("previous", "Go back one record (,)", () => stepRecord(-1), { id: "earlier", disabled: record === first.record }),
      iconButton("next", "Go on one record (.)", () => stepRecord(1), { id: "later", disabled: record === last.record }),
      iconButton("last", "Go to the end, and stay there as it grows", () => go(hrefWith({ at: null })), { id: "latest", disabled: atEnd })),
    tickBox("at", "tick", at.tick),
    h("span.track", {}, h("small", {}, count(first.tick)), h("input", slider), h("small", { id: "last-tick" }, count(last.tick))),
    h("span.record", { id: "record" }, at.phase && h("span.badge", {}, at.phase), `record ${count(at.record)} of ${count(last.record)}`),
    first.record > 0 && h("small.forgotten", {}, `The first ${count(first.record)} are left out; -max-memory makes room for them.`));
}
