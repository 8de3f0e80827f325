// Draws a scene on the canvas, in the field's own units.

const [mine, theirs] = ["#5ee0a0", "#ff8a65"];

export function draw(canvas, game, scene, controls) {
  const pen = canvas.getContext("2d", { alpha: false });
  const across = Math.round(canvas.clientWidth * devicePixelRatio);
  if (canvas.width !== across) Object.assign(canvas, { width: across, height: Math.round((across * game.height) / game.width) });
  pen.setTransform(across / game.width, 0, 0, across / game.width, 0, 0);
  pen.fillStyle = "#0b0e14";
  pen.fillRect(0, 0, game.width, game.height);
  pen.fillStyle = "#3a4458";
  for (const { x, y, w, h } of scene.walls) pen.fillRect(x, y, w, h);
  for (const thing of scene.things) {
    pen.save();
    pen.translate(thing.x, thing.y);
    pen.fillStyle = pen.strokeStyle = thing.mine ? mine : theirs;
    painters[thing.kind](pen, thing, game, controls);
    pen.restore();
  }
}

function disc(pen, radius) {
  pen.beginPath();
  pen.arc(0, 0, radius, 0, 2 * Math.PI);
  pen.fill();
}

const painters = {
  bullet: (pen) => disc(pen, 3),

  medkit(pen) {
    pen.fillStyle = "#f2f5fa";
    pen.fillRect(-9, -3, 18, 6);
    pen.fillRect(-3, -9, 6, 18);
  },

  fighter(pen, fighter, { radius, fullHealth }, { aimX, aimY }) {
    pen.globalAlpha = fighter.down ? 0.35 : 1;
    disc(pen, radius - 4);
    pen.lineWidth = 2.5;
    pen.beginPath();
    pen.arc(0, 0, radius - 1, -Math.PI / 2, Math.PI * ((2 * fighter.health) / fullHealth - 0.5));
    pen.stroke();
    if (fighter.mine) {
      pen.save();
      pen.rotate(Math.atan2(aimY - fighter.y, aimX - fighter.x));
      pen.fillRect(0, -2.5, radius + 8, 5);
      pen.restore();
    }
    Object.assign(pen, { fillStyle: "#0b0e14", font: "bold 12px system-ui", textAlign: "center", textBaseline: "middle" });
    pen.fillText(fighter.score, 0, 1);
  },
};
