
// A parallel projection, so that one scale bar holds for the whole picture.

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

function corners([low, high]) {
  return Array.from({ length: 8 }, (_, n) => low.map((value, a) => ((n >> a) & 1 ? high[a] : value)));
}

// To the right, upwards, and towards the eye.
function axesOf(yaw, pitch) {
  const sy = Math.sin(yaw), cy = Math.cos(yaw), sp = Math.sin(pitch), cp = Math.cos(pitch);
  return [[cy, sy, 0], [-sy * sp, cy * sp, cp], [sy * cp, -cy * cp, sp]];
}

class Camera {
  yaw = 0;
  pitch = 0;
  target = [0, 0, 0];
  spanM = 1; // From the picture's foot to its top.

  constructor(canvas) {
    this.canvas = canvas;
  }

  get size() {
    return [this.canvas.clientWidth || 1, this.canvas.clientHeight || 1];
  }

  get pixelM() {
    return this.spanM / this.size[1];
  }

  get axes() {
    return axesOf(this.yaw, this.pitch);
  }

  // A function from a place to its pixel on the page and its nearness.
  projection() {
    const [right, up, eye] = this.axes, [width, height] = this.size, { pixelM, target } = this;
    return (x, y, z) => {
      const offset = [x - target[0], y - target[1], z - target[2]];
      return [width / 2 + dot(offset, right) / pixelM, height / 2 - dot(offset, up) / pixelM, dot(offset, eye)];
    };
  }

  fit(box, margin = 1.04) {
    this.target = box[0].map((low, a) => (low + box[1][a]) / 2);
    const [across, up] = this.axes.map((axis) => {
      const along = corners(box).map((corner) => dot(corner, axis));
      return Math.max(...along) - Math.min(...along);
    });
    this.spanM = Math.max(margin * Math.max(up, (across * this.size[1]) / this.size[0]), 0.01);
  }

  orbit(dx, dy) {
    this.yaw -= 0.006 * dx;
    this.pitch = clamp(this.pitch + 0.006 * dy, -Math.PI / 2, Math.PI / 2);
  }

  pan(dx, dy) {
    const [right, up] = this.axes;
    this.target = this.target.map((value, a) => value + (dy * up[a] - dx * right[a]) * this.pixelM);
  }

  // The spot at (dx, dy) from the picture's middle stays where it is.
  zoom(factor, dx = 0, dy = 0) {
    this.pan(-dx, -dy);
    this.spanM = clamp(this.spanM / factor, 0.01, 1e8);
    this.pan(dx, dy);
  }
}

// Mouse, fingers and keys. A press that does not move is a click.
function steer(camera, { moved, clicked, keys }) {
  const canvas = camera.canvas, pointers = new Map();
  let travelled = 0, pageWheeled = -Infinity;
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, [event.clientX, event.clientY]);
    travelled = pointers.size > 1 ? Infinity : 0;
  });
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId), now = [event.clientX, event.clientY];
    if (!before) return;
    const dx = now[0] - before[0], dy = now[1] - before[1];
    const other = [...pointers.values()].find((place) => place !== before);
    pointers.set(event.pointerId, now);
    travelled += Math.hypot(dx, dy);
    if (other) {
      const gap = (place) => Math.hypot(place[0] - other[0], place[1] - other[1]) || 1;
      camera.pan(dx / 2, dy / 2);
      camera.zoom(gap(now) / gap(before));
    } else if (event.shiftKey || event.buttons & 6) camera.pan(dx, dy);
    else camera.orbit(dx, dy);
    moved();
  });
  for (const name of ["pointerup", "pointercancel"]) {
    canvas.addEventListener(name, (event) => pointers.delete(event.pointerId));
  }
  for (const name of ["click", "dblclick"]) {
    canvas.addEventListener(name, (event) => travelled < 5 && clicked(event.offsetX, event.offsetY, name === "dblclick"));
  }
  // A reader who is scrolling down the page is not caught by the view on the way.
  addEventListener("wheel", (event) => {
    if (!event.defaultPrevented) pageWheeled = event.timeStamp;
  }, { passive: true });
  canvas.addEventListener("wheel", (event) => {
    if (event.timeStamp - pageWheeled < 400) return;
    event.preventDefault();
    const [width, height] = camera.size, pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    camera.zoom(Math.exp(-0.002 * pixels), event.offsetX - width / 2, event.offsetY - height / 2);
    moved();
  }, { passive: false });
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] }[event.key];
    const factor = { "+": 1.3, "=": 1.3, "-": 1 / 1.3 }[event.key];
    const action = keys[event.key] ?? keys[event.key.toLowerCase()];
    if (event.ctrlKey || event.metaKey || event.altKey || !(step || factor || action)) return;
    event.preventDefault();
    if (action) action();
    else if (factor) camera.zoom(factor);
    else if (event.shiftKey) camera.pan(...step);
    else camera.orbit(...step);
    moved();
  });
}
