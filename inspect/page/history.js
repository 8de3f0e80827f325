// Why a watched entity changed: each change with its author, plots of its numbers, and when to pause.

import { call, get } from "./api.js";
import { h } from "./dom.js";
import { count, rounded, shortName } from "./format.js";
import { inPlace } from "./hold.js";
import { plot } from "./plot.js";
import { go, hrefTo, hrefWith, panelCovers } from "./route.js";
import { act, state } from "./state.js";
import { splitTerms } from "./terms.js";
import { brief, inline, scalar } from "./value.js";
import { componentNamed, empty, entityLink, icon, iconButton, pager, table, tint, tones } from "./widgets.js";

const pageSize = 100;
const termWords = { "*": "any change", "@dead": "its death" };

const watches = () => state.overview?.watches ?? [];

// A watch that has ended was of another entity than the handle names now.
export const isWatched = (id) => watches().some((watch) => watch.id === id && !watch.ended);

export async function startWatching(id) {
  if (!isWatched(id) && !(await act(call("PUT", "watch", { id })))) return;
  go(hrefWith({ of: id, id: panelCovers() ? null : id }, { view: "history", params: new URLSearchParams() }));
}

export const history = {
  name: "history",
  title: "History",
  offered: ({ live }) => live,
  count: ({ watches }) => watches?.length,

  async load(params) {
    const { watches } = await get("watches");
    const watch = watches.find(({ id }) => id === params.get("of")) ?? watches.at(-1);
    const query = { id: watch?.id, name: params.get("name"), offset: params.get("offset"), limit: pageSize, plots: true };
    return { watches, watch, ...(watch && (await get("history", Object.entries(query).filter(([, value]) => value)))) };
  },

  hold: (shown, fresh) => (shown.id === fresh.id ? { ...shown, tick: fresh.tick, plots: inPlace(shown.plots ?? [], fresh.plots ?? [], ({ name, path }) => `${name}.${path}`) } : fresh),

  draw(page, params) {
    const { watch, plots = [], changes, total, offset, tick } = page;
    if (!watch) return empty("Nothing is watched", "Open an entity and press Watch. Each of its changes is then listed here, with the system that made it.");
    return h("div.listing", {},
      h("div.toolbar", {}, h("nav.choices", { "aria-label": "Watched entities" }, page.watches.map((each) => watchChoice(each, watch))), pauseTerms(watch)),
      h("div.scroll", { key: watch.id },
        !watch.alive && h("div.banner", { id: "ended" }, watch.ended ? `The watch has ended: ${watch.ended}.` : `${watch.id} is not alive.`),
        plots.length > 0 && h("div.plots", {}, plots.map((each) => plot(each, watch.alive ? tick : 0))),
        h("div.toolbar", {}, names(page, params), pager({ total, offset, size: pageSize })),
        total === 0
          ? empty("No change yet", `${watch.id} has been watched since tick ${count(page.since)}.`)
          : table([">tick", "what", "change", "by"], changes.map(row), { class: "holds story" }),
        page.dropped > 0 && h("p.hint.footnote", {}, `${count(page.dropped)} older changes are forgotten. Each name keeps its latest 2,000.`)));
  },
};

function watchChoice({ id, alive }, current) {
  return h("span.removable", { key: id },
    h("a.handle", { href: hrefWith({ of: id, name: null, offset: null }), class: !alive && "dead", "aria-current": id === current.id && "true" }, id),
    iconButton("close", `Stop watching ${id}`, () => act(call("DELETE", "watch", { id })), { "data-once": true }));
}

