// Loads what the address asks for and draws it, again and again while the page is visible.

import { abandonReads, adoptToken, get } from "./api.js";
import { holdEntity, loadEntity } from "./detail.js";
import { render } from "./dom.js";
import { aimsAtList, aimsAtPanel } from "./hold.js";
import { handleKey } from "./keys.js";
import { loadParts } from "./parts.js";
import { hrefWith, route } from "./route.js";
import { shell } from "./shell.js";
import { announceNewRun, on, state, update } from "./state.js";
import { recordTrends } from "./trends.js";
import { viewNamed } from "./views.js";

// Milliseconds.
const refreshEvery = 250;
const lookAtFileEvery = 500;
const retryEvery = 1500;
const silenceAfter = 2000;

let timer;
let watchdog = null;
let latest = 0;
let acted = false; // the user has changed something, whose result no pointer may hold back

const settled = (request) => request.then((data) => ({ data }), (error) => ({ error }));

async function load() {
  const { view: name, params } = route();
  const view = viewNamed(name);
  const address = hrefWith({ id: null });
  const [overview, shown, entity] = await Promise.all([
    get("overview"),
    settled(view.load?.(params) ?? Promise.resolve()),
    params.has("id") ? loadEntity(params.get("id")) : null,
    loadParts(),
  ]);
  return { overview, view: { name: view.name, address, ...shown }, entity, failure: null };
}

function holdStill(loaded) {
  if (acted || loaded.overview.paused) return loaded;
  const { view, entity } = loaded;
  const held = aimsAtList() && view.data && state.view?.data && view.address === state.view.address;
  const data = held ? (viewNamed(view.name).hold?.(state.view.data, view.data) ?? state.view.data) : view.data;
  return { ...loaded, view: { ...view, data, held }, entity: aimsAtPanel() ? holdEntity(state.entity, entity) : entity };
}

// A stopped process leaves its connections open, so no request fails.
function expectAnswer() {
  watchdog ??= setTimeout(() => state.failure || update({ failure: new Error("the game is not answering") }), silenceAfter);
}

async function poll() {
  clearTimeout(timer);
  abandonReads();
  const mine = ++latest;
  const began = performance.now();
  if (!state.overview?.file) expectAnswer();
  const loaded = await load().catch((failure) => ({ failure }));
  if (mine !== latest) return;
  clearTimeout(watchdog);
  watchdog = null;
  if (state.overview && loaded.overview && loaded.overview.run !== state.overview.run) return startAfresh(loaded.overview);
  if (loaded.overview) recordTrends(loaded);
  update(loaded.overview ? holdStill(loaded) : loaded);
  acted = false;

  const file = loaded.overview?.file;
  if (document.hidden || (file && !file.modified)) return;
  const usual = loaded.failure ? retryEvery : file ? lookAtFileEvery : refreshEvery;
  const sparing = Math.min(2 * (performance.now() - began), retryEvery); // costly requests leave the game most of its time
  timer = setTimeout(poll, Math.max(usual, sparing));
}

// Drops all that was known of the run before, above all its handles.
function startAfresh(overview) {
  const processOf = ({ run }) => run?.split(".")[0];
  const what = processOf(overview) === processOf(state.overview) ? "loaded another state" : "restarted";
  const text = `The game has ${what}.${state.editing ? " Your edit was not made." : ""}`;
  history.replaceState(null, "", hrefWith({ id: null, of: null, root: null, tick: null, offset: null }));
  announceNewRun();
  update({ overview, view: null, entity: null, editing: null, failure: null, notice: { text } });
  poll();
}

function arrive() {
  adoptToken();
  update({ editing: null, notice: null });
  document.querySelector(".tabs [aria-current]")?.scrollIntoView({ block: "nearest" });
  poll();
}

on("redraw", () => {
  document.title = [state.overview?.title, "Orrery inspector"].filter(Boolean).join(" · ");
  render(document.getElementById("app"), shell());
  const panel = document.getElementById("panel");
  if (state.wantsPanel && panel) {
    state.wantsPanel = false;
    panel.focus();
  }
});
on("refresh", () => {
  acted = true;
  poll();
});
addEventListener("hashchange", arrive);
addEventListener("keydown", handleKey);
document.addEventListener("visibilitychange", () => document.hidden || poll());
arrive();
