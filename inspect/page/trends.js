// Remembers recent samples, for the tick rate and the small charts.

import { h } from "./dom.js";
import { on } from "./state.js";

const kept = 60;
const series = new Map();
let ticks = [];

on("new run", () => {
  series.clear();
  ticks = [];
});

function record(name, sample) {
  series.set(name, [...(series.get(name) ?? []).slice(1 - kept), sample]);
}

export function recordTrends({ overview, view }) {
  const last = ticks.at(-1);
  ticks = overview.paused || overview.tick < last?.tick || performance.now() - last?.at > 2000 ? [] : ticks.slice(-12);
  ticks.push({ tick: overview.tick, at: performance.now() });
  if (overview.tick === last?.tick) return;
  record("entities", overview.entities);
  for (const phase of view.data?.phases ?? []) {
    for (const system of phase.systems) record(`${phase.name}/${system.name}`, system.last);
  }
}

// Returns ticks a second, or null until there is enough to tell.
export function tickRate() {
  const elapsed = ticks.at(-1)?.at - ticks[0]?.at;
  return elapsed > 400 ? ((ticks.at(-1).tick - ticks[0].tick) * 1000) / elapsed : null;
}

// Draws a series from zero to its highest sample.
export function sparkline(name) {
  const samples = series.get(name) ?? [];
  const top = Math.max(1, ...samples);
  const end = Math.max(1, samples.length - 1);
  const points = samples.map((sample, i) => `${i},${(19 - (17 * sample) / top).toFixed(1)}`).join(" ");
  return h("svg.sparkline", { viewBox: `0 0 ${end} 20`, preserveAspectRatio: "none", "aria-hidden": "true" },
    samples.length > 1 && [h("polygon", { points: `0,20 ${points} ${end},20` }), h("polyline", { points })]);
}