function pauseTerms({ id, pause, alive }) {
  const set = (terms) => act(call("PUT", "watch", [["id", id], ...[...new Set(terms)].map((term) => ["pause", term])]));
  const onsubmit = async (event) => {
    event.preventDefault();
    const input = event.target.elements.term;
    if (await set([...pause, ...splitTerms(input.value)])) input.value = "";
  };
  const chip = (term) => h("button.chip.term", {
    type: "button", key: term, title: "Do not pause at this", "data-once": true, disabled: !alive, onclick: () => set(pause.filter((other) => other !== term)),
  }, termWords[term] ?? term, icon("close"));
  const offers = [...Object.keys(termWords), ...state.overview.components.map(({ name }) => shortName(name)), ...state.overview.tags.map(({ name }) => `#${shortName(name)}`)];
  return h("form.filter", { onsubmit },
    h("label", { for: "pause-at" }, "Pause at"),
    h("span.terms", {}, pause.map(chip)),
    h("input", { id: "pause-at", name: "term", list: "pause-terms", disabled: !alive, autocomplete: "off", autocapitalize: "off", spellcheck: "false",
      placeholder: "health, health.Now<20, #tag, @dead or *" }),
    h("datalist", { id: "pause-terms" }, offers.map((term) => h("option", { value: term }, termWords[term]))));
}

function names({ latest }, params) {
  const choice = (name) => h("a", { href: hrefWith({ name, offset: null }), class: tint(componentNamed(name)?.world), "aria-current": name === params.get("name") && "true" },
    name === null ? "everything" : shortName(name));
  return h("nav.choices.names", { "aria-label": "What has changed" }, [null, ...latest.map(({ name }) => name)].map(choice));
}

function row(change) {
  const { tick, name, change: what } = change;
  return h("tr", {},
    h("td.number", {}, count(tick)),
    h("td.what", { class: tint(componentNamed(name)?.world) }, what.endsWith("tagged") ? `#${shortName(name)}` : shortName(name)),
    h("td.difference", {}, difference(change)),
    h("td.wrap", {}, author(change)));
}

export function difference({ change, other, before, after, fields, moreFields }) {
  if (change !== "set") {
    const value = before ?? after;
    return [h("span", { class: tones[change] }, change), " ", other && [change === "linked" ? "from " : "by ", entityLink(other)], value && inline(value)];
  }
  const links = { ...before.links, ...after.links };
  const side = (field, value) => {
    if (value === undefined) return h("span.v-note", {}, "absent");
    const roundingHidesIt = [field.before, field.after].every((side) => typeof side === "number") && rounded(field.before) === rounded(field.after);
    return roundingHidesIt ? scalar(value, links, String) : brief(value, links);
  };
  const part = (field) => h("span.part", { title: `${JSON.stringify(field.before)} → ${JSON.stringify(field.after)}` },
    field.path && h("span.v-key", {}, field.path, " "), h("span.before", {}, side(field, field.before)), h("span.v-key", {}, " → "), side(field, field.after));
  return h("span.inline", {}, fields.map((field) => [part(field), " "]), moreFields && h("span.part.v-note", {}, "and more"));
}

const causes = {
  editing: "an edit in the inspector", loading: "a load", replaying: "a replay", restoring: "a restore",
  undoing: "a tick that was undone", applying: "a delta", importing: "a prefab or a clone",
};

// The chain from the system to the hand that wrote.
export function author({ system, phase, commands, cause, watcher }) {
  const [kind, source] = watcher?.split(/: (.*)/s) ?? [];
  const steps = [
    system && h("b", { title: phase }, system),
    commands && "its commands",
    causes[cause],
    watcher && [kind, source && h("span.hint", {}, " ", source)],
  ].filter(Boolean);
  if (steps.length === 0) return h("span.hint", {}, state.overview.systems ? "outside any system" : "the game's loop");
  return steps.map((step, i) => [i > 0 && h("span.hint", {}, " › "), step]);
}

export function lastChange(id, change) {
  return h("a.last-change", { href: hrefTo("history", { of: id, name: change.name }), title: "The latest change. Click for all" },
    `tick ${count(change.tick)} · `, author({ ...change, watcher: change.watcher?.split(": ")[0] }));
}

export function pausedBanner({ id, term, change }) {
  const link = (view, changes) => h("a", { href: hrefTo(view, { of: id, ...changes }) }, view);
  return h("div.banner.tripped", { id: "tripped", role: "status" },
    h("span", {}, "Paused at ", h("b", {}, termWords[term] ?? term), " of ", entityLink(id), `, in tick ${count(change.tick)}:`),
    h("span", {}, change.name && `${shortName(change.name)} `, difference(change)),
    h("span", {}, "by ", author(change)),
    h("span.links", {}, link("history"), link("events"), link("log", { tick: change.tick })));
}
