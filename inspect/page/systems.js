import { get } from "./api.js";
import { h } from "./dom.js";
import { count, duration, plural, shortName } from "./format.js";
import { state } from "./state.js";
import { sparkline } from "./trends.js";
import { componentChip, meter, stat, table } from "./widgets.js";

const rates = { tick: "every tick", frame: "every frame", once: "once", "state change": "on a change of state" };
const repeats = ({ rate }) => rate === "tick" || rate === "frame";

export const systems = {
  name: "systems",
  title: "Systems",
  offered: (overview) => overview.systems,
  load: () => get("systems"),

  draw({ phases, plugins, step, droppedTicks }) {
    const meanOf = (rate) => phases.reduce((sum, phase) => sum + (phase.rate === rate ? phase.mean : 0), 0);
    const slowest = Math.max(...phases.filter(repeats).flatMap((phase) => phase.systems.map(({ mean }) => mean)));
    const headings = ["system", "plugin", "waits for", "writes", "reads", ">mean", "", "recent", ">max", ">runs"];
    const rowsOf = (phase) => [phaseRow(phase), phase.systems.map((system) => systemRow(phase, system, slowest))];
    return h("div.sheet", {},
      h("div.stats", {},
        stat("a tick takes", duration(meanOf("tick"))),
        stat(`share of the ${duration(step)} step`, `${((100 * meanOf("tick")) / step).toFixed(1)}%`),
        stat("a frame adds", duration(meanOf("frame"))),
        stat("dropped ticks", count(droppedTicks)),
        stat("plugins", count(plugins.length))),
      h("div.card.scroll", {}, table(headings, phases.map(rowsOf))));
  },
};

function phaseRow({ name, rate, systems, mean, max, runs }) {
  return h("tr.phase", {},
    h("th", { colspan: 5, scope: "rowgroup" }, name, h("span.summary", {}, `${rates[rate] ?? rate} · ${plural(systems.length, "system")}`)),
    h("td.number", {}, duration(mean)),
    h("td", { colspan: 2 }),
    h("td.number", {}, duration(max)),
    h("td.number", {}, count(runs)));
}

function systemRow(phase, { name, plugin, reads, writes, after, exclusive, conditional, mean, max, runs }, slowest) {
  return h("tr", { "data-name": name },
    h("td", {}, name, conditional && h("span.badge", {}, "conditional")),
    h("td.hint", {}, plugin),
    h("td.hint.after", {}, after.join(", ")),
    h("td.access", {}, exclusive ? h("span.badge", {}, "the whole group") : writes.map(accessChip)),
    h("td.access", {}, !exclusive && reads.map(accessChip)),
    h("td.number", {}, duration(mean)),
    h("td", {}, repeats(phase) && meter(mean / slowest)),
    h("td", {}, repeats(phase) && sparkline(`${phase.name}/${name}`)),
    h("td.number.hint", {}, duration(max)),
    h("td.number.hint", {}, count(runs)));
}

// The plan names a component by its Go type, and anything else as in "event game.Hit".
function accessChip(subject) {
  const component = state.overview.components.find(({ type }) => type === subject);
  return component ? componentChip(component.name) : h("span.chip.tag", { title: subject }, shortName(subject).replace(/\w+\./g, ""));
}
