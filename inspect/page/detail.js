// One entity across all its worlds, beside whichever view is open.

import { call } from "./api.js";
import { h } from "./dom.js";
import { count, shortName } from "./format.js";
import { go, hrefWith } from "./route.js";
import { act, state } from "./state.js";
import { valueCard } from "./valuecard.js";
import { componentNamed, empty, entityLink, iconButton, tagChip, worldLabel } from "./widgets.js";

export function detail({ id, data, error }) {
  const despawn = () => confirm(`Despawn ${id}?`) && act(call("DELETE", "entity", { id }));
  return h("aside.detail", { "aria-label": `Entity ${id}` },
    h("header", {},
      h("h2", { id: "selected" }, id),
      id.startsWith("L") && h("span.badge", {}, "local"),
      h("span.actions", {},
        !error && state.overview.editable && iconButton("trash", "Despawn", despawn, { id: "despawn" }),
        iconButton("close", "Close (Esc)", () => go(hrefWith({ id: null }))))),
    data && error && h("div.banner", {}, `Last seen at tick ${count(data.tick)}: ${error.message}`),
    h("div.scroll", { key: id, class: data && error && "vacant" },
      data ? [relations(data), worlds(data), !error && adder(data)] : empty("Nothing to show", error.message)));
}

function relations({ id, tags, parent, children, childCount, components }) {
  const line = (label, content) => [h("dt", {}, label), h("dd", { id: label }, content)];
  const parentAlive = components.some(({ links }) => links?.[parent]);
  const untag = (name) =>
    state.overview.editable && iconButton("close", `Remove the tag ${name}`, () => act(call("DELETE", "tag", { id, name })));
  return h("dl.relations", {},
    tags.length > 0 && line("tags", tags.map((name) => h("span.removable", {}, tagChip(name), untag(name)))),
    parent && line("parent", entityLink(parent, parentAlive)),
    childCount > 0 && line("children", [
      children.map((child) => entityLink(child)),
      childCount > children.length && h("span.v-note", {}, `${count(childCount - children.length)} more`),
    ]));
}

function worlds({ id, components }) {
  if (components.length === 0) return empty("No components", "The entity is alive and has no row in any world.");
  return h("div", {}, [...Map.groupBy(components, ({ world }) => world)].map(([world, own]) =>
    h("div.in-world", { key: world }, worldLabel(world), own.map((component) => componentCard(id, component)))));
}

function componentCard(id, component) {
  const query = { id, name: component.name };
  const { kept = "saved" } = componentNamed(component.name) ?? {};
  return valueCard(component, { name: "component", query }, {
    labels: kept !== "saved" && h("span.badge", {}, kept),
    buttons: state.overview.editable && iconButton("trash", `Remove ${component.name}`, () => act(call("DELETE", "component", query))),
  });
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
