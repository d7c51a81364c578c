// The panel over the view: a point's values, or a distance.

import { button, h } from "../dom.js";

const FEET = [{ footM: 0.3048, title: "In feet" }, { footM: 1200 / 3937, title: "In US survey feet" }];

const rows = (pairs) => h("dl", {}, pairs.map(([title, text, attributes = {}]) => [h("dt", attributes, title), h("dd", {}, text)]));
const heading = (title, close) => h("h3", {}, title, button("×", close, { "aria-label": "Close" }));
const metres = (value) => `${value.toFixed(4)} m`.replace("-", "−");

// An uncertainty is never rounded down.
const plusMinus = (mm) => `± ${mm < 10 ? (Math.ceil(10 * mm) / 10).toFixed(1) : Math.ceil(mm)} mm`;

export function pointPanel(point, { colourings, colouring: current, scene }, close) {
  const own = colourings.filter((each) => each.reads === each.name && point.values.has(each.name));
  const row = (each) => [each.scale.title, each.worded(point.values.get(each.name)), { class: each === current && "current", "data-field": each.name }];
  const isFirst = (each) => each.group === "Results" || each === current;
  const notes = [
    point.values.get("applicable") === 0 && "The error model does not apply here, so its estimates mean nothing.",
    point.values.get("controlled") === 0 && "Not every part of this point's error is bounded. It may be larger than these figures.",
  ];
  return [
    heading("Point", close),
    Object.entries(scene.owners).map(([name, names]) => h("p", { class: "owner" }, names[point.values.get(name)])),
    rows([...point.xyz.map((value, axis) => ["xyz"[axis], value.toFixed(4), { "data-field": "xyz"[axis] }]), ...own.filter(isFirst).map(row)]),
    notes.filter(Boolean).map((text) => h("p", { class: "doubt" }, text)),
    h("details", {}, h("summary", {}, "Other fields"), rows(own.filter((each) => !isFirst(each)).map(row))),
  ];
}

// The figure alone, as the ruler's line has it.
export function distanceText({ distance_m, u95_mm, is_bounded }) {
  return u95_mm === null ? metres(distance_m) : `${metres(distance_m)} ${plusMinus(u95_mm)}${is_bounded ? "" : " or more"}`;
}

export function distancePanel(distance, metresPerUnit, close) {
  const { horizontal_m, vertical_m, u95_mm, vertical_u95_mm, is_bounded, doubts } = distance;
  const heightOnly = u95_mm === null && vertical_u95_mm !== null && ` ${plusMinus(vertical_u95_mm)}${is_bounded ? "" : " or more"}`;
  const basis = is_bounded ? "At 95% or better: the sum of the two points' own bounds." : "This is not the whole uncertainty.";
  const inFeet = FEET.filter(({ footM }) => Math.abs(footM - metresPerUnit) < 1e-8)
    .map(({ footM, title }) => [title, `${(distance.distance_m / footM).toFixed(3)} ft`, { "data-field": "feet" }]);
  // A level section puts both ends at its own height, which is that of neither.
  const parts = distance.isLevel ? [] : [["In plan", metres(horizontal_m)], ["In height", [metres(vertical_m), heightOnly], { "data-field": "height" }]];
  return [
    heading(distance.inSection ? "Distance in the section" : "Distance", close),
    h("p", { id: "distance", "data-bounded": String(is_bounded && u95_mm !== null) }, distanceText(distance)),
    h("p", { class: "soft" }, u95_mm === null ? "Its uncertainty is not known." : basis),
    rows([...inFeet, ...parts]),
    Object.entries(doubts).map(([code, text]) => h("p", { class: "doubt", "data-doubt": code }, text)),
  ];
}
