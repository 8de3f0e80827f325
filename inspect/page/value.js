// Draws a value of the game, {value, exact, links}, on one line or as a tree.

import { h } from "./dom.js";
import { editableScalar } from "./editor.js";
import { plural, rounded } from "./format.js";
import { entityLink } from "./widgets.js";

const mostInline = 6;
const mostInTree = 500;

const isScalar = (value) => value === null || typeof value !== "object";
const isLink = (value, links) => typeof value === "string" && Object.hasOwn(links, value);

function scalar(value, links, formatNumber) {
  if (isLink(value, links)) return entityLink(value, links[value]);
  if (typeof value === "number") return h("span.v-number", {}, Object.is(value, -0) ? "-0" : formatNumber(value));
  if (typeof value !== "string" || value === "none") return h("span.v-keyword", {}, String(value));
  if (value === "") return h("span.v-note", {}, '""');
  return h(/^‹.*›$/s.test(value) ? "span.v-note" : "span.v-string", {}, value);
}

const key = (name, links) => (isLink(name, links) ? entityLink(name, links[name]) : h("span.v-key", {}, name));

export function inline({ value, links = {} }) {
  const entries = isScalar(value) || Array.isArray(value) ? null : Object.entries(value);
  if (entries?.length === 0) return h("span.v-note", { title: "present, with no data" }, "✓");
  if (entries?.length === 1 && !isLink(entries[0][0], links)) {
    return h("span.inline", { title: entries[0][0] }, brief(entries[0][1], links));
  }
  return h("span.inline", {}, entries ? parts(value, links) : brief(value, links));
}

function brief(value, links) {
  if (isScalar(value)) return scalar(value, links, rounded);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  return [h("span.v-key", {}, open), parts(value, links), h("span.v-key", {}, close)];
}

function parts(value, links) {
  const entries = Object.entries(value);
  const part = ([name, item]) => h("span.part", {}, !Array.isArray(value) && [key(name, links), " "], brief(item, links));
  return [entries.slice(0, mostInline).map(part), entries.length > mostInline && h("span.part.v-note", {}, "…")];
}

// With a target, {name, query} of the request that sets the value, its scalars can be edited.
export function tree({ value, links = {} }, target) {
  const context = { links, target };
  if (isScalar(value)) return h("div.tree", {}, field(key("value", {}), value, [], context));
  return h("div.tree", {}, branches(value, [], context));
}

function branches(value, path, context) {
  const entries = Object.entries(value);
  return [
    entries.slice(0, mostInTree).map(([name, item]) => field(key(name, context.links), item, [...path, name], context)),
    entries.length > mostInTree && h("div.field.v-note", {}, `${entries.length - mostInTree} more`),
  ];
}

function field(label, value, path, context) {
  if (isScalar(value)) {
    const shown = scalar(value, context.links, String);
    const editable = context.target && editableScalar(context.target, path, value, shown);
    return h("div.field", {}, h("span.label", {}, label), h("span.content", {}, editable || shown));
  }
  const size = Object.keys(value).length;
  const summary = Array.isArray(value) ? plural(size, "item") : plural(size, "field");
  const mounted = (details) => (details.open = path.length < 3 && size <= 8);
  return h("details", { mounted },
    h("summary.field", {}, h("span.label", {}, label), h("span.v-note", {}, summary)),
    h("div.branches", {}, branches(value, path, context)));
}
