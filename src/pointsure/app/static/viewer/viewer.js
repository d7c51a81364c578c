// The viewer: its controls, and the loop that draws what they ask for.

import { ask } from "../api.js";
import { button, fill, h, svg, whole } from "../dom.js";
import { Box3, Vector3 } from "../vendor/three.js";
import { Camera, corners, eyeAt } from "./camera.js";
import { colouringsOf } from "./colouring.js";
import { Cut } from "./cut.js";
import { Fields } from "./fields.js";
import { showLegend } from "./legend.js";
import { drawMarks } from "./marks.js";
import { Octree } from "./octree.js";
import { Painter } from "./painter.js";
import { pick } from "./picking.js";
import { distancePanel, distanceText, pointPanel } from "./readout.js";
import { Site, usualEye } from "./site.js";

const PICK_PIXELS = 14, PIVOT_PIXELS = 60, CLICK_PIXELS = 4;
const LEAST_POINT_PIXELS = 1.6, MOST_POINT_PIXELS = 6, SECTION_POINT_PIXELS = 3;
const GESTURE_MS = 400;
const KEYS = "3D view. The arrows move it, and with Shift they turn it. Plus and minus zoom. Enter picks the point in the middle.";
const HINTS = {
  pick: ["Drag to turn, Shift-drag to move, scroll to zoom."],
  ruler: ["Click the first point.", "Click the second point.", "Click a point to start again."],
  line: ["Click a point that the section goes through.", "Click a second point."],
};

// The first cloud comes sooner if this is called while nothing else is to be done.
export const prepare = () => Painter.shared().rehearse();

export class Viewer {
  tool = "pick";
  points = []; // Those that are picked: one, or the ends of a line.
  distance = null;
  focus = null;
  isStale = true;
  waiting = 0;
  busySince = 0;
  closing = new AbortController();

  // It gives null if `isWanted` no longer holds once the first points have come.
  static async open(container, url, scene, isWanted) {
    fill(container, h("p", { class: "notice" }, "Loading the cloud…"));
    const painter = Painter.shared(), octree = await Octree.open(url, scene.metres_per_unit);
    return isWanted() ? new Viewer(container, painter, octree, scene) : null;
  }

  constructor(container, painter, octree, scene) {
    const { canvas } = painter;
    this.canvas = Object.assign(canvas, { tabIndex: 0, role: "application", ariaLabel: KEYS });
    this.painter = painter;
    this.octree = octree;
    this.site = new Site(octree);
    this.camera = new Camera(canvas, 3 * this.site.sizeM + 1, () => this.changed());
    this.cut = new Cut(this.site, scene.metres_per_unit, { chosen: (name) => this.chooseCut(name), changed: () => this.changed() });
    this.build(container);
    this.listen();
    this.camera.resize(this.stage.clientWidth, this.stage.clientHeight);
    this.describe(scene);
    this.reset();
  }

  build(container) {
    const tool = (name, title) => button(title, () => this.useTool(name), { "data-tool": name });
    const view = (title, eye) => button(title, () => this.lookFrom(eye));
    const zoom = (text, title, factor) => button(text, () => this.camera.zoom(factor), { "aria-label": title });
    this.fieldList = h("select", { id: "colour-by", onchange: () => this.colourBy(this.fieldList.value) });
    this.tools = [tool("pick", "Pick"), tool("ruler", "Ruler")];
    this.marks = svg("svg", { class: "marks", "aria-hidden": "true" });
    this.readout = h("aside", { class: "readout", "aria-live": "polite", hidden: true });
    this.showing = h("p", { class: "showing", hidden: true });
    this.legend = h("div", { class: "legend" });
    this.hint = h("span", { class: "hint" });
    this.count = h("span", { id: "count" });
    this.stage = h("div", { class: "stage" }, this.canvas, this.marks, this.showing, this.readout,
      h("div", { class: "views" }, view("Plan", eyeAt(0, Math.PI / 2)), view("Front", eyeAt(0, 0)), view("3D", usualEye()),
        zoom("+", "Zoom in", 2), zoom("−", "Zoom out", 0.5), button("Reset", () => this.reset())));
    this.element = h("div", { class: "viewer" },
      h("div", { class: "toolbar" }, h("label", { class: "grows" }, "Colour by", this.fieldList), h("label", {}, "Cut", this.cut.kinds),
        h("div", { class: "tools", role: "group", "aria-label": "What a click does" }, this.tools)),
      this.cut.element, this.stage, this.legend, h("p", { class: "status" }, this.hint, this.count));
    fill(container, this.element);
  }

