// The team buttons and the figures around the field.

import { teams } from "./teams.js";

const byId = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en-US");

let chosen = 0;
let traffic = { at: performance.now(), received: 0 };

const buttons = teams.map(({ name, colour }, team) => {
  const button = byId("team").content.firstElementChild.cloneNode(true);
  button.id = name.toLowerCase();
  button.style.setProperty("--team", colour);
  button.querySelector(".name").textContent = name;
  button.addEventListener("click", () => choose(team));
  return byId("teams").appendChild(button);
});

function choose(team) {
  chosen = team;
  buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === team));
}

choose(0);
addEventListener("keydown", ({ key }) => {
  if (teams[key - 1]) choose(key - 1);
});

export const chosenTeam = () => chosen;

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const showMessage = (text) => setText(byId("message"), text);

export function showStatus({ client, problem, tick, bars, roundTrip, received, teams: sides }) {
  showMessage(problem ? `No connection: ${problem}` : client ? "" : "Connecting…");
  sides.forEach(({ units, kills, rally }, team) => {
    const set = (part, text) => setText(buttons[team].querySelector(part), text);
    set(".units", `${count(units)} units`);
    set(".kills", `${count(kills)} kills`);
    set(".order", rally.left > 0 ? `rallying at ${rally.x.toFixed(0)}, ${rally.y.toFixed(0)}` : "roaming");
  });
  setText(byId("tick"), count(tick));
  setText(byId("bars"), count(bars));
  const now = performance.now();
  if (now - traffic.at < 1000) return;
  setText(byId("round-trip"), `${roundTrip.toFixed(0)} ms`);
  setText(byId("traffic"), `${count(Math.round((received - traffic.received) / (now - traffic.at)))} kB/s`);
  traffic = { at: now, received };
}
