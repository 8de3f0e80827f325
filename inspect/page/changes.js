// What differs between two places on a file's timeline.

import { get } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { go, hrefWith } from "./route.js";
import { hasTimeline, tickBox } from "./timeline.js";
import { empty, entityLink, iconButton, table } from "./widgets.js";

const pageSize = 100;
const tones = { spawned: "gain", added: "gain", despawned: "loss", removed: "loss", changed: "hint" };

export const changes = {
  name: "changes",
  title: "Changes",
  offered: hasTimeline,
  showsErrors: true,

  load(params) {
    const query = { from: params.get("from"), id: params.get("of"), path: params.get("path"), offset: params.get("offset"), limit: pageSize };
    return get("changes", Object.entries(query).filter(([, value]) => value));
  },

  draw(page, params, error) {
    return h("div.listing", {},
      h("div.toolbar", {}, page && span(page, params), search(params), page && pager(page)),
      h("div.scroll", {}, error ? empty("The changes cannot be listed", error.message) : list(page, params)));
  },
};

function span({ from, at }, params) {
  const pinned = params.has("from");
  const toggle = () => go(hrefWith({ from: pinned ? null : `r${at.record}`, offset: null }));
  return h("div.span", {},
    tickBox("from", "from tick", from.tick),
    h("span", { id: "to-tick" }, `to ${count(at.tick)}`),
    h("button", { id: "pin", onclick: toggle, title: pinned ? "Compare each tick with the one before" : "Compare other ticks with this one" }, pinned ? "Tick by tick" : "Start here"));
}

function search(params) {
  const typed = [params.get("of"), params.get("path")].filter(Boolean).join(" ");
  const onsubmit = (event) => {
    event.preventDefault();
    const [, of, path] = /^\s*(\d+v\d+(?!\S))?\s*(.*?)\s*$/s.exec(event.target.elements.search.value);
    go(hrefWith({ of: of ?? null, path: path || null, offset: null }));
  };
  return h("form.filter", { onsubmit },
    h("input", { id: "changes-filter", name: "search", value: typed, autocomplete: "off", autocapitalize: "off",
      "aria-label": "Filter the changes", placeholder: "Filter, as in 12v3, health or 12v3 health.Now" }));
}

function pager({ total, offset, changes: shown }) {
  const turn = (name, to, disabled) => iconButton(name, `Go to the ${name} page`, () => go(hrefWith({ offset: to || null })), { id: name, disabled });
  const last = Math.max(0, Math.ceil(total / pageSize) - 1) * pageSize;
  return h("div.pager", {},
    h("span", { id: "range" }, `${shown.length ? `${count(offset + 1)}–${count(offset + shown.length)}` : 0} of `, h("b", {}, count(total))),
    turn("previous", Math.min(last, Math.max(0, offset - pageSize)), offset === 0),
    turn("next", offset + pageSize, offset >= last));
}

function list({ total, changes: shown, from, at }, params) {
  if (from.record === at.record) return empty("Both ends are the same", "Move along the timeline to see what changes.");
  if (total === 0) return empty(params.has("of") || params.has("path") ? "No change matches" : "Nothing changed");
  if (shown.length === 0) return empty("This page is past the end", "There are fewer changes here.");
  return table(["entity", "change", "what", "before", "after"], shown.map(row));
}

function row({ entity, alive, change, path, before, after }) {
  return h("tr", {},
    h("td", {}, entity && entityLink(entity, alive)),
    h("td", { class: tones[change] }, change),
    h("td", {}, path),
    h("td.json.hint", {}, h("span", {}, before)),
    h("td.json", {}, h("span", {}, after)));
}
