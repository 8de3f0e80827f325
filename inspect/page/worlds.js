import { h } from "./dom.js";
import { bytes, count, plural } from "./format.js";
import { hrefTo } from "./route.js";
import { redraw, state } from "./state.js";
import { sparkline } from "./trends.js";
import { card, componentChip, empty, meter, pager, stat, table, tint } from "./widgets.js";

const tablesOnAPage = 100;
const offsets = new Map(); // by world

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

export const worlds = {
  name: "worlds",
  title: "Worlds",

  draw() {
    const { overview } = state;
    const largest = overview.worlds.flatMap(({ tables }) => tables).reduce((most, { bytes }) => Math.max(most, bytes), 0);
    return h("div.sheet", {},
      h("div.stats", {},
        stat("entities", count(overview.entities), overview.live && sparkline("entities")),
        stat("local entities", count(overview.localEntities)),
        stat("free handles", count(overview.freeHandles)),
        stat("tables", count(sum(overview.worlds, ({ tables }) => tables.length))),
        stat(overview.live ? "memory" : "column data", bytes(sum(overview.worlds, (world) => world.bytes)))),
      overview.worlds.map((world) => worldCard(world, largest)),
      overview.worlds.length === 0 && empty("No worlds", "Nothing has a component yet."));
  },
};

function worldCard(world, largest) {
  const total = world.tables.length;
  const offset = offsets.get(world.name) < total ? offsets.get(world.name) : 0;
  const paged = total > tablesOnAPage;
  const tables = paged ? world.tables.toSorted((a, b) => b.bytes - a.bytes).slice(offset, offset + tablesOnAPage) : world.tables;
  const turn = (to) => {
    offsets.set(world.name, to);
    redraw();
  };
  const summary = [plural(world.rows, "row"), plural(world.tables.length, "table"), bytes(world.bytes)];
  return card({ class: tint(world.name), "data-name": world.name },
    [h("h2.world", {}, world.name), h("span.summary", {}, summary.join(" · ")), paged && pager({ total, offset, size: tablesOnAPage, turn, nested: true })],
    tables.length > 0 && h("div.scroll", {}, table(["table", ">rows", ">capacity", ">size", ""], tables.map((t) => tableRow(world, t, largest)))));
}

function tableRow(world, { components, local, rows, capacity, bytes: size }, largest) {
  const wider = world.tables.filter((other) => components.every((name) => other.components.includes(name)));
  const without = [...new Set(wider.flatMap((other) => other.components))].filter((name) => !components.includes(name));
  return h("tr", { class: rows === 0 && "vacant" },
    h("td.wrap", {}, components.map(componentChip), local && h("span.badge", {}, "local")),
    h("td.number", {}, h("a", { href: hrefTo("entities", { with: components, without, local }), title: "Show these entities" }, count(rows))),
    h("td.number", {}, count(capacity)),
    h("td.number", {}, bytes(size)),
    h("td.gauge", {}, meter(size / largest)));
}
