import { get } from "./api.js";
import { h } from "./dom.js";
import { count, duration, plural, shortName } from "./format.js";
import { hrefWith } from "./route.js";
import { state } from "./state.js";
import { sparkline } from "./trends.js";
import { componentChip, meter, stat, table } from "./widgets.js";

const rates = { tick: "every tick", frame: "every frame", once: "once", "state change": "on a change of state" };
const measures = ["mean", "max", "runs"];
const repeats = ({ rate }) => rate === "tick" || rate === "frame";

export const systems = {
  name: "systems",
  title: "Systems",
  offered: (overview) => overview.systems,
  load: () => get("systems"),

  draw({ phases, plugins, step, droppedTicks }, params) {
    const meanOf = (rate) => phases.reduce((sum, phase) => sum + (phase.rate === rate ? phase.mean : 0), 0);
    const slowest = Math.max(...phases.filter(repeats).flatMap((phase) => phase.systems.map(({ mean }) => mean)));
    const sort = measures.find((measure) => measure === params.get("sort"));
    const sorter = (measure, label = measure) => h("th.number", { scope: "col", "aria-sort": measure === sort && "descending" },
      h("a", { href: hrefWith({ sort: measure === sort ? null : measure }), title: measure === sort ? "Back to the order of the plan" : `Sort by ${measure}`, "data-sort": measure }, label));
    const headings = ["system", sorter("mean", "a run"), "", "recent", sorter("max"), sorter("runs"), "writes", "reads", sort ? "phase" : "waits for", "plugin"];
    const all = phases.flatMap((phase) => phase.systems.map((system) => ({ phase, system })));
    const rows = sort
      ? all.toSorted((a, b) => b.system[sort] - a.system[sort]).map(({ phase, system }) => systemRow(phase, system, slowest, phase.name))
      : phases.map((phase) => [phaseRow(phase), phase.systems.map((system) => systemRow(phase, system, slowest, system.after.join(", ")))]);
    return h("div.sheet", {},
      h("div.stats", {},
        stat("a tick takes", duration(meanOf("tick"))),
        stat(`share of the ${duration(step)} step`, `${((100 * meanOf("tick")) / step).toFixed(1)}%`),
        stat("a frame adds", duration(meanOf("frame"))),
        stat("dropped ticks", count(droppedTicks)),
        stat("plugins", count(plugins.length))),
      h("div.card.scroll", {}, table(headings, rows, { class: sort && "holds" })));
  },
};

function phaseRow({ name, rate, systems, mean, max, runs }) {
  return h("tr.phase", {},
    h("th", { scope: "rowgroup" }, name),
    h("td.number", {}, duration(mean)),
    h("td", { colspan: 2 }),
    h("td.number", {}, duration(max)),
    h("td.number", {}, count(runs)),
    h("td", { colspan: 4 }, h("span.summary", {}, `${rates[rate] ?? rate} · ${plural(systems.length, "system")}`)));
}

function systemRow(phase, { name, plugin, reads, writes, queues, exclusive, conditional, mean, max, runs }, slowest, place) {
  const queued = h("span.queued", { title: "What its commands have changed so far" }, h("span.hint", {}, "queues "), queues.map(accessChip));
  return h("tr", { "data-name": name },
    h("td", {}, name, conditional && h("span.badge", {}, "conditional")),
    h("td.number", {}, runs > 0 ? duration(mean) : "–"),
    h("td", {}, repeats(phase) && meter(mean / slowest)),
    h("td", {}, repeats(phase) && sparkline(`${phase.name}/${name}`)),
    h("td.number.hint", {}, runs > 0 ? duration(max) : "–"),
    h("td.number.hint", {}, count(runs)),
    h("td.access.writes", {}, exclusive && h("span.badge", {}, "the whole group"), writes.map(accessChip), queues.length > 0 && queued),
    h("td.access.reads", {}, reads.map(accessChip)),
    h("td.hint.after", {}, place),
    h("td.hint", {}, plugin));
}

// The plan names a component by its Go type, and anything else as in "event game.Hit".
function accessChip(subject) {
  const component = state.overview.components.find(({ type }) => type === subject);
  return component ? componentChip(component.name) : h("span.chip.tag", { title: subject }, shortName(subject).replace(/\w+\./g, ""));
}
