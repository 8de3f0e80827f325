import { get } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { hrefWith } from "./route.js";
import { state } from "./state.js";
import { componentChip, empty, entityLink, table, tagChip, worldLabel } from "./widgets.js";

const gains = ["spawned", "tagged", "arrived", "added"];

export const log = {
  name: "log",
  title: "Log",
  offered: ({ live }) => live,
  load: (params) => get("log", { world: params.get("world") ?? "" }),

  draw({ started, entries }, params) {
    const current = params.get("world") ?? "";
    const choice = (world) =>
      h("a", { href: hrefWith({ world: world || null }), "aria-current": world === current && "true" }, worldLabel(world));
    const holds = current ? "Rows and components arriving and leaving" : "Births, deaths and tag flips";
    return h("div.listing", {},
      h("div.toolbar", {},
        h("nav.choices", { "aria-label": "Logs" }, ["", ...state.overview.worlds.map(({ name }) => name)].map(choice)),
        h("span.summary", {}, `${holds}, newest first${started ? "" : "; recorded only while you watch"}`)),
      h("div.scroll", {}, entries.length === 0
        ? empty("Nothing yet", "Structural changes appear here as they happen.")
        : table([">sequence", ">tick", "phase", "entity", "change", ""], entries.toReversed().map(row))));
  },
};

function row({ sequence, tick, phase, change, entity, alive, name }) {
  return h("tr", {},
    h("td.number.v-key", {}, count(sequence)),
    h("td.number", {}, count(tick)),
    h("td", {}, phase),
    h("td", {}, entityLink(entity, alive)),
    h("td", { class: gains.includes(change) ? "gain" : "loss" }, change),
    h("td.wrap", {}, name && (change.endsWith("tagged") ? tagChip(name) : componentChip(name))));
}
