import { get } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { hrefWith } from "./route.js";
import { state } from "./state.js";
import { componentChip, empty, entityFilter, entityLink, pager, table, tagChip, tones, worldLabel } from "./widgets.js";

const pageSize = 100;

export const log = {
  name: "log",
  title: "Log",
  offered: ({ live }) => live,
  showsErrors: true,

  async load(params) {
    const tick = params.get("tick") === "last" ? Math.max(0, (await get("overview")).tick - 1) : params.get("tick");
    const scope = params.has("world") ? { world: params.get("world") } : { all: true };
    const query = { ...scope, tick, entity: params.get("of"), offset: params.get("offset") ?? 0, limit: pageSize };
    const reply = await get("log", Object.entries(query).filter(([, value]) => value !== null));
    return { ...reply, offset: Number(query.offset), only: tick === null ? null : Number(tick) };
  },

  draw(page, params, error) {
    const choice = (name, value, label) =>
      h("a", { href: hrefWith({ [name]: value, offset: null }), "aria-current": params.get(name) === value && "true" }, label);
    const worlds = ["", ...state.overview.worlds.map(({ name }) => name)];
    const tick = params.get("tick");
    return h("div.listing", {},
      h("div.toolbar", {},
        h("nav.choices", { "aria-label": "Ticks" }, choice("tick", null, "all ticks"), choice("tick", "last", "the last tick"),
          tick && tick !== "last" && choice("tick", tick, `tick ${tick}`)),
        entityFilter(params, "Only one entity, such as 12v3"),
        page && pager({ total: page.total, offset: page.offset, size: pageSize })),
      h("div.toolbar.slim", {},
        h("nav.choices", { "aria-label": "Logs" }, choice("world", null, "everywhere"), worlds.map((world) => choice("world", world, worldLabel(world)))),
        page && h("span.summary", { id: "coverage" }, coverage(page))),
      h("div.scroll", { key: page?.offset }, error ? empty("The log cannot be shown", error.message) : list(page)));
  },
};

function coverage({ started, since, only }) {
  if (only !== null && only < since) return `Tick ${count(only)} is not whole: the log begins with tick ${count(since)}`;
  return `Newest first. Whole from tick ${count(since)}${started ? "" : ", and kept while you read or step"}`;
}

function list({ entries, total, since, tick }) {
  if (total > 0) return table([">tick", "phase", "system", "entity", "change", ""], entries.toReversed().map(row), { class: "holds" });
  if (since >= tick) return empty("Nothing yet", "The log starts here. Step or resume, and births, deaths and other structural changes appear.");
  return empty("No entries", "Nothing of the kind was born, died, or gained or lost a component or a tag.");
}

function row({ sequence, tick, phase, system, world, change, entity, alive, name }) {
  return h("tr", { title: `entry ${count(sequence)}` },
    h("td.number", {}, h("a", { href: hrefWith({ tick, offset: null }), title: "Only this tick" }, count(tick))),
    h("td.hint.phase", {}, phase),
    h("td", {}, system),
    h("td", {}, entityLink(entity, alive)),
    h("td", { class: tones[change] }, change),
    h("td.wrap", {}, name ? (change.endsWith("tagged") ? tagChip(name) : componentChip(name)) : world && worldLabel(world)));
}
