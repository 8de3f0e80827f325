// The team buttons and the figures around the field.

import { teams } from "./teams.js";

const byId = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en-US");

// What the page says in each state of its link to the server, and what it adds when an order is given then.
const notSent = "Your order was not sent.";
const links = {
  running: { says: "" },
  paused: { says: "The battle is paused.", ofOrder: "Your order waits for its next tick." },
  connecting: { says: "Connecting…", ofOrder: notSent },
  silent: { says: "The server is not answering.", ofOrder: notSent },
  lost: { says: "No connection to the server. Trying again…", ofOrder: notSent },
  outdated: { says: "The server has another version. Reload the page.", ofOrder: notSent },
  failed: { says: "The page has stopped. Reload it.", ofOrder: notSent },
};

let link = "connecting";
let ordered = false; // in this tick and this state of the link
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
addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
  if (teams[key - 1] && !ctrlKey && !metaKey && !altKey) choose(key - 1);
});

export const chosenTeam = () => chosen;

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const answering = () => link === "running" || link === "paused";

// The cause is for whoever points at the message.
export function showLink(state, cause) {
  if (state !== link) ordered = false;
  link = state;
  document.body.dataset.link = link;
  const { says, ofOrder } = links[link];
  setText(byId("message"), ordered && ofOrder ? `${says} ${ofOrder}` : says);
  byId("message").title = cause;
}

// Tells the player what becomes of an order, and reports whether to send it.
export function takeOrder() {
  ordered = true;
  showLink(link, byId("message").title);
  return answering();
}

export function showStatus({ link: state, cause, tick, bars, roundTrip, received, teams: sides }) {
  if (byId("tick").textContent !== count(tick)) ordered = false;
  showLink(state, cause);
  sides.forEach(({ units, kills, rally }, team) => {
    const set = (part, text) => setText(buttons[team].querySelector(part), text);
    set(".units", `${count(units)} units`);
    set(".kills", `${count(kills)} kills`);
    set(".order", rally.left > 0 ? `rallying at ${rally.x.toFixed(0)}, ${rally.y.toFixed(0)}` : "roaming");
  });
  setText(byId("tick"), count(tick));
  setText(byId("bars"), count(bars));
  const now = performance.now();
  if (!answering()) {
    setText(byId("round-trip"), "–");
    setText(byId("traffic"), "–");
    traffic = { at: now, received };
  }
  if (now - traffic.at < 1000) return;
  setText(byId("round-trip"), `${roundTrip.toFixed(0)} ms`);
  setText(byId("traffic"), `${count(Math.round((received - traffic.received) / (now - traffic.at)))} kB/s`);
  traffic = { at: now, received };
}
