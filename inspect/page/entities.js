import { get } from "./api.js";
import { h } from "./dom.js";
import { facets, filterLine, filterParameters } from "./filter.js";
import { shortName } from "./format.js";
import { inPlace } from "./hold.js";
import { go, hrefWith } from "./route.js";
import { on, state } from "./state.js";
import { inline } from "./value.js";
import { empty, entityLink, pager, tagChip, tint } from "./widgets.js";

const pageSize = 50;
const filler = h("td.filler");

let seen = {};
on("new run", () => (seen = {}));

export const entities = {
  name: "entities",
  title: "Entities",
  showsErrors: true, // so that a misspelt term can be taken out again
  drawsEarly: true, // so that the filter can take keys at once

  async load(params) {
    const query = [...params].filter(([name]) => name === "offset" || filterParameters.includes(name));
    return { ...(await get("entities", [...query, ["limit", pageSize]])), query: JSON.stringify(query) };
  },

  hold: (shown, fresh) => ({ ...fresh, entities: inPlace(shown.entities, fresh.entities, ({ id }) => id) }),

  draw(page, params, error) {
    return [
      facets(params),
      h("div.listing", {},
        h("div.toolbar", {}, filterLine(params), page && pager({ ...page, size: pageSize })),
        h("div.scroll", { key: page?.query }, error ? empty("This filter cannot be used", error.message) : page && grid(page, params))),
    ];
  },
};

// Returns the components that the page has had, those that were asked for first.
// One that comes and goes keeps its column.
function columnsOf(page, params) {
  if (seen.query !== page.query) seen = { query: page.query, names: new Set() };
  for (const { name } of page.entities.flatMap(({ components }) => components)) seen.names.add(name);
  const columns = state.overview.components.filter(({ name }) => seen.names.has(name));
  return columns.sort((a, b) => params.has("with", b.name) - params.has("with", a.name));
}

// Keeps a column from jumping about as its numbers change.
function neverNarrow(heading) {
  new ResizeObserver(() => (heading.style.minWidth = `${heading.offsetWidth - 1}px`)).observe(heading);
}

function grid(page, params) {
  if (page.entities.length === 0 && page.total === 0) return empty("No entity matches", "Take a term out of the filter.");
  if (page.entities.length === 0) return empty("This page is past the end", "There are fewer entities than there were.");
  const columns = columnsOf(page, params);
  const heading = ({ name, world, type }) =>
    h("th", { key: name, scope: "col", class: tint(world), title: `${type} in ${world}`, mounted: neverNarrow }, shortName(name));
  return h("table.grid.holds", {},
    h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "entity"), h("th", { scope: "col" }, "tags"), columns.map(heading), filler)),
    h("tbody", {}, page.entities.map((entity) => row(entity, columns, params))));
}

function row({ id, tags, components, gone }, columns, params) {
  const onclick = (event) => {
    if (!event.target.closest("a")) go(hrefWith({ id }));
  };
  const cell = (column) => {
    const component = components.find(({ name }) => name === column.name);
    return h("td", {}, component && inline(component));
  };
  return h("tr", { "data-id": id, class: [id === params.get("id") && "selected", gone && "vacant"].filter(Boolean).join(" "), title: gone && "It has left this page, and stays while you point", onclick },
    h("th", { scope: "row" }, entityLink(id)), h("td", {}, tags.map(tagChip)), columns.map(cell), filler);
}
