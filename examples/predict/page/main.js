// Runs the Go client once a frame, and connects it to the controls, the settings and the canvas.

import { createControls } from "./controls.js";
import { draw } from "./field.js";

const byId = (id) => document.getElementById(id);
const aids = ["prediction", "smoothing", "interpolation", "compensation", "repeats"];
const pitches = { shot: 220, heal: 660 };

function show(id, value) {
  if (byId(id).textContent !== String(value)) byId(id).textContent = value;
}

async function startClient() {
  const go = new Go();
  go.env = { SERVER: new URL("play", location).href.replace(/^http/, "ws") };
  const { instance } = await WebAssembly.instantiateStreaming(fetch("client.wasm"), go.importObject);
  return new Promise((started, failed) => {
    globalThis.clientStarted = started;
    go.run(instance).then(() => failed(new Error("it stopped")));
  });
}

function configure(client) {
  const [delay, loss] = [byId("delay").valueAsNumber, byId("loss").valueAsNumber];
  show("delay-shown", `${delay} ms`);
  show("loss-shown", `${loss}%`);
  client.configure({ delay, loss, ...Object.fromEntries(aids.map((aid) => [aid, byId(aid).checked])) });
}

let audio;
function play(sound) {
  if (!byId("sound").checked) return;
  audio ??= new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: pitches[sound], type: "triangle" });
  tone.connect(new GainNode(audio, { gain: 0.1 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.06);
}

let shots = 0;
function report(scene) {
  const me = scene.things.find((thing) => thing.mine && thing.kind === "fighter");
  shots += scene.sounds.filter((sound) => sound === "shot").length;
  show("message", me ? "" : scene.problem ? `Not connected, and trying again: ${scene.problem}` : "Connecting…");
  show("score", me?.score ?? "–");
  show("shots", shots);
  show("position", me ? `${Math.round(me.x)}, ${Math.round(me.y)}` : "–");
  show("round-trip", me ? `${scene.roundTrip} ms` : "–");
  show("ahead", me ? scene.ahead : "–");
  show("corrections", scene.corrections);
}

function run(client) {
  const readControls = createControls(byId("field"), client);
  byId("settings").addEventListener("input", () => configure(client));
  configure(client);
  let last;
  requestAnimationFrame(function frame(now) {
    const controls = readControls();
    const scene = client.frame(now - (last ?? now), controls);
    last = now;
    draw(byId("field"), client, scene, controls);
    scene.sounds.forEach(play);
    report(scene);
    requestAnimationFrame(frame);
  });
}

startClient().then(run, (error) => show("message", `The client did not start: ${error.message}`));
