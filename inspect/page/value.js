// Draws a value of the game, {value, plain, exact, links}, on one line.

import { h } from "./dom.js";
import { rounded } from "./format.js";
import { entityLink } from "./widgets.js";

const mostInline = 6;

export const readable = ({ value, plain }) => (plain === undefined ? value : plain);
export const isScalar = (value) => value === null || typeof value !== "object";
export const isRecord = (value) => !isScalar(value) && !Array.isArray(value);
const isLink = (value, links) => typeof value === "string" && Object.hasOwn(links, value);

export function scalar(value, links, formatNumber) {
  if (isLink(value, links)) return entityLink(value, links[value]);
  if (typeof value === "number") return h("span.v-number", {}, Object.is(value, -0) ? "-0" : formatNumber(value));
  if (typeof value !== "string" || value === "none") return h("span.v-keyword", {}, String(value));
  if (value === "") return h("span.v-note", {}, '""');
  return h(/^‹.*›$/s.test(value) ? "span.v-note" : "span.v-string", {}, value);
}

export const key = (name, links) => (isLink(name, links) ? entityLink(name, links[name]) : h("span.v-key", {}, name));

// Looks through structs that only wrap another, as an embedded vector does. A variant looks like one,
// but its key is the name of its case, which must show.
export function unwrap(value, links, path = []) {
  const entries = isRecord(value) ? Object.entries(value) : [];
  const [name, inner] = entries[0] ?? [];
  return entries.length === 1 && isRecord(inner) && !isLink(name, links) ? unwrap(inner, links, [...path, name]) : { value, path };
}

export function inline(shown) {
  const { links = {}, variants } = shown;
  const whole = readable(shown);
  const { value } = variants ? { value: whole } : unwrap(whole, links);
  const entries = isRecord(value) ? Object.entries(value) : null;
  if (entries?.length === 0) return h("span.v-note", { title: "present, with no data" }, "✓");
  if (entries?.length === 1 && !isLink(entries[0][0], links)) {
    return h("span.inline", { title: entries[0][0] }, brief(entries[0][1], links));
  }
  return h("span.inline", {}, entries ? parts(value, links) : brief(value, links));
}

export function brief(value, links, depth = 0) {
  if (isScalar(value)) return scalar(value, links, rounded);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  return [h("span.v-key", {}, open), depth < 2 ? parts(value, links, depth + 1) : "…", h("span.v-key", {}, close)];
}

function parts(value, links, depth = 0) {
  const entries = Object.entries(value);
  const part = ([name, item]) => h("span.part", {}, isRecord(value) && [key(name, links), " "], brief(item, links, depth));
  return [entries.slice(0, mostInline).map(part), entries.length > mostInline && h("span.part.v-note", {}, "…")];
}
