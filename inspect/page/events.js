import { get } from "./api.js";
import { h } from "./dom.js";
import { count, shortName } from "./format.js";
import { hrefWith } from "./route.js";
import { on, redraw, state } from "./state.js";
import { tree } from "./tree.js";
import { inline } from "./value.js";
import { card, empty, entityFilter, pager, tint, worldLabel } from "./widgets.js";

const onACard = 12;
const pageSize = 100;

// A running game's channel is often empty when asked, so the last events seen stay on show.
const lastSeen = new Map();
on("new run", () => lastSeen.clear());
let unfolded = null; // the one event that is shown whole

export const events = {
  name: "events",
  title: "Events",
  offered: ({ live }) => live,
  showsErrors: true,

  async load(params) {
    const type = params.get("type");
    const query = { type, entity: params.get("of"), offset: params.get("offset") ?? 0, limit: type ? pageSize : onACard };
    const reply = await get("events", Object.entries(query).filter(([, value]) => value !== null));
    const channels = reply.channels.filter(({ world }) => !type || world === (params.get("world") ?? ""));
    return { channels, offset: Number(query.offset) };
  },

  draw(page, params, error) {
    const { paused, tick } = state.overview;
    const one = params.has("type");
    const summary = paused ? `All that tick ${count(Math.max(0, tick - 1))} sent, and any since` : "Samples. Pause and step to read whole ticks";
    return h("div.listing", {},
      h("div.toolbar", {},
        one && h("a", { href: hrefWith({ type: null, world: null, offset: null }) }, "‹ All channels"),
        entityFilter(params, "Only events that name an entity, such as 12v3"),
        h("span.summary", {}, summary),
        one && page && pager({ total: page.channels[0]?.total ?? 0, offset: page.offset, size: pageSize })),
      error ? empty("The events cannot be listed", error.message) : list(page.channels, params));
  },
};

function list(channels, params) {
  if (channels.length === 0) return empty("No event channels", "A channel appears with its first event or reader.");
  const shown = state.overview.paused ? channels.toSorted((a, b) => !a.total - !b.total) : channels; // the empty ones last
  return h("div.sheet", {}, h("div", { class: !params.has("type") && "tiles" }, shown.map((channel) => channelCard(channel, params))));
}

function channelCard({ type, world, held, total, events }, params) {
  const key = JSON.stringify([world, type, params.get("of")]);
  const sampling = !state.overview.paused && !params.has("type");
  if (sampling && total > 0) lastSeen.set(key, events);
  const old = sampling && total === 0 && lastSeen.get(key);
  const summary = old ? `seen in tick ${count(old[0].tick)}` : total < held ? `${count(total)} of ${count(held)}` : count(held);
  return card({ class: tint(world), "data-name": type },
    [h("h3", { title: type }, shortName(type)), worldLabel(world), h("span.summary", {}, summary)],
    h("ol.lines.holds", { class: old && "vacant" }, (old || events).map((event) => line(event, type, world))),
    total > events.length && !params.has("type") && h("a.more", { href: hrefWith({ type, world: world || null, offset: null }) }, `Read all ${count(total)}`));
}

function line(event, type, world) {
  const key = JSON.stringify([world, type, event.tick, event.index]);
  const open = unfolded === key;
  const onclick = (click) => {
    if (click.target.closest("a")) return;
    click.preventDefault();
    unfolded = open ? null : key;
    redraw();
  };
  const afterTheTick = state.overview.paused && event.tick === state.overview.tick;
  return h("li", {}, h("details", { open },
    h("summary", { onclick }, h("span.index", {}, count(event.index + 1)), afterTheTick && h("span.badge", {}, "since the tick"), inline(event)),
    open && tree({ ...event, name: type }, { world, name: type, event: event.index })));
}
