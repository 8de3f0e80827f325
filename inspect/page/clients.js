import { get } from "./api.js";
import { h } from "./dom.js";
import { bytes, count, plural } from "./format.js";
import { inline } from "./value.js";
import { card, empty, table } from "./widgets.js";

const words = (field) => field.replace(/(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();

export const clients = {
  name: "clients",
  title: "Clients",
  offered: (overview) => overview.clients,
  load: () => get("clients"),

  draw({ clients }) {
    if (clients.length === 0) return empty("No clients", "They appear here when they connect.");
    const fields = Object.keys(clients[0]);
    const heading = (field) => (isQuantity(clients[0][field]) ? ">" : "") + words(field);
    const row = (client) => h("tr", {}, fields.map((field) => cell(field, client[field])));
    return h("div.sheet", {},
      card({}, h("h2", {}, plural(clients.length, "client")), h("div.scroll", {}, table(fields.map(heading), clients.map(row)))));
  },
};

const goDuration = /^([\d.]+)(ns|µs|ms|s)$/;
const isQuantity = (value) => typeof value === "number" || goDuration.test(value);

function cell(field, value) {
  const [, amount, unit] = goDuration.exec(value) ?? [];
  if (unit) return h("td.number", {}, `${Number(amount).toFixed(1)} ${unit}`);
  if (typeof value !== "number") return h("td", {}, inline({ value }));
  return h("td.number", {}, field.includes("Bytes") ? bytes(value) : count(value));
}
