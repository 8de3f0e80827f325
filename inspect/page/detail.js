// One entity across all its worlds, beside whichever view is open.

import { call, get } from "./api.js";
import { h } from "./dom.js";
import { count, shortName } from "./format.js";
import { isWatched, lastChange, startWatching } from "./history.js";
import { inPlace } from "./hold.js";
import { go, hrefTo, hrefWith } from "./route.js";
import { act, state } from "./state.js";
import { valueCard } from "./valuecard.js";
import { componentNamed, empty, entityLink, icon, iconButton, tagChip, worldLabel } from "./widgets.js";

const childOf = "orrery.child_of";
const mostLinks = 24;

// What was last seen of an entity stays on show if it dies.
export async function loadEntity(id) {
  const lastSeen = state.entity?.id === id ? state.entity.data : undefined;
  const [found, history] = await Promise.all([
    get("entity", { id }).then((data) => ({ data }), (error) => ({ error, data: lastSeen })),
    isWatched(id) && get("history", { id, limit: 0 }).catch(() => null),
  ]);
  return { id, ...found, latest: history?.latest ?? [] };
}

// Returns the entity with its new values, and with its parts where they were.
export function holdEntity(shown, fresh) {
  if (!shown?.data || !fresh?.data || shown.id !== fresh.id) return fresh;
  const components = inPlace(shown.data.components, fresh.data.components, ({ name }) => name);
  return { ...fresh, data: { ...shown.data, tick: fresh.data.tick, components } };
}

export function detail({ id, data, error, latest }) {
  const { editable, live } = state.overview;
  const despawn = () => confirm(`Despawn ${id}?`) && act(call("DELETE", "entity", { id }));
  return h("aside.detail", { id: "panel", tabindex: -1, "aria-label": `Entity ${id}` },
    h("header", {},
      h("h2", { id: "selected" }, id),
      id.startsWith("L") && h("span.badge", {}, "local"),
      h("span.actions", {},
        live && (!error || isWatched(id)) && watchButton(id),
        !error && editable && iconButton("trash", "Despawn", despawn, { id: "despawn" }),
        iconButton("close", "Close (Esc)", () => go(hrefWith({ id: null }))))),
    data && error && h("div.banner", {}, `Last seen at tick ${count(data.tick)}: ${error.message}`),
    h("div.scroll", { key: id, class: data && error && "vacant" },
      data ? [relations(data), worlds(data, latest), !error && adder(data)] : empty("Nothing to show", error.message)));
}

function watchButton(id) {
  const title = "List each change of this entity, with the system that made it (w)";
  const watched = isWatched(id);
  return h("button", { id: "watch", class: watched && "on", title, onclick: () => startWatching(id) }, icon("history"), watched ? "History" : "Watch");
}

function relations({ id, tags, parent, children, childCount, components, relations = [] }) {
  const line = (label, content, props) => [h("dt", { title: label }, label), h("dd", props, content)];
  const parentAlive = components.some(({ links }) => links?.[parent]);
  const sources = (name, first, total) => [
    first.slice(0, mostLinks).map((source) => entityLink(source)),
    total > mostLinks && h("span.v-note", {}, `${count(total - mostLinks)} more`),
    h("a.aside", { href: hrefTo("relations", { relation: name, root: id }) }, "browse"),
  ];
  const mentions = (view) => h("a", { href: hrefTo(view, { of: id }) }, view);
  return h("dl.relations", {},
    tags.length > 0 && line("tags", tags.map((name) => h("span.removable", { key: name }, tagChip(name), tagRemover(id, name))), { id: "tags" }),
    parent && line("parent", entityLink(parent, parentAlive), { id: "parent" }),
    childCount > 0 && line("children", sources(childOf, children, childCount), { id: "children" }),
    relations.filter(({ name }) => name !== childOf).map(({ name, sources: first, total }) =>
      line(`${shortName(name)} of`, sources(name, first, total), { "data-relation": name })),
    state.overview.live && line("its", [mentions("events"), mentions("log")], { id: "mentions" }));
}

function tagRemover(id, name) {
  const putBack = () => call("PUT", "tag", { id, name });
  const remove = () => act(call("DELETE", "tag", { id, name }), { text: `Removed #${shortName(name)} from ${id}.`, undo: putBack });
  return state.overview.editable && iconButton("close", `Remove the tag ${name}`, remove, { "data-once": true });
}

function worlds({ id, components }, latest) {
  if (components.length === 0) return empty("No components", "The entity is alive and has no row in any world.");
  return h("div", {}, [...Map.groupBy(components, ({ world }) => world)].map(([world, own]) =>
    h("div.in-world", { key: world }, worldLabel(world), own.map((component) => componentCard(id, component, latest)))));
}

function componentCard(id, component, latest) {
  const { name } = component;
  const { kept = "saved" } = componentNamed(name) ?? {};
  const change = latest.find((change) => change.name === name && change.after);
  return valueCard(component, { name: "component", query: { id, name } }, {
    labels: kept !== "saved" && h("span.badge", {}, kept),
    buttons: state.overview.editable && iconButton("trash", `Remove ${name}`, () => remove(id, component, kept), { "data-once": true, disabled: component.gone }),
    footer: change && lastChange(id, change),
  });
}

// The reply has the value as it was when it went, which a running game may have changed since it was drawn.
function remove(id, { name, exact }, kept) {
  const canPutBack = exact && (kept !== "undeclared" || id.startsWith("L"));
  if (!canPutBack && !confirm(`Remove ${name} from ${id}? It cannot be put back.`)) return;
  const putBack = ({ removed }) => call("PUT", "component", { id, name }, removed);
  act(call("DELETE", "component", { id, name }), { text: `Removed ${shortName(name)} from ${id}.`, undo: canPutBack && putBack });
}

function adder({ id, tags, components }) {
  if (!state.overview.editable) return null;
  const options = (kind, known, has) => h("optgroup", { label: `${kind}s` },
    known.filter(({ name }) => !has.includes(name)).map(({ name }) => h("option", { value: `${kind} ${name}` }, shortName(name))));
  const onsubmit = (event) => {
    event.preventDefault();
    const [, kind, name] = /^(\w+) (.*)$/s.exec(event.target.elements.addition.value);
    event.target.reset();
    act(call("PUT", kind, { id, name }));
  };
  return h("form.adder", { onsubmit },
    h("select", { name: "addition", required: true, "aria-label": "Component or tag to add" },
      h("option", { value: "" }, "Component or tag…"),
      options("component", state.overview.components, components.map(({ name }) => name)),
      options("tag", state.overview.tags, tags)),
    h("button", {}, "Add"));
}
