// Small parts that several views use.

import { h } from "./dom.js";
import { count, shortName } from "./format.js";
import { go, hrefTo, hrefWith } from "./route.js";
import { state } from "./state.js";

const outlines = {
  entities: "M8 1.8l5.5 3.1v6.2L8 14.2l-5.5-3.1V4.9zM2.5 4.9L8 8l5.5-3.1M8 8v6.2",
  worlds: "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  resources: "M2.5 2.5h4.5v4.5h-4.5zM9 2.5h4.5v4.5H9zM2.5 9h4.5v4.5h-4.5zM9 9h4.5v4.5H9z",
  events: "M9 1.5L3 9h4.5L7 14.5 13 7H8.5z",
  log: "M5.5 4h8M5.5 8h8M5.5 12h8M2.5 4h.01M2.5 8h.01M2.5 12h.01",
  systems: "M1.5 8h3l2-5 3 10 2-5h3",
  clients: "M2 3h12v8H2zM5.5 14h5M8 11v3",
  changes: "M2.5 5.5h10M10 3l2.5 2.5L10 8M13.5 10.5h-10M6 8l-2.5 2.5L6 13",
  relations: "M2.5 2.5h5v3h-5zM9 7h4.5v2.5H9zM9 11.5h4.5V14H9zM5 5.5v7.2h4M5 8.2h4",
  history: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM8 6.2a1.8 1.8 0 100 3.6 1.8 1.8 0 000-3.6z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  resume: "M4.5 3l8 5-8 5z",
  step: "M3.5 3.5l6.5 4.5-6.5 4.5zM12.5 3.5v9",
  download: "M8 2v8M4.5 7L8 10.5 11.5 7M2.5 13.5h11",
  close: "M4 4l8 8M12 4l-8 8",
  minus: "M4 8h8",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14",
  edit: "M10.5 2.5l3 3-8 8h-3v-3z",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.5 9h7l.5-9",
  first: "M4 4v8M11 4L7 8l4 4",
  previous: "M10 4L6 8l4 4",
  next: "M6 4l4 4-4 4",
  last: "M12 4v8M5 4l4 4-4 4",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: outlines[name] }));

export const iconButton = (name, label, onclick, props) =>
  h("button.quiet", { title: label, "aria-label": label, onclick, ...props }, icon(name));

// Returns the class that gives an element its world's colour.
export function tint(world) {
  const index = state.overview.worlds.findIndex(({ name }) => name === world);
  return index < 0 ? "tint-none" : `tint-${index % 6}`;
}

export const componentNamed = (name) => state.overview.components.find((component) => component.name === name);

export const worldLabel = (world) => h("span.world", { class: tint(world) }, world || "group");

export const componentChip = (name) =>
  h("a.chip", { class: tint(componentNamed(name)?.world), href: hrefTo("entities", { with: name }), title: name }, shortName(name));

export const tagChip = (name) =>
  h("a.chip.tag", { href: hrefTo("entities", { tagged: name }), title: name }, `#${shortName(name)}`);

export const entityLink = (id, alive = true) =>
  alive ? h("a.handle", { href: hrefWith({ id }) }, id) : h("a.handle.dead", { href: hrefWith({ id }), title: "not alive" }, id);

export const meter = (fraction) => h("span.meter", { "--fill": `${(100 * (fraction || 0)).toFixed(1)}%` });

export const empty = (title, hint) => h("div.empty", {}, h("strong", {}, title), h("p", {}, hint));

// A heading is an element or a text, which is aligned to the right if it starts with ">".
export function table(headings, rows, props) {
  const heading = (text) => text.tag ? text : h("th", { scope: "col", class: text.startsWith(">") && "number" }, text.replace(/^>/, ""));
  return h("table", props, h("thead", {}, h("tr", {}, headings.map(heading))), h("tbody", {}, rows));
}

export const tones = {
  spawned: "gain", tagged: "gain", arrived: "gain", added: "gain", linked: "gain",
  despawned: "loss", untagged: "loss", left: "loss", removed: "loss", unlinked: "loss",
};

// Turns pages by the address, unless it is given another way. Keys reach the one that is not nested.
export function pager({ total, offset, size, nested, turn = (to) => go(hrefWith({ offset: to || null })) }) {
  const last = Math.max(0, Math.ceil(total / size) - 1) * size;
  const button = (name, to, disabled) => iconButton(name, `Go to the ${name} page`, () => turn(to), { id: !nested && name, "data-page": name, disabled });
  const range = offset < total ? `${count(offset + 1)}–${count(Math.min(total, offset + size))}` : "0";
  return h("div.pager", {},
    h("span", { id: !nested && "range" }, `${range} of `, h("b", {}, count(total))),
    button("first", 0, offset === 0),
    button("previous", Math.min(last, Math.max(0, offset - size)), offset === 0),
    button("next", offset + size, offset >= last),
    button("last", last, offset >= last));
}

// Narrows a list to the entity in the address's parameter "of".
export function entityFilter(params, placeholder) {
  const [of, selected] = [params.get("of"), params.get("id")];
  const onsubmit = (event) => {
    event.preventDefault();
    const input = event.target.elements.entity;
    go(hrefWith({ of: input.value.trim() || null, offset: null }));
    input.value = "";
    input.blur();
  };
  return h("form.filter", { role: "search", onsubmit },
    icon("search"),
    of && h("a.chip.term", { href: hrefWith({ of: null, offset: null }), title: "Show all entities", "data-once": true }, of, icon("close")),
    h("input", { id: "entity-filter", name: "entity", autocomplete: "off", autocapitalize: "off", spellcheck: "false", "aria-label": placeholder, placeholder }),
    selected && selected !== of && h("a.offer", { href: hrefWith({ of: selected, offset: null }) }, `only ${selected}`));
}

export const card = (props, heading, ...body) => h("section.card", props, h("header", {}, heading), body);

export const stat = (label, figure, extra) =>
  h("div.stat", {}, h("span", {}, label), h("strong", {}, figure), extra);
