// The entity filter, as a line of terms and as a list of every component and tag.

import { h } from "./dom.js";
import { count, shortName } from "./format.js";
import { go, hrefWith, route } from "./route.js";
import { state } from "./state.js";
import { icon, tint } from "./widgets.js";

// How each parameter is written as a term.
const signs = { untagged: "!#", tagged: "#", without: "!", with: "" };
const opposite = { with: "without", without: "with", tagged: "untagged", untagged: "tagged" };
const localTerms = { true: "@local", false: "@shared" };

export const filterParameters = [...Object.keys(signs), "local"];

// Returns the changes to the parameters that turn one term on or off.
function toggle(params, kind, name) {
  const others = (of) => params.getAll(of).filter((other) => other !== name);
  const values = params.has(kind, name) ? others(kind) : [...others(kind), name];
  return { [kind]: values, [opposite[kind]]: others(opposite[kind]), offset: null };
}

function knownNames(kind) {
  return (kind.endsWith("tagged") ? state.overview.tags : state.overview.components).map(({ name }) => name);
}

function addTerm(term) {
  const { params } = route();
  const local = Object.keys(localTerms).find((value) => localTerms[value] === term);
  if (local) return go(hrefWith({ local, offset: null }));
  if (/^L?\d+v\d+$/.test(term)) return go(hrefWith({ id: term }));
  const [kind, sign] = Object.entries(signs).find(([, sign]) => term.startsWith(sign));
  const typed = term.slice(sign.length);
  const names = knownNames(kind);
  const name = names.includes(typed) ? typed : names.find((name) => shortName(name) === typed) ?? typed;
  if (!params.has(kind, name)) go(hrefWith(toggle(params, kind, name)));
}

function onkeydown({ key, target: input }) {
  if (key === "Enter") {
    for (const term of input.value.split(",")) if (term.trim()) addTerm(term.trim());
    input.value = "";
  }
  if (key === "Backspace" && input.value === "") [...input.parentNode.querySelectorAll("a.chip")].at(-1)?.click();
  if (key === "Escape") input.blur();
}

function termChips(params) {
  const chip = (text, changes, className) =>
    h("a.chip.term", { class: className, href: hrefWith(changes), title: "Remove from the filter" }, text, icon("close"));
  const chips = Object.keys(signs).reverse().flatMap((kind) => params.getAll(kind).map((name) => {
    const world = state.overview.components.find((component) => component.name === name)?.world;
    return chip(signs[kind] + shortName(name), toggle(params, kind, name), kind.endsWith("tagged") ? "tag" : tint(world));
  }));
  const local = localTerms[params.get("local")];
  return local ? [...chips, chip(local, { local: null, offset: null }, "tag")] : chips;
}

export function filterLine(params) {
  const terms = Object.entries(signs).reverse().flatMap(([kind, sign]) => knownNames(kind).map((name) => sign + shortName(name)));
  return h("div.filter", { role: "search" },
    icon("search"),
    h("span.terms", {}, termChips(params)),
    h("input", {
      id: "filter", list: "terms", autocomplete: "off", spellcheck: "false", onkeydown,
      "aria-label": "Filter entities", placeholder: "component, !component, #tag or handle",
    }),
    h("datalist", { id: "terms" }, [...terms, ...Object.values(localTerms)].map((term) => h("option", {}, term))),
    h("kbd", {}, "/"));
}

export function facets(params) {
  const { components, tags } = state.overview;
  const facet = (kind) => ({ name, entities }) =>
    h("li", { class: params.has(kind, name) ? "required" : params.has(opposite[kind], name) && "excluded" },
      h("a.name", { href: hrefWith(toggle(params, kind, name)), title: name },
        h("span", {}, signs[kind] + shortName(name)), h("small", {}, count(entities))),
      h("a.exclude", { href: hrefWith(toggle(params, opposite[kind], name)), title: `Without ${name}`, "aria-label": `Without ${name}` },
        icon("minus")));
  const section = (title, className, items) => h("section", { class: className }, h("h2", {}, title), h("ul", {}, items));
  return h("nav.facets", { "aria-label": "Components and tags" },
    [...Map.groupBy(components, ({ world }) => world)].map(([world, own]) => section(world, tint(world), own.map(facet("with")))),
    tags.length > 0 && section("tags", "tint-none", tags.map(facet("tagged"))));
}
