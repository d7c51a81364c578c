// Giving points the colours of one field. The scales are the report's, and come from the app.

import { quantile, roundUp } from "./fields.js";

const rgb = (colour) => [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
const HIDDEN = 0, FAINT = 128;
export const SHOWN = 255;

export class Colouring {
  hidden = new Set();
  onlyPast = false;
  sorted = null;
  chosenRange = null;
  seen = new Set(); // The codes of the points that were painted so far.

  constructor(described, scene, fields, sample) {
    const { name, group, reads, scale, fit, code_word, edges } = described;
    this.name = name;
    this.group = group;
    this.reads = reads;
    this.scale = scale;
    this.fit = fit;
    this.codeWord = code_word;
    this.edges = edges;
    this.scene = scene;
    this.fields = fields;
    this.sample = sample;
    this.isCoded = fit === "codes" || Object.keys(scale.codes).length > 0;
  }

  get values() {
    this.sorted ??= this.fields.sorted(this.sample, this.reads);
    return this.sorted;
  }

  get varies() {
    return this.values[0] < this.values.at(-1);
  }

  // The values at the two ends of the scale. The user may set others.
  get range() {
    this.chosenRange ??= this.fitted();
    return this.chosenRange;
  }

  fitted() {
    const { low, high } = this.scale;
    if (!["size", "range", "time"].includes(this.fit) || !this.values.length) return [low, high];
    if (this.fit === "size") {
      const top = roundUp(Math.max(quantile(this.values.map(Math.abs).sort(), 0.97), 1e-3));
      return [low * top, top];
    }
    const margin = this.fit === "time" ? 0 : 0.01, [least, most] = [quantile(this.values, margin), quantile(this.values, 1 - margin)];
    return [least, most > least ? most : least + 1];
  }

  get ramp() {
    const { low, high, ramp } = this.scale, [least, most] = this.range;
    if (least === low && most === high) return ramp;
    return ramp.map(([value, colour]) => [least + ((value - low) * (most - least)) / (high - low), colour]);
  }

  // Its name and its colour.
  code(value) {
    const colours = this.scene.code_colours, spare = this.fit === "codes" ? colours.at(Math.trunc(value) % colours.length) : this.scene.no_value;
    return this.scale.codes[value] ?? [`${this.codeWord} ${value}`.trim(), spare];
  }

  reader(node) {
    const value = this.fields.drawn(node, this.reads), { edges } = this;
    if (!edges) return value;
    return (i) => {
      const at = value(i), span = edges.findIndex((edge) => at < edge);
      return Number.isNaN(at) ? NaN : 1 + (span < 0 ? edges.length : span);
    };
  }

  isPast(value) {
    const [low, high] = this.range;
    return this.scale.worse === "low" ? value < low : Math.abs(value) > high;
  }

  // Four bytes for each point, of which the last says how it shows. `only` is a field and a value:
  // the points that have another are faint.
  paint(node, colours, only) {
    const owner = only && this.fields.stored(node, only[0]);
    const value = this.reader(node), none = rgb(this.scene.no_value);
    const colourOf = this.fit === "rgb" ? this.ownColours(node) : this.isCoded ? this.codeColours() : this.rampColours();
    for (let i = 0; i < node.count; i++) {
      const own = value(i), colour = Number.isNaN(own) ? none : colourOf(own, i);
      for (let channel = 0; channel < 3; channel++) colours[4 * i + channel] = colour[channel];
      const isHidden = this.isCoded ? this.hidden.has(own) : this.onlyPast && !this.isPast(own);
      colours[4 * i + 3] = isHidden ? HIDDEN : owner && owner(i) !== only[1] ? FAINT : SHOWN;
    }
  }

  // Many LAS files hold colours of 8 bits in their 16.
  ownColours(node) {
    const channels = ["red", "green", "blue"].map((name) => this.fields.stored(node, name)), shift = this.values.at(-1) > 255 ? 8 : 0;
    return (_, i) => channels.map((channel) => Math.min(channel(i) >> shift, 255));
  }

  codeColours() {
    const known = new Map();
    return (value) => {
      if (!known.has(value)) {
        known.set(value, rgb(this.code(value)[1]));
        this.seen.add(value);
      }
      return known.get(value);
    };
  }

  rampColours() {
    const knots = this.ramp.map(([value]) => value), colours = this.ramp.map(([, colour]) => rgb(colour)), mixed = [0, 0, 0];
    return (value) => {
      let n = 0;
      while (n < knots.length && value > knots[n]) n++;
      if (n === 0 || n === knots.length) return colours[n && n - 1];
      const share = (value - knots[n - 1]) / (knots[n] - knots[n - 1]);
      for (let c = 0; c < 3; c++) mixed[c] = Math.round(colours[n - 1][c] + share * (colours[n][c] - colours[n - 1][c]));
      return mixed;
    };
  }

  // No estimate is certain, so a chance is never rounded to 0% or 100%.
  worded(value) {
    const { missing, worse, unit } = this.scale;
    if (Number.isNaN(value)) return missing || "none";
    if (this.isCoded) return this.code(value)[0];
    if (worse === "low") return value > 0.999 ? "over 99.9%" : value < 0.001 ? "under 0.1%" : `${(100 * value).toFixed(1)}%`;
    if (unit === "mm") return `${value.toFixed(Math.abs(value) < 1 ? 2 : 1)} mm`;
    return `${Math.abs(value) < 1 ? +value.toPrecision(4) : +value.toFixed(4)} ${unit}`.trim();
  }
}

// What tells no two points apart is not offered as a pass or a colour, and is not the first.
export function colouringsOf(scene, fields, sample) {
  const all = scene.colourings.filter((each) => fields.has(each.reads)).map((each) => new Colouring(each, scene, fields, sample));
  const offered = all.filter((each) => !(each.group === "Passes" || each.fit === "rgb") || each.varies);
  const named = (name) => offered.find((each) => each.name === name && (name === "z" || each.varies));
  return { offered, first: offered.find((each) => each.group === "Results") ?? named("colour") ?? named("z") };
}
