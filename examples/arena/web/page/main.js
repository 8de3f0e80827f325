// Starts the Go replica, and then draws it and passes it the player's orders.

import { createField } from "./field.js";
import { chosenTeam, showMessage, showStatus } from "./hud.js";

const canvas = document.getElementById("field");
const aimSteps = { ArrowLeft: [-40, 0], ArrowRight: [40, 0], ArrowUp: [0, -40], ArrowDown: [0, 40] };

async function startReplica() {
  const go = new Go();
  go.env = { SERVER: new URL("sync", location).href.replace(/^http/, "ws") };
  const started = new Promise((resolve) => (globalThis.replicaStarted = resolve));
  const { instance } = await WebAssembly.instantiate(await (await fetch("client.wasm")).arrayBuffer(), go.importObject);
  go.run(instance).then(() => showMessage("The replica has stopped; the console says why."));
  return started;
}

function play(replica) {
  const field = createField(canvas, replica);
  let aim = null; // where the keyboard points

  canvas.addEventListener("click", (event) => {
    const { x, y } = field.pointAt(event);
    if (event.shiftKey) open(`inspect/#/entities?id=${replica.nearest(x, y)}`, "inspector");
    else replica.order(chosenTeam(), x, y);
    aim = null;
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && !aimSteps[event.key]) return;
    const [dx, dy] = aimSteps[event.key] ?? [0, 0];
    const { x, y } = aim ?? { x: replica.width / 2, y: replica.height / 2 };
    aim = { x: Math.min(Math.max(x + dx, 0), replica.width), y: Math.min(Math.max(y + dy, 0), replica.height) };
    if (event.key === "Enter") replica.order(chosenTeam(), aim.x, aim.y);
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
    requestAnimationFrame(frame);
  };
  frame();
  setInterval(() => document.hidden && advance(), 500); // a hidden tab gets no frames, and the server would drop it
}

startReplica().then(play, (error) => showMessage(`The replica did not start: ${error.message}`));
