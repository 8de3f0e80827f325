// Starts the Go replica, and then draws it and passes it the player's orders.

import { createField } from "./field.js";
import { chosenTeam, showLink, showStatus, takeOrder } from "./hud.js";

const canvas = document.getElementById("field");
const restingFrame = 100; // milliseconds, while nothing moves
const aimSteps = { ArrowLeft: [-40, 0], ArrowRight: [40, 0], ArrowUp: [0, -40], ArrowDown: [0, 40] };

async function startReplica() {
  const go = new Go();
  go.env = { SERVER: new URL("sync", location).href.replace(/^http/, "ws") };
  const started = new Promise((resolve) => (globalThis.replicaStarted = resolve));
  const { instance } = await WebAssembly.instantiate(await (await fetch("client.wasm")).arrayBuffer(), go.importObject);
  go.run(instance).then(() => showLink("failed", "The replica has ended; the console says why."));
  return started;
}

const inspect = (unit) => open(unit === "none" ? "inspect/" : `inspect/#/entities?id=${unit}`, "inspector");

function play(replica) {
  const field = createField(canvas, replica);
  let aim = null; // where the keyboard points
  const order = ({ x, y }) => takeOrder() && replica.order(chosenTeam(), x, y);

  canvas.addEventListener("click", (event) => {
    const { x, y } = field.pointAt(event);
    if (event.shiftKey) inspect(replica.nearest(x, y));
    else order({ x, y });
    aim = null;
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && !aimSteps[event.key]) return;
    event.preventDefault();
    const [dx, dy] = field.way(...(aimSteps[event.key] ?? [0, 0]));
    const { x, y } = aim ?? { x: replica.width / 2, y: replica.height / 2 };
    aim = { x: Math.min(Math.max(x + dx, 0), replica.width), y: Math.min(Math.max(y + dy, 0), replica.height) };
    if (event.key === "Enter") order(aim);
  });

  let last = performance.now();
  const advance = () => {
    const now = performance.now();
    replica.advance(now - last);
    last = now;
  };
  const frame = () => {
    advance();
    const sprites = replica.sprites();
    const status = replica.status();
    field.draw(sprites, status.teams, aim);
    showStatus(status);
    if (status.link === "running") requestAnimationFrame(frame);
    else setTimeout(frame, restingFrame);
  };
  frame();
  setInterval(() => document.hidden && advance(), 500); // a hidden tab gets no frames, and the server would drop it
}

startReplica().then(play, (error) => showLink("failed", error.message));
