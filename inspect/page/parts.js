// Values too large for one reply are fetched a page at a time, and only where they are unfolded.

import { get } from "./api.js";
import { on, redraw } from "./state.js";

export const partsOnAPage = 100;

const known = new Map(); // by query: {reply}, {error}, or {} while on its way
let drawn = new Set(); // the queries that the last drawing used

on("redraw", () => (drawn = new Set())); // this listener comes before the one that draws
on("new run", () => known.clear());

async function fetchPart(query) {
  const result = await get("part", query).then((reply) => ({ reply }), (error) => ({ error }));
  if (!result.error?.abandoned) known.set(query, result);
}

// Returns what is known of a page of the part at a path, and keeps it up to date while it is drawn.
export function partAt(source, path, offset) {
  const fields = path.map((step) => ["field", step]);
  const query = String(new URLSearchParams([...Object.entries(source), ...fields, ["offset", offset], ["limit", partsOnAPage]]));
  drawn.add(query);
  if (!known.has(query)) {
    known.set(query, {});
    fetchPart(query).then(redraw);
  }
  return known.get(query);
}

export function loadParts() {
  for (const query of known.keys()) if (!drawn.has(query)) known.delete(query);
  return Promise.all([...drawn].map(fetchPart));
}
