// Turns keys, the mouse and touches into the controls of one frame.

const directions = {
  KeyA: [-1, 0], KeyD: [1, 0], KeyW: [0, -1], KeyS: [0, 1],
  ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1],
};
const deadZone = 12; // pixels that a thumb moves before it walks

export function createControls(canvas, { width, height }) {
  const held = new Set();
  const pressed = new Set(); // since the last frame, which a short press can fall between
  let aim = { x: width / 2, y: height / 2 };
  let thumb;

  function press(control) {
    held.add(control);
    pressed.add(control);
  }

  function pointAt({ clientX, clientY }) {
    const box = canvas.getBoundingClientRect();
    return { x: ((clientX - box.x) * width) / box.width, y: ((clientY - box.y) * height) / box.height };
  }

  addEventListener("keydown", (event) => {
    const worksASetting = event.target instanceof HTMLInputElement && !event.code.startsWith("Key");
    const isControl = event.code in directions || event.code === "Space";
    if (!isControl || worksASetting || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(event.code);
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());

  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    if (event.pointerType === "touch" && !thumb && pointAt(event).x < width / 2) {
      thumb = { id: event.pointerId, from: event, to: event };
    } else if (event.button === 0) {
      aim = pointAt(event);
      press("Pointer");
    }
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.pointerId === thumb?.id) {
      thumb.to = event;
      thumb.walked ||= dragged("clientX") !== 0 || dragged("clientY") !== 0;
    } else {
      aim = pointAt(event);
    }
  });
  canvas.addEventListener("pointerup", (event) => {
    if (event.pointerId !== thumb?.id || thumb.walked) return;
    aim = pointAt(event); // it was a tap
    pressed.add("Pointer");
  });
  canvas.addEventListener("lostpointercapture", (event) => {
    if (event.pointerId === thumb?.id) thumb = undefined;
    else held.delete("Pointer");
  });

  function dragged(axis) {
    const distance = thumb ? thumb.to[axis] - thumb.from[axis] : 0;
    return Math.abs(distance) > deadZone ? Math.sign(distance) : 0;
  }

  return () => {
    const active = new Set([...held, ...pressed]);
    pressed.clear();
    let [x, y] = [dragged("clientX"), dragged("clientY")];
    for (const control of active) {
      const [across, down] = directions[control] ?? [0, 0];
      [x, y] = [x + across, y + down];
    }
    return { x: Math.sign(x), y: Math.sign(y), fire: active.has("Space") || active.has("Pointer"), aimX: aim.x, aimY: aim.y };
  };
}
