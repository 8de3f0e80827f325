// The entity filter, as a line of terms and as a list of every component and tag.

import { h } from "./dom.js";
import { count, shortName } from "./format.js";
import { go, hrefWith, route } from "./route.js";
import { state } from "./state.js";
import { isCondition, isHandle, nameFor, splitTerms } from "./terms.js";
import { icon, tint } from "./widgets.js";

// How each parameter is written as a term.
const signs = { untagged: "!#", tagged: "#", without: "!", with: "" };
const opposite = { with: "without", without: "with", tagged: "untagged", untagged: "tagged" };
const localTerms = { true: "@local", false: "@shared" };

const examples = "Filter, as in health, !burning, #leader, health.Now<20, child_of=12v3 or 12v3";

export const filterParameters = [...Object.keys(signs), "where", "local"];

// Returns the changes to the parameters that turn one term on or off.
function toggle(params, kind, name) {
  const others = (of) => params.getAll(of).filter((other) => other !== name);
  const values = params.has(kind, name) ? others(kind) : [...others(kind), name];
  return { [kind]: values, [opposite[kind]]: others(opposite[kind]), offset: null };
}

function knownNames(kind) {
  return (kind.endsWith("tagged") ? state.overview.tags : state.overview.components).map(({ name }) => name);
}

// Returns the changes to the address that add a term.
function changesFor(term) {
  const { params } = route();
  const { components, tags } = state.overview;
  const local = Object.keys(localTerms).find((value) => localTerms[value] === term);
  if (local) return { local, offset: null };
  if (isHandle(term)) return { id: term };
  if (isCondition(term) && !nameFor(term, tags)) return { where: [...new Set([...params.getAll("where"), term])], offset: null };
  const [kind, sign] = Object.entries(signs).find(([, sign]) => term.startsWith(sign));
  const typed = term.slice(sign.length);
  const [meant, others] = kind.endsWith("tagged") ? [tags, components] : [components, tags];
  const name = nameFor(typed, meant) ?? nameFor(typed, others) ?? typed; // for one of the others the refusal has a hint
  return params.has(kind, name) ? {} : toggle(params, kind, name);
}

function onkeydown({ key, isComposing, repeat, target: input }) {
  if (key === "Enter" && !isComposing) {
    for (const term of splitTerms(input.value)) go(hrefWith(changesFor(term)));
    input.value = "";
  }
  if (key === "Backspace" && !repeat && input.value === "") [...input.parentNode.querySelectorAll("a.chip")].at(-1)?.click();
  if (key === "Escape") input.blur();
}

function termChips(params) {
  const chip = (text, changes, className) =>
    h("a.chip.term", { class: className, href: hrefWith(changes), title: "Remove from the filter", "data-once": true }, text, icon("close"));
  const chips = Object.keys(signs).reverse().flatMap((kind) => params.getAll(kind).map((name) => {
    const world = state.overview.components.find((component) => component.name === name)?.world;
    return chip(signs[kind] + shortName(name), toggle(params, kind, name), kind.endsWith("tagged") ? "tag" : tint(world));
  }));
  const conditions = params.getAll("where").map((where, _, all) =>
    chip(where, { where: all.filter((other) => other !== where), offset: null }, "condition"));
  const local = localTerms[params.get("local")];
  return [chips, conditions, local && chip(local, { local: null, offset: null }, "tag")];
}

export function filterLine(params) {
  const terms = Object.entries(signs).reverse().flatMap(([kind, sign]) => knownNames(kind).map((name) => sign + shortName(name)));
  return h("div.filter", { role: "search" },
    icon("search"),
    h("span.terms", {}, termChips(params)),
    h("input", {
      id: "filter", list: "terms", autocomplete: "off", autocapitalize: "off", spellcheck: "false", onkeydown,
      "aria-label": "Filter entities", placeholder: !filterParameters.some((name) => params.has(name)) && examples,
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
