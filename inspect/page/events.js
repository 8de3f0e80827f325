import { get } from "./api.js";
import { h } from "./dom.js";
import { count, shortName } from "./format.js";
import { inline } from "./value.js";
import { card, empty, tint, worldLabel } from "./widgets.js";

// Events live for two ticks, so the last ones seen stay on show, marked with their tick.
const lastSeen = new Map();

export const events = {
  name: "events",
  title: "Events",
  offered: ({ live }) => live,
  load: () => get("events"),

  draw({ tick, channels }) {
    if (channels.length === 0) return empty("No event channels", "A channel appears with its first event or reader.");
    return h("div.sheet", {},
      h("p.hint", {}, "A channel holds its events for two ticks, so a running game shows samples. Pause and step to see every tick."),
      h("div.tiles", {}, channels.map((channel) => channelCard(channel, tick))));
  },
};

function channelCard({ type, world, held, events }, tick) {
  const key = `${world}/${type}`;
  if (held > 0) lastSeen.set(key, { tick, events });
  const seen = lastSeen.get(key);
  const summary = held > events.length ? `latest ${events.length} of ${count(held)}` : `${count(held)} held`;
  return card({ class: tint(world), "data-name": type },
    [h("h3", { title: type }, shortName(type)), worldLabel(world), h("span.summary", {}, held === 0 && seen ? `seen at tick ${count(seen.tick)}` : summary)],
    h("ol.lines", { class: held === 0 && "vacant" }, seen?.events.map((event) => h("li", {}, inline(event)))));
}