  listen() {
    const { canvas, camera } = this, middle = () => [camera.width / 2, camera.height / 2];
    const on = (name, listener, options = {}) => canvas.addEventListener(name, listener, { ...options, signal: this.closing.signal });
    let pressedAt = null, wheeledAt = -Infinity;
    // The view turns about what is in its middle, and loads first what the wheel zooms in on.
    const pivot = (pixel) => {
      const point = this.pointAt(pixel, PIVOT_PIXELS);
      if (point) camera.pivotAt(new Vector3(...point.xyzM));
    };
    on("pointerdown", (event) => {
      pressedAt = [event.clientX, event.clientY];
      on("pointermove", (moved) => moved.buttons && pivot(middle()), { once: true });
    });
    on("wheel", (event) => {
      if (event.timeStamp - wheeledAt < GESTURE_MS) return;
      wheeledAt = event.timeStamp;
      pivot([event.offsetX, event.offsetY]);
    }, { passive: true, capture: true });
    on("click", (event) => {
      const isStill = pressedAt && Math.hypot(event.clientX - pressedAt[0], event.clientY - pressedAt[1]) < CLICK_PIXELS;
      if (isStill && event.detail < 2) this.clicked(this.pointAt([event.offsetX, event.offsetY], PICK_PIXELS));
    });
    on("dblclick", () => {
      if (!this.points.length) return;
      camera.look(new Vector3(...this.points.at(-1).xyzM));
      camera.zoom(3);
    });
    on("keydown", ({ key, ctrlKey, metaKey }) => {
      const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5 }[key];
      if (factor && !ctrlKey && !metaKey) camera.zoom(factor);
      if (key === "Enter") this.clicked(this.pointAt(middle(), camera.height / 2));
    });
    this.element.addEventListener("keydown", ({ key }) => key === "Escape" && this.useTool(this.tool === "ruler" ? "ruler" : "pick"));
    on("webglcontextrestored", () => this.changed());
    this.octree.onChange = (hasNewNodes) => (hasNewNodes ? this.changed() : this.redraw());
    this.resizing = new ResizeObserver(() => camera.resize(this.stage.clientWidth, this.stage.clientHeight));
    this.resizing.observe(this.stage);
  }

  close() {
    cancelAnimationFrame(this.waiting);
    this.waiting = -1;
    this.resizing.disconnect();
    this.camera.controls.dispose();
    this.octree.close();
    this.closing.abort();
    this.painter.clear();
  }

  // Take the fields and colours of a scene of this cloud.
  describe(scene) {
    this.scene = scene;
    this.fields = new Fields(scene.columns, this.octree.header);
    this.traces = scene.traces.map((trace) => ({ ...trace, places: trace.corners.map((corner) => this.inMetres(corner)) }));
    this.pointers = scene.pointers.map((pointer) => ({ ...pointer, place: this.inMetres(pointer.place) }));
    const { offered, first } = colouringsOf(scene, this.fields, this.octree.sample), groups = new Set(offered.map((each) => each.group));
    this.colourings = offered;
    const option = (each, n) => h("option", { value: n, "data-name": each.name }, each.scale.title);
    fill(this.fieldList, [...groups].map((label) => h("optgroup", { label }, offered.map((each, n) => each.group === label && option(each, n)))));
    this.count.title = scene.frame;
    this.colourBy(offered.indexOf(first));
  }

  colourBy(number) {
    this.fieldList.value = number;
    this.colouring = this.colourings[number];
    this.fieldList.title = this.colouring.scale.title;
    this.listedCodes = -1;
    this.recolour();
    this.showPoints();
  }

  recolour() {
    this.painter.palette++;
    this.changed();
  }

  // A place that the report gives.
  inMetres(xyz) {
    return new Vector3(...xyz).multiply(new Vector3(...this.scene.metres_per_reported_unit));
  }

  boxOf(pair) {
    return new Box3().setFromPoints(pair.map((corner) => this.inMetres(corner)));
  }

  // A result opens as its report does, which keeps the findings in sight. Any other cloud loses its roof.
  reset() {
    const { opening, metres_per_reported_unit } = this.scene;
    const roofM = opening ? opening.cut_z && opening.cut_z * metres_per_reported_unit[2] : this.site.roofCutM();
    this.setFocus(null);
    this.cut.set(roofM === null ? "none" : "top", new Vector3(0, 0, roofM ?? 0));
    this.useTool("pick");
    this.lookFrom(usualEye(opening?.yaw));
  }

  lookFrom(eye) {
    this.camera.fit(this.focus ? corners(this.focus.box) : this.site.outline(this.cut.planes), eye, this.focus ? 1.3 : 1.15);
  }

  // Show a finding of the report. Nothing that was cut or hidden before may hide it.
  goTo({ tag, name, box, field, reachM, only }) {
    const number = this.colourings.findIndex((each) => each.name === field);
    const colouring = this.colourings[number] ?? this.colourings.find((each) => each.group === "Results") ?? this.colouring;
    colouring.hidden.clear();
    colouring.onlyPast = false;
    this.colourBy(this.colourings.indexOf(colouring));
    this.cut.set("none");
    this.setFocus({ ...this.site.focusOn(this.boxOf(box), reachM), tag, name, only: only && this.fields.has(only[0]) && only });
    this.useTool("pick");
    this.lookFrom(this.focus.eye);
    this.element.scrollIntoView({ block: "nearest" });
  }

  setFocus(focus) {
    if (focus?.only || this.focus?.only) this.recolour();
    this.focus = focus;
    this.showing.hidden = !focus;
    const showAll = () => {
      this.setFocus(null);
      this.changed();
    };
    fill(this.showing, h("span", {}, "Showing ", h("b", {}, focus?.name)), button("With its surroundings", showAll), button("Whole scan", () => this.reset()));
  }

  // A new cut goes through the picked point or the finding, or else through the middle.
  chooseCut(name) {
    const picked = this.points.at(-1), spot = picked ? new Vector3(...picked.xyzM) : this.focus?.box.getCenter(new Vector3());
    if (name === "line") {
      if (this.cut.isThin) this.cut.set("none");
      this.cut.kinds.value = name;
      return this.useTool("line");
    }
    if (this.tool === "line") this.useTool("pick");
    this.cut.set(name, spot);
    if (!this.cut.isThin) return;
    this.setFocus(null);
    if (spot) this.camera.look(spot, this.cut.eye);
    else this.lookFrom(this.cut.eye);
  }

  cutThrough([first, second]) {
    const [from, to] = [first, second].map((point) => new Vector3(...point.xyzM));
    const normal = new Vector3(to.y - from.y, from.x - to.x, 0);
    if (!normal.length()) return this.useTool("line");
    this.setFocus(null);
    this.cut.set("line", from, normal.normalize());
    this.useTool("pick");
    const { min, max } = this.site.box;
    this.camera.fit([from.clone().setZ(min.z), to.clone().setZ(max.z)], this.cut.eye, 1.2);
  }

  useTool(tool) {
    if (this.tool === "line" && tool !== "line") this.cut.kinds.value = this.cut.name;
    [this.tool, this.points, this.distance] = [tool, [], null];
    for (const each of this.tools) each.setAttribute("aria-pressed", String(each.dataset.tool === tool));
    this.element.dataset.tool = tool;
    this.showPoints();
  }

  pointAt(pixel, reach) {
    const found = pick(this.painter, this.camera, [...this.cut.planes, ...(this.focus?.planes ?? [])], pixel, reach, this.pointPixels);
    return found && this.fields.point(found.node, found.i, this.scene.metres_per_unit);
  }

  async clicked(point) {
    if (!point && this.tool !== "pick") return;
    const points = [...(this.tool !== "pick" && this.points.length === 1 ? this.points : []), point].filter(Boolean);
    [this.points, this.distance] = [points, null];
    this.showPoints();
    if (points.length < 2) return;
    if (this.tool === "line") return this.cutThrough([points[0], points[1]]);
    // The depth of a section cannot be seen, so it must not be in the distance.
    const inSection = this.cut.isThin, isLevel = inSection && this.cut.kind.axis === 2;
    const ends = points.map(({ xyzM, values }) => ({ xyz_m: inSection ? this.cut.flattened(xyzM) : xyzM, fields: Object.fromEntries(values) }));
    try {
      const distance = await ask("ruler", { ends, assurance: this.scene.assurance });
      if (this.points === points) this.distance = { ...distance, inSection, isLevel };
      this.showPoints();
    } catch (error) {
      fill(this.hint, error.message);
    }
  }

  showPoints() {
    const close = () => this.useTool(this.tool), [point] = this.points, hints = HINTS[this.tool];
    const panel = this.distance ? distancePanel(this.distance, this.scene.metres_per_unit[0], close) : this.tool === "pick" && point && pointPanel(point, this, close);
    this.readout.hidden = !panel;
    fill(this.readout, panel);
    fill(this.hint, hints[Math.min(this.points.length, hints.length - 1)]);
    this.redraw();
  }

  changed() {
    this.isStale = true;
    this.redraw();
  }

  redraw() {
    this.element?.setAttribute("aria-busy", "true");
    this.waiting ||= requestAnimationFrame((now) => this.frame(now));
  }

  frame(now) {
    const { camera, painter, octree, cut, focus, colouring } = this;
    this.waiting = 0;
    if (this.busySince) painter.pace(now - this.busySince);
    if (this.isStale) {
      this.isStale = false;
      this.plan = octree.choose(camera, cut.planes, focus?.box);
      const most = cut.isThin ? SECTION_POINT_PIXELS : MOST_POINT_PIXELS;
      this.pointPixels = Math.min(Math.max((1.15 * this.plan.gapM) / camera.pixelM, LEAST_POINT_PIXELS), most);
      for (const node of octree.want(this.plan.nodes)) painter.drop(node);
      painter.begin(camera, { cut: cut.planes, box: focus?.planes ?? [], pointPixels: this.pointPixels, isFlat: cut.isThin });
    }
    const hasMore = painter.add(camera, this.plan.nodes, (node, colours) => colouring.paint(node, colours, focus?.only));
    this.busySince = hasMore ? now : 0;
    if (colouring.seen.size !== this.listedCodes) showLegend(this.legend, colouring, () => this.recolour());
    this.listedCodes = colouring.seen.size;
    const traces = this.traces.filter(({ places }) => !focus || places.every((place) => focus.box.containsPoint(place)));
    const pointers = this.pointers.filter(({ tag }) => !focus || tag === focus.tag), caption = this.distance ? distanceText(this.distance) : "";
    drawMarks(this.marks, camera, { outline: focus?.outline, traces, pointers, points: this.points, caption });
    this.showStatus(hasMore);
    if (hasMore) this.redraw();
  }

  showStatus(hasMore) {
    const { nodes, isComplete, isSettled } = this.plan, { problem, header } = this.octree;
    const isBusy = hasMore || !isSettled || nodes.some((node) => !node.points && !node.hasFailed);
    const drawn = [...this.painter.drawn].reduce((sum, node) => sum + node.count, 0);
    const state = problem ? `Points are missing. ${problem}` : isBusy ? "Loading…" : isComplete ? "Every point in view is drawn" : "Zoom in to see every point";
    fill(this.count, `${whole(header.pointCount)} ${header.pointCount > 1 ? "points" : "point"} · `, h("b", { class: problem && "problem" }, state));
    Object.assign(this.element.dataset, { drawn, complete: isComplete && !isBusy && !problem });
    this.element.setAttribute("aria-busy", String(isBusy));
  }
}
