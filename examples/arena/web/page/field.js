// Draws the battle on a canvas, in the field's own units.

import { teams } from "./teams.js";

// A sprite as the replica writes it.
const spriteBytes = 12;
const [leader, burning, chilled] = [1, 2, 4];

export function createField(canvas, { width, height }) {
  const pen = canvas.getContext("2d", { alpha: false });
  canvas.style.setProperty("--ratio", width / height);

  function fit() {
    const across = Math.round(canvas.clientWidth * devicePixelRatio);
    if (canvas.width !== across) Object.assign(canvas, { width: across, height: Math.round((across * height) / width) });
    pen.setTransform(across / width, 0, 0, across / width, 0, 0);
  }

  return {
    pointAt({ clientX, clientY }) {
      const box = canvas.getBoundingClientRect();
      return { x: ((clientX - box.x) * width) / box.width, y: ((clientY - box.y) * height) / box.height };
    },

    draw(sprites, sides, aim) {
      fit();
      drawGround(pen, width, height);
      drawUnits(pen, readSprites(sprites));
      sides.forEach(({ rally }, team) => rally.left > 0 && drawRally(pen, rally, teams[team].colour));
      if (aim) drawAim(pen, aim);
    },
  };
}

function readSprites(bytes) {
  const view = new DataView(bytes.buffer);
  const units = [];
  for (let at = 0; at < bytes.length; at += spriteBytes) {
    units.push({
      x: view.getFloat32(at, true), y: view.getFloat32(at + 4, true),
      team: bytes[at + 8], flags: bytes[at + 9], bar: bytes[at + 10] / 255,
    });
  }
  return units;
}

function drawGround(pen, width, height) {
  pen.fillStyle = "#0b0e14";
  pen.fillRect(0, 0, width, height);
  pen.fillStyle = "#161b26";
  for (let x = 100; x < width; x += 100) pen.fillRect(x, 0, 1, height);
  for (let y = 100; y < height; y += 100) pen.fillRect(0, y, width, 1);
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
function drawRally(pen, { x, y, left }, colour) {
  const disc = (radius, fill) => {
    pen.fillStyle = fill;
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
    pen.fill();
  };
  disc(130, `${colour}14`);
  disc(22, "#0b0e14e0");
  disc(7, colour);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 3 });
  pen.beginPath();
  pen.arc(x, y, 17, -Math.PI / 2, (2 * left - 0.5) * Math.PI);
  pen.stroke();
}

function drawAim(pen, { x, y }) {
  pen.fillStyle = "#ffffff";
  pen.fillRect(x - 14, y - 1, 28, 2);
  pen.fillRect(x - 1, y - 14, 2, 28);
}
