import { h } from "./dom.js";
import { bytes, count, plural } from "./format.js";
import { hrefTo } from "./route.js";
import { state } from "./state.js";
import { sparkline } from "./trends.js";
import { card, componentChip, empty, meter, stat, table, tint } from "./widgets.js";

const mostTables = 200;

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
  const hidden = world.tables.length - mostTables;
  const tables = hidden > 0 ? world.tables.toSorted((a, b) => b.bytes - a.bytes).slice(0, mostTables) : world.tables;
  const summary = [plural(world.rows, "row"), plural(world.tables.length, "table"), bytes(world.bytes)];
  return card({ class: tint(world.name), "data-name": world.name },
    [h("h2.world", {}, world.name), h("span.summary", {}, summary.join(" · "))],
    tables.length > 0 && table(["table", ">rows", ">capacity", ">size", ""], tables.map((t) => tableRow(world, t, largest))),
    hidden > 0 && h("p.hint", {}, `${plural(hidden, "smaller table")} not shown`));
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
