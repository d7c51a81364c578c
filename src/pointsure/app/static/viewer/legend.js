// The key to the colours. It also hides codes, and sets the range of a ramp.

import { button, fill, h } from "../dom.js";

const MOST_CODES = 60;
const swatch = (colour) => h("i", { class: "swatch", style: { background: colour } });

export function showLegend(element, colouring, changed) {
  const { scale, scene, fit, isCoded } = colouring;
  element.hidden = fit === "rgb";
  fill(element, isCoded ? codes(colouring, changed) : ramp(colouring, changed),
    scale.name === "detected_mm" && h("span", { class: "key" }, swatch(scale.ramp.find(([value]) => value === 0)[1]), "under the level of detection"),
    scale.missing && h("span", { class: "key" }, swatch(scene.no_value), scale.missing));
}

function codes(colouring, changed) {
  const named = colouring.fit === "codes" ? [] : Object.keys(colouring.scale.codes).map(Number);
  const all = named.length ? named : [...colouring.seen].sort((a, b) => a - b);
  const key = (code) => {
    const [name, colour] = colouring.code(code);
    const toggle = ({ currentTarget }) => {
      if (!colouring.hidden.delete(code)) colouring.hidden.add(code);
      currentTarget.setAttribute("aria-pressed", String(!colouring.hidden.has(code)));
      changed();
    };
    return button([swatch(colour), name], toggle, { class: "key", title: "Hide or show these points", "aria-pressed": String(!colouring.hidden.has(code)) });
  };
  return [all.slice(0, MOST_CODES).map(key), all.length > MOST_CODES && h("span", { class: "key" }, `and ${all.length - MOST_CODES} more`)];
}

function ramp(colouring, changed) {
  const { scale, fit } = colouring, bar = h("div", { class: "ramp" });
  const isChance = scale.worse === "low", fromZero = fit !== "range";

  function draw() {
    const knots = colouring.ramp, [low, high] = colouring.range, [first, last] = [knots[0][0], knots.at(-1)[0]];
    const at = (value) => `${(100 * (value - first)) / (last - first)}%`;
    const digits = Math.max(2 - Math.floor(Math.log10(last - first)), 0);
    const text = (value) => (isChance ? `${Math.round(100 * value)}%` : `${+(fit === "time" ? value - first : value).toFixed(digits)}`.replace("-", "−"));
    const marks = new Set([first, low, high, last, ...(scale.worse === "far" ? [0] : [])]);
    bar.style.backgroundImage = `linear-gradient(to right, ${knots.map(([value, colour]) => `${colour} ${at(value)}`).join(", ")})`;
    fill(bar, [...marks].map((value) => h("b", { style: { left: at(value) } }, text(value), value === last && ` ${scale.unit}`)));
  }

  function limit(label, end) {
    const onchange = ({ target }) => {
      const value = target.valueAsNumber, range = [...colouring.range];
      range[end] = value;
      if (scale.worse === "far") range[0] = -value;
      if (range[0] < range[1]) colouring.chosenRange = range;
      target.value = +colouring.range[end].toPrecision(7);
      draw();
      changed();
    };
    return h("label", {}, label, h("input", { type: "number", step: "any", value: +colouring.range[end].toPrecision(7), onchange }), scale.unit);
  }

  const onchange = ({ target }) => {
    colouring.onlyPast = target.checked;
    changed();
  };
  draw();
  return [
    bar,
    !isChance && fit !== "time" && (fromZero ? limit("Limit", 1) : [limit("From", 0), limit("to", 1)]),
    (scale.past != null || scale.worse === "far") && h("label", {}, h("input", { type: "checkbox", checked: colouring.onlyPast, onchange }), "Only points past it"),
  ];
}
