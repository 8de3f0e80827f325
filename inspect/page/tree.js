// Draws a value of the game as a tree that can be unfolded, paged and edited.

import { h } from "./dom.js";
import { editableScalar } from "./editor.js";
import { plural } from "./format.js";
import { partAt, partsOnAPage } from "./parts.js";
import { redraw } from "./state.js";
import { brief, isScalar, key, readable, scalar, unwrap } from "./value.js";
import { pager } from "./widgets.js";

// By place, which is the same from entity to entity.
const opened = new Map();
const offsets = new Map();

// source is the query by which the route "part" finds the value. With a target, {name, query}
// of the request that sets it, its scalars can be edited.
export function tree(shown, source, target) {
  const { name, links = {}, variants, large } = shown;
  const whole = readable(shown);
  const context = { name, links, source, target, large };
  if (large) return h("div.tree", {}, branches(null, [], context, true));
  if (isScalar(whole)) return h("div.tree", {}, field(key("value", {}), whole, [], context));
  const { value, path } = variants ? { value: whole, path: [] } : unwrap(whole, links);
  return h("div.tree", { title: path.join(".") || null }, branches(value, path, context, true));
}

const placeOf = (context, path) => JSON.stringify([context.name, path]);

function branches(value, path, context, atTop) {
  const place = placeOf(context, path);
  const wanted = offsets.get(place) ?? 0;
  const { total, offset, items, instead } = context.large ? fetchedPage(path, wanted, context) : localPage(value, wanted, context);
  if (instead) return instead;
  const turn = (to) => {
    offsets.set(place, to);
    redraw();
  };
  return [
    (total > partsOnAPage || offset > 0) && pager({ total, offset, size: partsOnAPage, turn, nested: true }),
    items.map((item) => field(key(item.key, item.context.links), item.value, [...path, item.key], item.context, atTop && total <= 2, item.size)),
  ];
}

function localPage(value, wanted, context) {
  const entries = Object.entries(value);
  const offset = wanted < entries.length ? wanted : 0;
  return { total: entries.length, offset, items: entries.slice(offset, offset + partsOnAPage).map(([key, value]) => ({ key, value, context })) };
}

function fetchedPage(path, offset, context) {
  const { reply, error } = partAt(context.source, path, offset);
  if (!reply) return { instead: h("div.field.v-note", {}, error?.message ?? "Loading…") };
  const within = (part) => ({ ...context, links: part.links ?? {}, large: part.large });
  if (reply.scalar) return { instead: field(key("text", {}), readable(reply.scalar), path, { ...within(reply.scalar), large: false, target: reply.scalar.exact && context.target }) };
  return { total: reply.total, offset, items: reply.parts.map((part) => ({ key: part.key, value: readable(part), size: part.size, context: within(part) })) };
}

function field(label, value, path, context, startOpen, size) {
  if (!isScalar(value) || context.large) return fold(label, value, path, context, startOpen, size ?? Object.keys(value).length);
  const shown = scalar(value, context.links, String);
  const editable = context.target && editableScalar(context.target, path, value, shown);
  return h("div.field", {}, h("span.label", {}, label), h("span.content", {}, editable || shown));
}

// What is folded away is not drawn, so a huge value costs only what is on show.
function fold(label, value, path, context, startOpen, size) {
  const place = placeOf(context, path);
  const open = opened.get(place) ?? (startOpen && size > 0 && size <= 8);
  const onclick = (event) => {
    if (event.target.closest("a")) return;
    event.preventDefault();
    opened.set(place, !open);
    redraw();
  };
  const counted = size > 0 && (open || context.large);
  const summary = counted ? h("span.v-note", {}, plural(size, Array.isArray(value) ? "item" : "field")) : brief(value, context.links);
  return h("details", { open, "data-field": path.join(".") },
    h("summary.field", { onclick }, h("span.label", {}, label), h("span.folded", {}, summary)),
    open && h("div.branches", {}, branches(value, path, context)));
}
