// What is drawn over the points: the axes, the scale bar, boxes, rims, rings and the ruler.

import { fill, svg } from "../dom.js";
import { Vector3 } from "../vendor/three.js";
import { corners } from "./camera.js";

const BAR_PIXELS = 130, ARROW_PIXELS = 46, LABEL_PIXELS = [120, 15];

// Each line has a pale one under it, so that it shows on any colour.
function path(pixels, attributes = {}) {
  const d = pixels.map((run) => `M${run.map((pixel) => pixel.map((value) => value.toFixed(2))).join("L")}`).join("");
  return svg("g", attributes, svg("path", { d, class: "halo" }), svg("path", { d }));
}

const label = (text, pixel, attributes = {}) => svg("text", { x: pixel[0], y: pixel[1], ...attributes }, text);

export function drawMarks(element, camera, { outline, traces, pointers, points, caption }) {
  const project = camera.projection(), spots = points.map((point) => project(new Vector3(...point.xyzM)));
  const middle = spots.length > 1 && [(spots[0][0] + spots[1][0]) / 2, (spots[0][1] + spots[1][1]) / 2 - 14];
  const taken = [];
  fill(element,
    traces.map(({ places, colour, label: text }) => {
      const pixels = places.map(project);
      return [path([pixels], { style: { color: colour } }), text && label(text, [pixels[0][0], pixels[0][1] - 9], { style: { color: colour } })];
    }),
    outline && path(edges(corners(outline).map(project)), { id: "outline" }),
    pointers.map((pointer) => arrow(pointer, project(pointer.place), camera, taken)),
    middle && [path([spots], { id: "ruler-line" }), label(caption, middle, { id: "ruler-caption" })],
    spots.map(([cx, cy]) => svg("g", { class: "ring" }, svg("circle", { cx, cy, r: 7, class: "halo" }), svg("circle", { cx, cy, r: 7 }))),
    axes(camera), scaleBar(camera));
}

// Which way something moved. Along the line of sight, the label alone says so.
// A label moves down until it is clear of the places that are `taken`.
function arrow({ label: text, way }, [x, y], camera, taken) {
  const [right, up] = camera.axes.map((axis) => (way ? ARROW_PIXELS * axis.dot(new Vector3(...way)) : 0));
  const tip = [x + right, y - up], turn = Math.atan2(up, -right);
  const barb = (side) => [tip[0] + 9 * Math.cos(turn + side), tip[1] + 9 * Math.sin(turn + side)];
  const isSeen = Math.hypot(right, up) > ARROW_PIXELS / 4;
  const spot = [x, y + (up > 0 ? 12 : -12)];
  while (taken.some((other) => Math.abs(other[0] - x) < LABEL_PIXELS[0] && Math.abs(other[1] - spot[1]) < LABEL_PIXELS[1])) spot[1] += 2;
  taken.push(spot);
  return svg("g", { class: "pointer" }, isSeen && path([[[x, y], tip], [barb(0.45), tip, barb(-0.45)]]), label(text, spot));
}

function edges(spots) {
  return spots.flatMap((spot, n) => [1, 2, 4].filter((bit) => !(n & bit)).map((bit) => [spot, spots[n | bit]]));
}

function axes(camera) {
  const [right, up] = camera.axes, foot = [46, camera.height - 78];
  return [..."xyz"].filter((name) => Math.hypot(right[name], up[name]) > 0.3).map((name) => {
    const at = (length) => [foot[0] + length * right[name], foot[1] - length * up[name]];
    return [path([[foot, at(22)]]), label(name, at(32))];
  });
}

function scaleBar({ pixelM, height }) {
  const power = 10 ** Math.floor(Math.log10(BAR_PIXELS * pixelM));
  const lengthM = +(power * ([5, 2].find((step) => step * power <= BAR_PIXELS * pixelM) ?? 1)).toPrecision(1);
  const [left, right, foot] = [14, 14 + lengthM / pixelM, height - 14];
  return svg("g", { id: "scale-bar" },
    path([[[left, foot - 5], [left, foot], [right, foot], [right, foot - 5]]]),
    label(lengthM < 1 ? `${+(1000 * lengthM).toPrecision(1)} mm` : `${lengthM} m`, [(left + right) / 2, foot - 12]));
}
