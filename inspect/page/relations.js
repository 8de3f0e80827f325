// A relation as a tree: under each entity, those that link to it.

import { get } from "./api.js";
import { h } from "./dom.js";
import { count, shortName } from "./format.js";
import { go, hrefWith } from "./route.js";
import { on, refresh, state } from "./state.js";
import { inline } from "./value.js";
import { empty, entityLink, iconButton, pager, tagChip, tint } from "./widgets.js";

const pageSize = 50;
const childOf = "orrery.child_of";

// The offset of each unfolded entity's page, by the path to it, since a cycle can show one entity many times.
const unfolded = new Map();
on("new run", () => unfolded.clear());

async function loadLevel(relation, path, offset) {
  const level = await get("tree", { relation, ...(path.length > 0 && { id: path.at(-1) }), offset, limit: pageSize });
  await Promise.all(level.entities.map(async (entity) => {
    entity.place = JSON.stringify([relation, ...path, entity.id]);
    if (entity.sources === 0 || !unfolded.has(entity.place)) return;
    entity.below = await loadLevel(relation, [...path, entity.id], unfolded.get(entity.place)).catch(() => null); // it may have died since
  }));
  return level;
}

export const relations = {
  name: "relations",
  title: "Relations",
  offered: (overview) => overview.relations.length > 0,
  showsErrors: true,

  async load(params) {
    const { relations, components } = state.overview ?? (await get("overview"));
    const inUse = (relation) => components.some(({ name, entities }) => name === relation && entities > 0);
    const relation = params.get("relation") ?? relations.find(inUse) ?? relations[0];
    return { relation, ...(await loadLevel(relation, params.getAll("root"), params.get("offset") ?? 0)) };
  },

  draw(page, params, error) {
    const root = params.get("root");
    const label = (name) => (name === childOf ? "parents and children" : shortName(name));
    const choice = (name) =>
      h("a", { href: hrefWith({ relation: name, root: null, offset: null }), "aria-current": name === page?.relation && "true" }, label(name));
    return h("div.listing", {},
      h("div.toolbar", {},
        h("nav.choices", { "aria-label": "Relations" }, state.overview.relations.map(choice)),
        h("span.summary", {}, root ? ["Those that link to ", entityLink(root)] : "Under each entity, those that link to it"),
        page && pager({ total: page.total, offset: page.offset, size: pageSize })),
      h("div.scroll", { key: page?.offset }, error ? empty("This relation cannot be shown", error.message) : list(page, params)));
  },
};

function list(page, params) {
  if (page.total === 0) return empty("No links", "No entity has this relation to one that lives.");
  return h("table.grid.holds", {}, h("tbody", {}, rows(page, page.relation, 0, params)));
}

function rows(level, relation, depth, params) {
  return level.entities.map((entity) => {
    const { below, place } = entity;
    const turn = (offset) => {
      unfolded.set(place, offset);
      refresh();
    };
    return [
      row(entity, relation, depth, params),
      below && rows(below, relation, depth + 1, params),
      below?.total > pageSize && h("tr", {}, h("td.branch", { colspan: 2, "--depth": depth + 2 }, pager({ ...below, size: pageSize, turn, nested: true }))),
    ];
  });
}

function row({ id, tags, components, sources, below, place }, relation, depth, params) {
  const toggle = () => {
    if (!unfolded.delete(place)) unfolded.set(place, 0);
    refresh();
  };
  const onclick = (event) => {
    if (!event.target.closest("a, button")) go(hrefWith({ id }));
  };
  const hasText = ({ value }) => [value, ...Object.values(value ?? {})].some((part) => typeof part === "string" && /\p{L}{2}/u.test(part));
  const shown = components.filter(({ name }) => name !== relation).toSorted((a, b) => hasText(b) - hasText(a)); // a name tells most
  const summary = (component) => h("span.summed", {}, h("span.what", { class: tint(component.world) }, shortName(component.name)), " ", inline(component));
  return h("tr", { "data-id": id, class: id === params.get("id") && "selected", onclick },
    h("th.branch", { scope: "row", "--depth": depth },
      iconButton("next", `Unfold ${id}`, toggle, { "aria-expanded": String(!!below), disabled: sources === 0 }),
      entityLink(id),
      sources > 0 && h("span.badge", {}, count(sources))),
    h("td.contents", {}, tags.map(tagChip), shown.slice(0, 8).map(summary)));
}
