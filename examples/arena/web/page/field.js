// Draws the battle on a canvas. The field is stretched to the canvas, and is turned
// clockwise on one that is higher than it is wide. What stands on it keeps its shape.

import { teams } from "./teams.js";

// A sprite as the replica writes it.
const spriteBytes = 12;
const [leader, burning, chilled] = [1, 2, 4];
const smallestDot = 0.6; // CSS pixels, so that units can be seen on a phone

export function createField(canvas, { width, height }) {
  const pen = canvas.getContext("2d", { alpha: false });
  canvas.style.setProperty("--ratio", width / height);
  let drawn = {}; // so that a battle that stands still costs nothing
  canvas.addEventListener("contextrestored", () => (drawn = {}));
  const turned = () => canvas.clientHeight > canvas.clientWidth;

  // Has the pen draw in dots, and returns the size of the canvas in those, and where a point of the field is.
  function fit() {
    const { clientWidth, clientHeight } = canvas;
    const pixels = { width: Math.round(clientWidth * devicePixelRatio), height: Math.round(clientHeight * devicePixelRatio) };
    if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
    const dot = Math.max(Math.max(clientWidth, clientHeight) / width, smallestDot);
    pen.setTransform(dot * devicePixelRatio, 0, 0, dot * devicePixelRatio, 0, 0);
    const [across, down] = [clientWidth / dot, clientHeight / dot];
    const place = turned()
      ? (x, y) => ({ x: (1 - y / height) * across, y: (x / width) * down })
      : (x, y) => ({ x: (x / width) * across, y: (y / height) * down });
    return { across, down, place };
  }

  return {
    pointAt({ clientX, clientY }) {
      const box = canvas.getBoundingClientRect();
      const [right, down] = [(clientX - box.x) / box.width, (clientY - box.y) / box.height];
      return turned() ? { x: down * width, y: (1 - right) * height } : { x: right * width, y: down * height };
    },

    // Returns a way across the screen as one across the field.
    way: (right, down) => (turned() ? [down, -right] : [right, down]),

    draw(sprites, sides, aim) {
      const scene = JSON.stringify([sides.map(({ rally }) => [rally.x, rally.y, rally.left]), aim, canvas.clientWidth, canvas.clientHeight, devicePixelRatio]);
      if (scene === drawn.scene && sameBytes(sprites, drawn.sprites)) return;
      drawn = { scene, sprites };
      const view = fit();
      drawGround(pen, view, width, height);
      drawUnits(pen, readSprites(sprites, view.place));
      sides.forEach(({ rally }, team) => rally.left > 0 && drawRally(pen, view.place, rally, teams[team].colour));
      if (aim) drawAim(pen, view.place(aim.x, aim.y));
    },
  };
}

const sameBytes = (a, b) => a.length === b.length && a.every((byte, i) => byte === b[i]);

function readSprites(bytes, place) {
  const view = new DataView(bytes.buffer);
  const units = [];
  for (let at = 0; at < bytes.length; at += spriteBytes) {
    const { x, y } = place(view.getFloat32(at, true), view.getFloat32(at + 4, true));
    units.push({ x, y, team: bytes[at + 8], flags: bytes[at + 9], bar: bytes[at + 10] / 255 });
  }
  return units;
}

function drawGround(pen, { across, down, place }, width, height) {
  pen.fillStyle = "#0b0e14";
  pen.fillRect(0, 0, across + 1, down + 1);
  pen.fillStyle = "#161b26";
  const line = (from, to) => pen.fillRect(from.x, from.y, to.x - from.x || 1, to.y - from.y || 1);
  for (let x = 100; x < width; x += 100) line(place(x, 0), place(x, height));
  for (let y = 100; y < height; y += 100) line(place(0, y), place(width, y));
}

// Goes colour by colour, since changing the fill costs more than a rectangle does.
function drawUnits(pen, units) {
  const layer = (colour, draw) => {
    pen.fillStyle = colour;
    for (const unit of units) draw(unit);
  };
  const base = units.length > 5000 ? 3 : 4;
  const sizeOf = ({ flags }) => (flags & leader ? base + 3 : base);
  const square = ({ x, y }, size) => pen.fillRect(x - size / 2, y - size / 2, size, size);
  const bar = (unit, fill) => {
    const length = sizeOf(unit) * 2 + 1;
    if (unit.bar < 1) pen.fillRect(unit.x - length / 2, unit.y - sizeOf(unit) / 2 - 3.5, length * fill, 1.6);
  };
  layer("#ff5a1f70", (unit) => unit.flags & burning && square(unit, sizeOf(unit) + 6));
  layer("#bfeaff50", (unit) => unit.flags & chilled && square(unit, sizeOf(unit) + 6));
  teams.forEach(({ colour }, team) => layer(colour, (unit) => unit.team === team && square(unit, sizeOf(unit))));
  layer("#ffffff", (unit) => unit.flags & leader && square(unit, 2.5));
  layer("#3a4152", (unit) => bar(unit, 1));
  layer("#d9e2f2", (unit) => unit.bar >= 0.35 && bar(unit, unit.bar));
  layer("#ff4d4d", (unit) => unit.bar < 0.35 && bar(unit, unit.bar));
}

// The ring runs down as the order does.
function drawRally(pen, place, rally, colour) {
  const { x, y } = place(rally.x, rally.y);
  const reach = place(rally.x + 130, rally.y + 130);
  const disc = (fill, across, down = across) => {
    pen.fillStyle = fill;
    pen.beginPath();
    pen.ellipse(x, y, across, down, 0, 0, 2 * Math.PI);
    pen.fill();
  };
  disc(`${colour}14`, Math.abs(reach.x - x), Math.abs(reach.y - y));
  disc("#0b0e14e0", 22);
  disc(colour, 7);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 3 });
  pen.beginPath();
  pen.arc(x, y, 17, -Math.PI / 2, (2 * rally.left - 0.5) * Math.PI);
  pen.stroke();
}

function drawAim(pen, { x, y }) {
  pen.fillStyle = "#ffffff";
  pen.fillRect(x - 14, y - 1, 28, 2);
  pen.fillRect(x - 1, y - 14, 2, 28);
}
