// Cutting the cloud: taking its top off, or keeping only a thin section.

import { fill, h } from "../dom.js";
import { Plane, Vector3 } from "../vendor/three.js";
import { corners, eyeAt } from "./camera.js";
import { roundUp } from "./fields.js";

// Each normal points to the side from which the cut is seen.
const KINDS = {
  none: { title: "None" },
  top: { title: "Take the top off", axis: 2, normal: [0, 0, 1] },
  z: { title: "Level section", axis: 2, normal: [0, 0, 1], isThin: true },
  y: { title: "Section looking north", axis: 1, normal: [0, -1, 0], isThin: true },
  x: { title: "Section looking west", axis: 0, normal: [1, 0, 0], isThin: true },
  line: { title: "Section through two points", isThin: true },
};
const STEPS = 1000;

export class Cut {
  name = "none";
  normal = new Vector3(0, 0, 1);
  levelM = 0;
  zeroM = 0; // A section through two points counts its offset from them.

  // `chosen` gets the name of the kind that the user asked for.
  constructor(site, metresPerUnit, { chosen, changed }) {
    this.site = site;
    this.metresPerUnit = metresPerUnit;
    this.changed = changed;
    this.thicknessM = roundUp(Math.max(2 * site.gapM, site.sizeM / 500));
    this.kinds = h("select", { id: "cut", onchange: () => chosen(this.kinds.value) },
      Object.entries(KINDS).map(([value, { title }]) => h("option", { value }, title)));
    this.slider = h("input", { type: "range", max: STEPS, "aria-label": "Position of the cut", oninput: () => this.slide() });
    this.position = h("input", { id: "cut-at", type: "number", step: "any", onchange: () => this.type() });
    this.thickness = h("input", { id: "cut-thickness", type: "number", step: "any", min: 0, onchange: () => this.type() });
    this.axisName = h("span");
    this.thinRow = h("label", {}, "Thickness", this.thickness, "mm");
    this.element = h("div", { class: "cutting", hidden: true }, h("label", {}, this.axisName, this.position), this.slider, this.thinRow);
  }

  get kind() {
    return KINDS[this.name];
  }

  get isThin() {
    return Boolean(this.kind.isThin);
  }

  get planes() {
    if (this.kind === KINDS.none) return [];
    const halfM = this.isThin ? this.thicknessM / 2 : 0, front = new Plane(this.normal.clone().negate(), this.levelM + halfM);
    return this.isThin ? [front, new Plane(this.normal.clone(), halfM - this.levelM)] : [front];
  }

  // From where a section is seen face on.
  get eye() {
    return this.normal.z ? eyeAt(0, Math.PI / 2) : this.normal.clone();
  }

  // From a coordinate in the file's unit to a level along the normal.
  get factor() {
    const { axis } = this.kind;
    return axis === undefined ? 1 : this.normal.getComponent(axis) * this.metresPerUnit[axis];
  }

  get rangeM() {
    const levels = corners(this.site.box).map((corner) => corner.dot(this.normal));
    const range = [Math.min(...levels), Math.max(...levels)];
    return this.factor < 0 ? range.reverse() : range;
  }

  // Where a place lies in the section's own plane.
  flattened(xyzM) {
    const place = new Vector3(...xyzM);
    return place.addScaledVector(this.normal, this.levelM - place.dot(this.normal)).toArray();
  }

  set(name, through = this.site.centre, normal = new Vector3(...(KINDS[name].normal ?? [0, 0, 1]))) {
    [this.name, this.kinds.value, this.normal, this.levelM] = [name, name, normal, through.dot(normal)];
    this.zeroM = name === "line" ? this.levelM : 0;
    this.show();
  }

  slide() {
    const [first, last] = this.rangeM;
    this.levelM = first + ((last - first) * this.slider.valueAsNumber) / STEPS;
    this.show();
  }

  type() {
    const [position, thicknessMm] = [this.position.valueAsNumber, this.thickness.valueAsNumber];
    if (Number.isFinite(position)) this.levelM = this.zeroM + position * this.factor;
    if (thicknessMm > 0) this.thicknessM = thicknessMm / 1000;
    this.show();
  }

  show() {
    const [first, last] = this.rangeM;
    this.element.hidden = this.kind === KINDS.none;
    this.thinRow.hidden = !this.isThin;
    fill(this.axisName, this.kind.axis === undefined ? "Offset, m" : `At ${"xyz"[this.kind.axis]} =`);
    this.position.value = ((this.levelM - this.zeroM) / this.factor).toFixed(3);
    this.thickness.value = +(1000 * this.thicknessM).toPrecision(6);
    this.slider.value = (STEPS * (this.levelM - first)) / (last - first);
    this.changed();
  }
}
