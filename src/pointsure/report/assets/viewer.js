
// The controls. Without WebGL 2 nothing here runs, and the page keeps its still.

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];

function worded(field, value) {
  if (Number.isNaN(value)) return field.missing || "none";
  if (field.coded) return field.codes[value]?.[0] ?? String(value);
  const decimals = field.name === "set_size" ? 0 : field.unit !== "mm" ? 3 : field.high < 2 ? 2 : 1;
  return `${value.toFixed(decimals)} ${field.unit}`.trim();
}

// The slider hides the best points first. It goes on past the end of a scale that is only a limit.
function threshold(field, share, switchedOff) {
  if (field.coded) return ["Click the legend to hide a kind", (value) => !switchedOff.has(value)];
  if (!share) return ["Threshold: all points", () => true];
  const limited = (value) => `${+value.toPrecision(3)} ${field.unit}`.trim();
  if (field.worse === "low") {
    const limit = +(1 - share).toPrecision(3);
    return [`Only under ${limited(limit)}`, (value) => value < limit];
  }
  const limit = +(share * field.high * (field.unit === "mm" ? 4 : 1)).toPrecision(3);
  return [`Only over ${field.worse === "far" ? "±" : ""}${limited(limit)}`, (value) => Math.abs(value) > limit];
}

// The point that is seen at a pixel, or else the closest beside it.
function pick(points, colours, camera, x, y, widthOf) {
  const project = camera.projection(), { positions } = points;
  let found = null, best = -Infinity, covered = false;
  for (let i = 0; i < points.count; i++) {
    if (colours[4 * i + 3] !== SHOWN) continue;
    const [px, py, nearness] = project(positions[3 * i], positions[3 * i + 1], positions[3 * i + 2]);
    const gap = Math.hypot(px - x, py - y), covers = gap <= 10 && gap <= widthOf(i) / 2;
    const score = covers ? nearness : -gap;
    if (gap > 10 || (covered && !covers)) continue;
    if (score > best || covers !== covered) [found, best, covered] = [i, score, covers];
  }
  return found;
}

function describe(points, i) {
  const rows = i === null ? [] : [
    ...points.place(i).map((value, a) => ["xyz"[a], value.toFixed(4)]),
    ...points.fields.filter((f) => f.name !== "judged_mm").map((f) => [f.title, worded(f, f.values[i])]),
  ];
  const cell = (textContent, n) => Object.assign(document.createElement(n ? "dd" : "dt"), { textContent });
  byId("picked").replaceChildren(...rows.flatMap((row) => row.map(cell)));
  byId("picked").hidden = i === null;
}

async function start() {
  const canvas = byId("scene"), [slider, cut, worst] = ["threshold", "cut", "worst"].map(byId);
  const gl = canvas.getContext("webgl2", { antialias: false, depth: false, preserveDrawingBuffer: true });
  if (!gl || !window.DecompressionStream) return;
  const points = await loadPoints(JSON.parse(byId("points").textContent));
  const painter = new Painter(gl, points), camera = new Camera(canvas), switchedOff = new Set();
  const [lowZ, highZ] = points.box.map((corner) => corner[2]);
  let colours = null, stale = true, waiting = false, region = null, picked = null;

  const placeOf = (i) => [...points.positions.subarray(3 * i, 3 * i + 3)];
  const cutZ = () => (cut.value === cut.max ? Infinity : lowZ + (highZ - lowZ) * (cut.value / cut.max));
  const widened = ([low, high]) => {
    const margin = 0.15 * Math.max(...high.map((value, a) => value - low[a])) + 30 * points.widthUnit;
    return [low.map((value) => value - margin), high.map((value) => value + margin)];
  };

  function recolour() {
    const field = points.fields[byId("field").selectedIndex];
    const [text, passes] = threshold(field, slider.value / slider.max, switchedOff);
    const top = points.local([0, 0, cutZ()])[2];
    byId("threshold-text").textContent = text;
    byId("cut-text").textContent = top < Infinity ? `Cut off above z = ${cutZ().toFixed(2)}` : "Cut off the top: no cut";
    slider.disabled = field.coded;
    for (const legend of all(".legend[data-field]")) legend.hidden = legend.dataset.field !== field.name;
    for (const key of all(".live [data-code]")) key.setAttribute("aria-pressed", !switchedOff.has(+key.dataset.code));
    colours = paint(points, { field, passes, top, worst: worst?.checked, near: region && widened(region) });
    painter.recolour(colours);
    if (picked !== null && colours[4 * picked + 3] !== SHOWN) describe(points, (picked = null));
  }

  function redraw() {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      if (stale) recolour();
      waiting = stale = false;
      painter.draw(camera);
      drawMarks(byId("marks"), camera, region, picked === null ? null : placeOf(picked));
    });
  }

  function changed() {
    stale = true;
    redraw();
  }

  function look(yaw, pitch) {
    const [low, high] = points.box;
    Object.assign(camera, { yaw, pitch });
    camera.fit(region ? widened(region) : [low, [high[0], high[1], Math.min(highZ, cutZ())]].map(points.local));
    changed();
  }

  function goTo(tag) {
    region = tag && points.regions[tag].map(points.local);
    Object.assign(byId("focus"), { hidden: !tag, textContent: `Region ${tag}. Reset shows the whole scan.` });
    cut.value = tag || points.cut === null ? cut.max : (cut.max * (points.cut - lowZ)) / (highZ - lowZ);
    look(points.yaw, points.pitch);
  }

  function choose(index) {
    byId("field").selectedIndex = index;
    slider.value = 0;
    switchedOff.clear();
    changed();
  }

  steer(camera, {
    moved: redraw,
    clicked(x, y, twice) {
      picked = pick(points, colours, camera, x, y, (i) => painter.pointPixels(camera, i));
      describe(points, picked);
      if (twice && picked !== null) camera.target = placeOf(picked);
      redraw();
    },
  });
  byId("field").addEventListener("change", (event) => choose(event.target.selectedIndex));
  for (const control of [slider, cut, worst]) control?.addEventListener("input", changed);
  const actions = {
    plan: () => look(0, Math.PI / 2),
    front: () => look(0, 0),
    "zoom-in": () => (camera.zoom(1.5), redraw()),
    "zoom-out": () => (camera.zoom(1 / 1.5), redraw()),
    reset: () => (describe(points, (picked = null)), choose(byId("field").selectedIndex), goTo(null)),
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  for (const key of all(".live [data-code]")) {
    const toggle = () => (switchedOff.delete(+key.dataset.code) || switchedOff.add(+key.dataset.code), changed());
    Object.assign(key, { role: "button", tabIndex: 0 }).addEventListener("click", toggle);
    key.addEventListener("keydown", (event) => [" ", "Enter"].includes(event.key) && (event.preventDefault(), toggle()));
  }
  for (const button of all(".jump")) {
    button.addEventListener("click", () => {
      const name = { D: "confidence", U: "unmatched" }[button.dataset.region[0]];
      choose(Math.max(points.fields.findIndex((field) => field.name === name), 0));
      goTo(button.dataset.region);
      byId("view").scrollIntoView();
      canvas.focus({ preventScroll: true });
    });
  }

  const goLive = (live) => {
    document.querySelector(".live").hidden = !live;
    document.body.classList.toggle("is-live", live);
    for (const button of all(".jump")) button.disabled = !live;
  };
  canvas.addEventListener("webglcontextlost", () => goLive(false));
  goLive(true);
  goTo(null);
  new ResizeObserver(redraw).observe(canvas);
}

await start();
