
// The controls. Without WebGL 2 nothing here runs, and the page keeps its still.

const byId = (id) => document.getElementById(id);
const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));
const selectById = (id) => /** @type {HTMLSelectElement} */ (byId(id));
const all = (selector) => [...document.querySelectorAll(selector)];
const element = (tag, textContent, className = "") => Object.assign(document.createElement(tag), { textContent, className });

// No estimate is certain, so a chance is never rounded to 0% or 100%.
function worded(field, value) {
  if (Number.isNaN(value)) return field.missing || "none";
  if (field.names) return field.names[value] ?? "none";
  if (field.coded) return field.codes[value]?.[0] ?? String(value);
  if (field.worse === "low") return value > 0.999 ? "over 99.9%" : value < 0.001 ? "under 0.1%" : `${(100 * value).toFixed(1)}%`;
  const decimals = field.unit !== "mm" ? (Number.isInteger(value) ? 0 : 3) : field.high < 2 ? 2 : 1;
  return `${value.toFixed(decimals)} ${field.unit}`.trim();
}

// The slider greys the best points first. It goes on past the end of a scale that is only a limit.
/** @returns {[string, (i: number) => boolean]} */
function threshold(field, share) {
  if (field.coded) return ["Click the legend to hide", () => true];
  if (!share) return ["Threshold: all points", () => true];
  if (field.worse === "low") {
    const limit = +(1 - share).toPrecision(3);
    return [`Only under ${+(100 * limit).toFixed(1)}%`, (i) => field.values[i] < limit];
  }
  const limit = +(share * field.high * (field.unit === "mm" ? 4 : 1)).toPrecision(3);
  return [`Only over ${field.worse === "far" ? "±" : ""}${limit} ${field.unit}`.trim(), (i) => badness(field, i) > limit];
}

// A measurement overrules the estimates of the same point, and the panel says so.
function describe(points, i, current) {
  byId("point").hidden = i === null;
  byId("help").hidden = i !== null;
  if (i === null) return;
  const measured = points.overruled.length > 0 && points.fields.find((f) => f.name === "c2c_mm").values[i] >= 0;
  const isOverruled = (field) => measured && points.overruled.includes(field.name);
  const row = (field) => {
    const certain = field.name === "within_tolerance" && (measured || !points.estimated) && field.values[i] >= 0;
    const [title, value] = certain ? ["Within the tolerance", field.values[i] ? "yes" : "no"] : [field.title, worded(field, field.values[i])];
    return [element("dt", title, field === current ? "current" : ""), element("dd", value)];
  };
  const fields = points.fields.filter((field) => field.name !== "judged_mm").sort((a, b) => Number(!a.names) - Number(!b.names));
  const place = points.place(i).flatMap((value, a) => [element("dt", "xyz"[a]), element("dd", value.toFixed(4))]);
  byId("picked").replaceChildren(...place, ...fields.filter((field) => !isOverruled(field)).flatMap(row));
  byId("overruled").lastElementChild.replaceChildren(...fields.filter(isOverruled).flatMap(row));
  byId("overruled").hidden = !fields.some(isOverruled);
}

