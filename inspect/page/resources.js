import { get } from "./api.js";
import { h } from "./dom.js";
import { valueCard } from "./valuecard.js";
import { empty, worldLabel } from "./widgets.js";

export const resources = {
  name: "resources",
  title: "Resources",
  load: () => get("resources"),

  draw({ resources }) {
    if (resources.length === 0) return empty("No resources", "Those of the group and of every world appear here.");
    return h("div.sheet", {}, h("div.columns", {}, resources.map(resourceCard)));
  },
};

function resourceCard(resource) {
  const { name, world } = resource;
  return valueCard(resource, { name: "resource", query: { world, name } }, { labels: worldLabel(world) });
}
