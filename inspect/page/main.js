// Loads what the address asks for and draws it, again and again while the page is visible.

import { adoptToken, get } from "./api.js";
import { render } from "./dom.js";
import { handleKey } from "./keys.js";
import { route } from "./route.js";
import { shell } from "./shell.js";
import { on, state, update } from "./state.js";
import { recordTrends } from "./trends.js";
import { viewNamed } from "./views.js";

const refreshEvery = 250; // milliseconds
const lookAtFileEvery = 500;
const retryEvery = 1500;

let timer;
let latest = 0;

const settled = (request) => request.then((data) => ({ data }), (error) => ({ error }));

async function load() {
  const { view: name, params } = route();
  const view = viewNamed(name);
  const id = params.get("id");
  const [overview, shown, entity] = await Promise.all([
    get("overview"),
    settled(view.load?.(params) ?? Promise.resolve()),
    id && settled(get("entity", { id })),
  ]);
  const lastSeen = id && state.entity?.id === id ? state.entity.data : undefined; // stays on show if it dies
  return { overview, view: { name: view.name, ...shown }, entity: id ? { id, data: lastSeen, ...entity } : null, failure: null };
}

async function poll() {
  clearTimeout(timer);
  const mine = ++latest;
  const loaded = await load().catch((failure) => ({ failure }));
  if (mine !== latest) return;
  if (loaded.overview) recordTrends(loaded);
  update(loaded);
  const file = loaded.overview?.file;
  if (document.hidden || (file && !file.modified)) return;
  timer = setTimeout(poll, loaded.failure ? retryEvery : file ? lookAtFileEvery : refreshEvery);
}

function arrive() {
  adoptToken();
  update({ editing: null, notice: null });
  poll();
}

on("redraw", () => {
  document.title = [state.overview?.title, "Orrery inspector"].filter(Boolean).join(" · ");
  render(document.getElementById("app"), shell());
});
on("refresh", poll);
addEventListener("hashchange", arrive);
addEventListener("keydown", handleKey);
document.addEventListener("visibilitychange", () => document.hidden || poll());
arrive();
