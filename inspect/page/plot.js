import { h } from "./dom.js";
import { count, rounded, shortName } from "./format.js";
import { componentNamed, tint } from "./widgets.js";

const width = 300;
const height = 48;

// Draws a number over the ticks up to now, in steps, since it keeps each value until the next.
export function plot({ name, path, points }, now) {
  const values = points.map(([, value]) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const start = Math.min(...points.map(([tick]) => tick));
  const end = Math.max(start + 1, now, ...points.map(([tick]) => tick + 1));
  const x = (tick) => ((width * (tick - start)) / (end - start)).toFixed(1);
  const y = (value) => (height - 3 - ((height - 6) * (value - low)) / (high - low || 1)).toFixed(1);
  const line = points.map(([tick, value], i) => `${x(tick)},${y(value)} ${x(points[i + 1]?.[0] ?? end)},${y(value)}`).join(" ");
  const label = [shortName(name), path].filter(Boolean).join(".");
  return h("figure.plot", { key: label, class: tint(componentNamed(name)?.world), "data-name": label, title: `${label}, from tick ${count(start)} to now` },
    h("figcaption", {}, h("span", {}, label), h("b", {}, rounded(values.at(-1)))),
    h("svg.sparkline", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" },
      h("polygon", { points: `0,${height} ${line} ${width},${height}` }), h("polyline", { points: line })),
    h("small", {}, `${rounded(low)} to ${rounded(high)}`));
}
