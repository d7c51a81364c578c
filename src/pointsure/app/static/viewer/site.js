// What the top of the octree tells of the whole: where the site is, and how to look at a part of it.

import { Box3, Plane, Vector3 } from "../vendor/three.js";
import { corners, eyeAt } from "./camera.js";
import { quantile } from "./fields.js";

const SAMPLE_POINTS = 20000, STRAY_SHARE = 0.005;
const ROOF_CELLS = 16, ROOFED_SHARE = 0.6;
const FLAT = 0.3; // A box is flat if one side is under this share of the next.
const LEAST_MARGIN_M = 0.05, SPOT_M = 0.5;

export const usualEye = (yaw = 0.42) => eyeAt(yaw, 0.8);

export class Site {
  constructor(octree) {
    const count = octree.sample.reduce((sum, node) => sum + node.count, 0), stride = Math.ceil(count / SAMPLE_POINTS);
    const all = octree.sample.flatMap(({ count, points: { offsets, origin } }) =>
      Array.from({ length: Math.ceil(count / stride) }, (_, n) => new Vector3().fromArray(offsets, 3 * n * stride).add(origin)));
    const axes = [0, 1, 2].map((axis) => Float64Array.from(all, (place) => place.getComponent(axis)).sort());
    const core = new Box3(...[STRAY_SHARE, 1 - STRAY_SHARE].map((share) => new Vector3(...axes.map((values) => quantile(values, share)))));
    core.expandByScalar(0.05 * core.getSize(new Vector3()).length());
    this.places = all.filter((place) => core.containsPoint(place));
    this.box = new Box3().setFromPoints(this.places).expandByScalar(1e-3);
    this.sizeM = this.box.getSize(new Vector3()).length();
    this.centre = this.box.getCenter(new Vector3());
    // Its points if they lay on a floor and a ceiling, with walls between.
    const { x, y, z } = this.box.getSize(new Vector3());
    this.gapM = Math.sqrt((2 * (x * y + y * z + z * x)) / octree.header.pointCount);
  }

  // The height at which to cut a building open, or null. Most of its plan has points near both its top and its foot.
  roofCutM() {
    const { min } = this.box, size = this.box.getSize(new Vector3()), cells = new Map();
    for (const place of this.places) {
      const { x, y, z } = place.clone().sub(min).divide(size), cell = Math.floor(x * ROOF_CELLS) * ROOF_CELLS + Math.floor(y * ROOF_CELLS);
      cells.set(cell, (cells.get(cell) ?? 0) | (z > 0.6 ? 2 : z < 0.4 ? 1 : 0));
    }
    const roofed = [...cells.values()].filter((levels) => levels === 3).length;
    return roofed > ROOFED_SHARE * cells.size && size.z > 1 ? min.z + 0.6 * size.z : null;
  }

  // Some of the places that these planes keep, to fit a view to.
  outline(planes) {
    const kept = this.places.filter((place) => planes.every((plane) => plane.distanceToPoint(place) >= 0));
    return kept.length > 20 ? kept : corners(this.box);
  }

  // A finding's box with some room round it, and a side from which its own surfaces do not hide it.
  focusOn(found, reachM) {
    const size = found.getSize(new Vector3()), inward = this.centre.clone().sub(found.getCenter(new Vector3()));
    const marginM = Math.max(size.length() ? 0.05 * size.length() : SPOT_M, LEAST_MARGIN_M, (size.length() ? 2 : 8) * this.gapM);
    const outline = found.clone().expandByScalar(size.length() ? 0 : marginM / 10);
    const box = found.clone().expandByScalar(marginM + reachM), [least, next] = [...size].sort((a, b) => a - b);
    const thin = least < FLAT * next ? [...size].indexOf(least) : -1;
    const facing = [Math.sign(inward.x || 1) * (Math.PI / 2), inward.y > 0 ? Math.PI : 0][thin];
    const eye = thin === 2 ? eyeAt(0.42, 1) : eyeAt(facing === undefined ? Math.atan2(inward.x, -inward.y) + 0.2 : facing + 0.3, size.z < next / 2 ? 0.7 : 0.3);
    const planes = [0, 1, 2].flatMap((axis) => [
      new Plane(new Vector3().setComponent(axis, 1), -box.min.getComponent(axis)),
      new Plane(new Vector3().setComponent(axis, -1), box.max.getComponent(axis)),
    ]);
    return { outline, box, planes, eye };
  }
}
