// The frame around the views: the clock, the tabs, and messages.

import { call, downloadSnapshot, givenToken, setToken } from "./api.js";
import { detail } from "./detail.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { pausedBanner } from "./history.js";
import { keyHelp } from "./keys.js";
import { hrefTo, route } from "./route.js";
import { act, refresh, state, update } from "./state.js";
import { fileBars, fileLabel } from "./timeline.js";
import { tickRate } from "./trends.js";
import { offeredViews, viewNamed } from "./views.js";
import { empty, icon, iconButton } from "./widgets.js";

export function shell() {
  const { overview, failure } = state;
  if (failure?.status === 401) return tokenForm(failure);
  if (!overview) return failure ? empty("No connection", failure.message) : empty("Connecting…");
  return [
    h("header.top", {}, brand(overview), tabs(overview), overview.live && clock(overview), tools(overview)),
    fileBars(overview),
    !!overview.pausedBy && pausedBanner(overview.pausedBy),
    h("div.panes", { class: failure && "stale" }, currentView(), state.entity && detail(state.entity)),
    !!state.view?.held && h("span.held", { id: "held" }, "Rows hold still while you point"),
    h("div.notices", {},
      failure && h("div.notice.bad", { id: "failure", role: "alert" }, `Showing tick ${count(overview.tick)}: ${failure.message}. Trying again.`),
      state.notice && notice(state.notice)),
    state.helping && keyHelp(),
  ];
}

function brand({ title }) {
  return h("div.brand", {}, h("img", { src: "page/logo.svg", alt: "" }), h("h1", {}, "Orrery"), h("span", {}, title));
}

function tabs(overview) {
  const current = viewNamed(route().view);
  return h("nav.tabs", { "aria-label": "Views" }, offeredViews(overview).map((view, i) =>
    h("a", { href: hrefTo(view.name), "aria-current": view === current && "page", title: `${view.title} (${i + 1})` },
      icon(view.name), h("span", {}, view.title), view.count?.(overview) > 0 && h("small", {}, view.count(overview)))));
}

function clock({ paused, tick }) {
  const toggle = paused ? "resume" : "pause";
  const rate = tickRate();
  return h("div.clock", { class: state.failure ? "silent" : paused && "paused" },
    h("span.pulse"),
    h("span.tick", {}, "tick ", h("b", { id: "tick" }, count(tick))),
    h("span.rate", {}, state.failure ? "not answering" : paused ? "paused" : rate !== null && `${rate.toFixed(0)}/s`),
    iconButton(toggle, paused ? "Resume (p)" : "Pause (p)", () => act(call("POST", toggle)), { id: toggle, "data-once": true }),
    iconButton("step", "Run one tick (.)", () => act(call("POST", "step")), { id: "step" }));
}

function tools({ editable, file }) {
  const mode = editable ? "editable" : "read-only";
  return h("div.tools", {},
    h("span.badge", { id: "mode" }, file ? fileLabel(file) : mode),
    file?.kind !== "level" && h("button", { id: "download", "aria-label": "Snapshot", title: "Download a snapshot", onclick: () => act(downloadSnapshot()) }, icon("download"), h("span", {}, "Snapshot")),
    h("button.quiet", { "aria-label": "Keys", title: "Keys (?)", onclick: () => update({ helping: true }) }, "?"));
}

function currentView() {
  const { view: name, params } = route();
  const view = viewNamed(name);
  const { data, error } = state.view ?? {};
  const main = (body) => h("main", { key: view.name, class: view.name }, body);
  if (state.view?.name !== view.name) return main(view.drawsEarly && view.draw(undefined, params));
  if (error && !view.showsErrors) return main(empty(`${view.title} cannot be shown`, error.message));
  return main(view.draw(data, params, error));
}

function notice({ text, bad, undo }) {
  return h("div.notice", { id: "notice", class: bad && "bad", role: "alert" },
    text[0].toUpperCase() + text.slice(1),
    undo && h("button", { id: "undo", "data-once": true, onclick: undo }, "Put back"),
    iconButton("close", "Dismiss", () => update({ notice: null })));
}

function tokenForm(failure) {
  const onsubmit = (event) => {
    event.preventDefault();
    const input = event.target.elements.token;
    setToken(input.value.trim());
    input.value = "";
    refresh();
  };
  return h("form.empty", { onsubmit },
    h("strong", {}, "This inspector needs a token"),
    h("p", {}, "The game sets it with inspect.Token."),
    h("input", { name: "token", type: "password", "aria-label": "Token", mounted: (input) => input.focus() }),
    h("button", {}, "Connect"),
    !!givenToken() && h("p.problem", { role: "alert" }, whyRefused(givenToken(), failure)));
}

function whyRefused(token, failure) {
  if (/\p{Cc}/u.test(token)) return `That cannot be sent: ${failure.message}.`;
  const [foreign] = /[^ -~]/u.exec(token) ?? [];
  return `That token is wrong.${foreign ? ` It has “${foreign}” in it: is the keyboard in another layout?` : ""}`;
}
