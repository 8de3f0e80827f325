import { get } from "./api.js";
import { h } from "./dom.js";
import { bytes, count, plural, shortName } from "./format.js";
import { inline, isRecord } from "./value.js";
import { card, componentNamed, empty, meter, pager, tint } from "./widgets.js";

const pageSize = 24;

const words = (field) => field.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();

// A struct within the client's, such as its InputStats, becomes a group of columns.
const columnsOf = (client) => Object.entries(client).flatMap(([field, value]) =>
  isRecord(value) ? Object.entries(value).map(([inner, value]) => ({ group: field, field: inner, value })) : [{ group: "", field, value }]);

export const clients = {
  name: "clients",
  title: "Clients",
  offered: (overview) => overview.clients,
  load: () => get("clients"),

  draw({ clients, usage = [] }, params) {
    if (clients.length === 0) return empty("No clients", "They appear here when they connect.");
    const offset = Number(params.get("offset")) < clients.length ? Number(params.get("offset")) : 0;
    const shown = clients.slice(offset, offset + pageSize).map(columnsOf);
    const heading = [h("h2", {}, plural(clients.length, "client")), clients.length > pageSize && pager({ total: clients.length, offset, size: pageSize })];
    return h("div.sheet", {},
      card({}, heading, h("div.scroll", {}, clientTable(shown))),
      h("div.tiles", {}, usage.slice(offset, offset + pageSize).map((used, i) => usageCard(used, shown[i]))));
  },
};

function clientTable(clients) {
  const groups = [];
  for (const { group } of clients[0]) {
    if (groups.at(-1)?.group !== group) groups.push({ group, span: 0 });
    groups.at(-1).span++;
  }
  const groupHeading = ({ group, span }) => h("th", { colspan: span, scope: "colgroup" }, words(group).replace(/ stats$/, ""));
  const heading = ({ field, value }) => h("th", { scope: "col", class: isQuantity(value) && "number" }, words(field));
  return h("table", {},
    h("thead", {}, groups.length > 1 && h("tr.groups", {}, groups.map(groupHeading)), h("tr", {}, clients[0].map(heading))),
    h("tbody", {}, clients.map((columns) => h("tr", {}, columns.map(cell)))));
}

const goDuration = /^([\d.]+)(ns|µs|ms|s)$/;
const isQuantity = (value) => typeof value === "number" || goDuration.test(value);

function cell({ field, value }) {
  const [, amount, unit] = goDuration.exec(value) ?? [];
  if (unit) return h("td.number", {}, `${Number(amount).toFixed(1)} ${unit}`);
  if (typeof value !== "number") return h("td", {}, inline({ value }));
  return h("td.number", { "data-field": field }, field.includes("Bytes") ? bytes(value) : count(value));
}

function usageCard(used, columns = []) {
  const valueOf = (name) => columns.find(({ field }) => field === name)?.value;
  const title = valueOf("Name") || `client ${valueOf("Client") ?? ""}`;
  const total = used.reduce((sum, part) => sum + part.bytes, 0);
  const row = ({ name, bytes: size }) => h("tr", { class: tint(componentNamed(name)?.world) },
    h("td.what", {}, name ? shortName(name) : "entities, tags and headers"),
    h("td.wrap", {}, meter(size / used[0].bytes)),
    h("td.number", {}, bytes(size)),
    h("td.number.hint", {}, `${Math.round((100 * size) / (total || 1))}%`));
  return card({ class: "usage", "data-name": title },
    [h("h3", {}, title), h("span.summary", { title: "Before compression" }, `${bytes(total)} of deltas since you first looked`)],
    h("table", {}, h("tbody", {}, used.map(row))));
}
