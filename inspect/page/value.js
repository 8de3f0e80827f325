// Draws a value of the game, {value, exact, links}, on one line or as a tree.

import { h } from "./dom.js";
import { editableScalar } from "./editor.js";
import { plural, rounded } from "./format.js";
import { redraw } from "./state.js";
import { entityLink } from "./widgets.js";

const mostInline = 6;
const mostInTree = 500;
const opened = new Map(); // the folds that were clicked, which stay so from entity to entity

const isScalar = (value) => value === null || typeof value !== "object";
const isRecord = (value) => !isScalar(value) && !Array.isArray(value);
const isLink = (value, links) => typeof value === "string" && Object.hasOwn(links, value);

function scalar(value, links, formatNumber) {
  if (isLink(value, links)) return entityLink(value, links[value]);
  if (typeof value === "number") return h("span.v-number", {}, Object.is(value, -0) ? "-0" : formatNumber(value));
  if (typeof value !== "string" || value === "none") return h("span.v-keyword", {}, String(value));
  if (value === "") return h("span.v-note", {}, '""');
  return h(/^‹.*›$/s.test(value) ? "span.v-note" : "span.v-string", {}, value);
}

const key = (name, links) => (isLink(name, links) ? entityLink(name, links[name]) : h("span.v-key", {}, name));

// Looks through structs that only wrap another, as an embedded vector does. A variant looks like one,
// but its key is the name of its case, which must show.
function unwrap(value, links, path = []) {
  const entries = isRecord(value) ? Object.entries(value) : [];
  const [name, inner] = entries[0] ?? [];
  return entries.length === 1 && isRecord(inner) && !isLink(name, links) ? unwrap(inner, links, [...path, name]) : { value, path };
}

export function inline({ value: whole, links = {}, variants }) {
  const { value } = variants ? { value: whole } : unwrap(whole, links);
  const entries = isRecord(value) ? Object.entries(value) : null;
  if (entries?.length === 0) return h("span.v-note", { title: "present, with no data" }, "✓");
  if (entries?.length === 1 && !isLink(entries[0][0], links)) {
    return h("span.inline", { title: entries[0][0] }, brief(entries[0][1], links));
  }
  return h("span.inline", {}, entries ? parts(value, links) : brief(value, links));
}

function brief(value, links, depth = 0) {
  if (isScalar(value)) return scalar(value, links, rounded);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  return [h("span.v-key", {}, open), depth < 2 ? parts(value, links, depth + 1) : "…", h("span.v-key", {}, close)];
}

function parts(value, links, depth = 0) {
  const entries = Object.entries(value);
  const part = ([name, item]) => h("span.part", {}, isRecord(value) && [key(name, links), " "], brief(item, links, depth));
  return [entries.slice(0, mostInline).map(part), entries.length > mostInline && h("span.part.v-note", {}, "…")];
}

// Draws a component or a resource. With a target, {name, query} of the request
// that sets the value, its scalars can be edited.
export function tree({ name, value: whole, links = {}, variants }, target) {
  const context = { name, links, target };
  if (isScalar(whole)) return h("div.tree", {}, field(key("value", {}), whole, [], context));
  const { value, path } = variants ? { value: whole, path: [] } : unwrap(whole, links);
  return h("div.tree", { title: path.join(".") || null }, branches(value, path, context, true));
}

function branches(value, path, context, atTop) {
  const entries = Object.entries(value);
  const startOpen = atTop && entries.length <= 2;
  return [
    entries.slice(0, mostInTree).map(([name, item]) => field(key(name, context.links), item, [...path, name], context, startOpen)),
    entries.length > mostInTree && h("div.field.v-note", {}, `${entries.length - mostInTree} more`),
  ];
}

function field(label, value, path, context, startOpen) {
  if (!isScalar(value)) return fold(label, value, path, context, startOpen);
  const shown = scalar(value, context.links, String);
  const editable = context.target && editableScalar(context.target, path, value, shown);
  return h("div.field", {}, h("span.label", {}, label), h("span.content", {}, editable || shown));
}

// What is folded away is not drawn, so a huge value costs only what is on show.
function fold(label, value, path, context, startOpen) {
  const size = Object.keys(value).length;
  const place = JSON.stringify([context.name, path]);
  const open = opened.get(place) ?? (startOpen && size <= 8);
  const onclick = (event) => {
    if (event.target.closest("a")) return;
    event.preventDefault();
    opened.set(place, !open);
    redraw();
  };
  const summary = open ? h("span.v-note", {}, plural(size, Array.isArray(value) ? "item" : "field")) : brief(value, context.links);
  return h("details", { open, "data-field": path.join(".") },
    h("summary.field", { onclick }, h("span.label", {}, label), h("span.folded", {}, summary)),
    open && h("div.branches", {}, branches(value, path, context)));
}