async function start() {
  const canvas = /** @type {HTMLCanvasElement} */ (byId("scene")), view = all(".live")[0];
  const [slider, depth, worst] = ["threshold", "cut", "worst"].map(inputById);
  const [side, thin, fieldList] = ["side", "thin", "field"].map(selectById);
  const shareOf = (range) => range.valueAsNumber / Number(range.max);
  const setDepth = (share, stepsBack = 0) => {
    depth.valueAsNumber = Number(depth.max) * share - stepsBack;
  };
  const gl = canvas.getContext("webgl2", { antialias: false, depth: false, preserveDrawingBuffer: true });
  if (!gl || !window.DecompressionStream) return;
  const points = await loadPoints(JSON.parse(byId("points").textContent));
  const painter = new Painter(gl, points), camera = new Camera(canvas), { site } = points;
  const switchedOff = new Map(points.fields.map((field) => [field, new Set()]));
  let field = null, colours = null, normal = null, region = null, picked = null, lastWorst = null;
  let stale = true, waiting = false;
  const jumps = all(".jump"), tour = byId("next-worst").hasAttribute("data-tours") ? all(".jump[data-toured]") : null;

  const cut = () => cutThrough(region?.around ?? site, normal, shareOf(depth), +thin.value);
  const keyOf = (key) => [switchedOff.get(points.fields.find((f) => f.name === key.parentNode.dataset.field)), +key.dataset.code];

  function cutText({ level, most }) {
    const axis = normal.findIndex((value) => Math.abs(value) === 1), kind = +thin.value ? "Section" : "Cut";
    if (most === Infinity) return "No cut";
    if (axis < 0) return `${kind} ${Math.round(100 * shareOf(depth))}% of the way in`;
    return `${kind} at ${"xyz"[axis]} = ${(points.origin[axis] + (level * normal[axis]) / points.metresPerUnit[axis]).toFixed(2)}`;
  }

  function update() {
    if (!stale) return;
    const [text, passes] = threshold(field, shareOf(slider));
    const off = [...switchedOff].filter(([, codes]) => codes.size), filters = off.map(([f, codes]) => [f.values, codes]);
    byId("threshold-text").textContent = text;
    byId("cut-text").textContent = cutText(cut());
    byId("hidden").hidden = !off.length;
    byId("hidden-text").textContent = off.map(([f, codes]) => `${f.title}: ${[...codes].map((code) => worded(f, code)).join(", ")}`).join("; ");
    for (const key of all(".live [data-code]")) key.setAttribute("aria-pressed", !keyOf(key)[0].has(keyOf(key)[1]));
    reveal(points, colours, { passes, filters, cut: cut(), worst: worst?.checked, region, eye: camera.axes[2] });
    painter.recolour(colours);
    stale = false;
    if (picked !== null && colours[4 * picked + 3] === HIDDEN) select(null);
  }

  function redraw() {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      update();
      waiting = false;
      painter.draw(camera);
      drawMarks(byId("marks"), camera, region?.outline, picked === null ? null : points.localOf(picked), canvas.matches(":focus-visible"));
      drawTraces(byId("marks"), camera, points.traces);
      drawPointers(byId("marks"), camera, points.pointers.filter(({ tag }) => !region || tag === region.button.textContent));
    });
  }

  function changed() {
    stale = true;
    redraw();
  }

  function select(i) {
    picked = i;
    describe(points, i, field);
    redraw();
  }

  function pickAt(pixel, reach) {
    update();
    select(pick(points, colours, camera, pixel, reach, (i) => painter.pointPixels(camera, i)));
  }

  function pickWorst() {
    if (byId("next-worst").hasAttribute("disabled")) return;
    if (tour) {
      show(tour[(tour.indexOf(region?.button) + 1) % tour.length]);
      update();
      select(tellingPoint(points, colours, field, region));
      return;
    }
    update();
    lastWorst = nextWorst(points, colours, field, picked === lastWorst ? picked : null);
    select(lastWorst);
    if (picked !== null) camera.target = points.localOf(picked);
  }

  function look(yaw, pitch) {
    const [low, high] = region ? grown(region.box, 8 * points.widthUnit) : site, top = normal[2] === 1 ? cut().most : Infinity;
    Object.assign(camera, { yaw, pitch }).fit([low, [high[0], high[1], Math.min(high[2], top)]], region ? 1.15 : 1.04);
    changed();
  }

  // A new cut goes through the picked point, or else through the middle. A section is seen face on.
  function placeCut(turned) {
    if (turned) normal = side.value ? side.value.split(",").map(Number) : axesOf(camera.yaw, 0)[2];
    if (picked !== null) setDepth(cut().depthOf(points.localOf(picked)), +thin.value ? 0 : 5);
    else if (turned || !+depth.value) setDepth(0.5);
    if (+thin.value) look(normal[2] ? 0 : Math.atan2(normal[0], -normal[1]), Math.asin(normal[2]));
    changed();
  }

  function goTo(button) {
    side.selectedIndex = thin.selectedIndex = 0;
    normal = [0, 0, 1];
    region = null;
    byId("focus").hidden = !button;
    if (button) {
      const outline = JSON.parse(button.dataset.box).map(points.local);
      const sizeM = Math.max(...outline[1].map((value, a) => value - outline[0][a]));
      const box = grown(outline, (sizeM ? 2 : 20) * points.widthUnit + Number(button.dataset.reach ?? 0));
      const [name, code] = JSON.parse(button.dataset.only ?? "[]"), owners = points.fields.find((each) => each.name === name)?.values;
      const owns = owners?.includes(code) ? (i) => owners[i] === code : null;
      region = { button, box, owns, outline: sizeM ? outline : box, around: grown(box, 0.15 * sizeM + 30 * points.widthUnit) };
      byId("focus-text").textContent = button.dataset.name ?? button.textContent;
    }
    setDepth(region || points.cut === null ? 0 : cut().depthOf(points.local([0, 0, points.cut])));
    select(null);
    const [yaw, pitch] = region ? bestSide(points, field, region) : [points.yaw, points.pitch];
    look(yaw, pitch);
  }

  function show(button) {
    showAll();
    choose(Math.max([...fieldList.options].findIndex((each) => each.value === button.dataset.field), 0));
    goTo(button);
  }

  function choose(index) {
    fieldList.selectedIndex = index;
    field = points.fields[index];
    colours = paint(points, field);
    Object.assign(slider, { value: 0, disabled: field.coded });
    byId("next-worst").toggleAttribute("disabled", tour ? !tour.length : Boolean(field.coded));
    for (const legend of all(".legend[data-field]")) legend.hidden = legend.dataset.field !== field.name;
    lastWorst = null;
    select(picked);
    changed();
  }

  function showAll() {
    for (const codes of switchedOff.values()) codes.clear();
    changed();
  }

  function zoom(factor) {
    camera.zoom(factor);
    redraw();
  }

  steer(camera, {
    moved: () => (region ? changed() : redraw()),
    clicked(x, y, twice) {
      pickAt([x, y], 10);
      if (twice && picked !== null) camera.target = points.localOf(picked);
    },
    keys: { Enter: () => pickAt(camera.size.map((pixels) => pixels / 2), Infinity), n: pickWorst },
  });
  for (const name of ["focus", "blur"]) canvas.addEventListener(name, redraw);
  addEventListener("keydown", (event) => event.key === "Escape" && picked !== null && actions.close());
  fieldList.addEventListener("change", () => choose(fieldList.selectedIndex));
  side.addEventListener("change", () => placeCut(true));
  thin.addEventListener("change", () => placeCut(false));
  for (const control of [slider, depth, worst]) control?.addEventListener("input", changed);
  const actions = {
    plan: () => look(0, Math.PI / 2),
    front: () => look(0, 0),
    "zoom-in": () => zoom(1.5),
    "zoom-out": () => zoom(1 / 1.5),
    reset() {
      showAll();
      choose(fieldList.selectedIndex);
      goTo(null);
    },
    close() {
      select(null);
      canvas.focus({ preventScroll: true });
    },
    back() {
      region.button.scrollIntoView({ block: "center" });
      region.button.focus();
    },
    whole: () => goTo(null),
    "next-worst": pickWorst,
    "show-all": showAll,
  };
  for (const [id, action] of Object.entries(actions)) byId(id).addEventListener("click", action);
  for (const key of all(".live [data-code]")) {
    const [codes, code] = keyOf(key);
    const toggle = () => {
      if (!codes.delete(code)) codes.add(code);
      changed();
    };
    Object.assign(key, { role: "button", tabIndex: 0 }).addEventListener("click", toggle);
    key.addEventListener("keydown", (event) => {
      if (![" ", "Enter"].includes(event.key)) return;
      event.preventDefault();
      toggle();
    });
  }
  // A jump is a step in the browser's history, so that Back returns to the place that it came from.
  for (const [number, button] of jumps.entries()) {
    button.addEventListener("click", () => {
      history.pushState({ jump: number }, "");
      show(button);
      view.scrollIntoView();
      canvas.focus({ preventScroll: true });
    });
  }
  addEventListener("popstate", ({ state }) => {
    if (jumps[state?.jump]) show(jumps[state.jump]);
  });

  const goLive = (live) => {
    view.hidden = !live;
    document.body.classList.toggle("is-live", live);
    for (const button of jumps) button.disabled = !live;
  };
  canvas.addEventListener("webglcontextlost", () => goLive(false));
  goLive(true);
  actions.reset();
  new ResizeObserver(redraw).observe(canvas);
}

start();
