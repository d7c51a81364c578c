// Finding the point that is drawn at a pixel.

import { SHOWN } from "./colouring.js";
import { reaches } from "./octree.js";

// The nearest to the eye of those that cover the pixel, or else the closest within `reach` pixels.
// `planes` keep the points that may be picked.
export function pick(painter, camera, planes, [x, y], reach, pointPixels) {
  const sides = camera.sides(x, y, [reach, reach]), [right, up, eye] = camera.axes, { pixelM } = camera;
  const aim = camera.target.clone().addScaledVector(right, (x - camera.width / 2) * pixelM).addScaledVector(up, (camera.height / 2 - y) * pixelM);
  const [coverM, reachM] = [(pointPixels / 2 + 0.5) * pixelM, reach * pixelM];
  let found = null, best = -Infinity, isCovered = false;
  for (const node of painter.drawn) {
    if (!node.points || !sides.every((side) => reaches(node.box, side))) continue;
    const { offsets, origin } = node.points, colours = painter.coloursOf(node), fromAim = origin.clone().sub(aim);
    const along = (way, start) => (i) => start + way.x * offsets[3 * i] + way.y * offsets[3 * i + 1] + way.z * offsets[3 * i + 2];
    const [acrossM, upM, nearnessM] = [right, up, eye].map((axis) => along(axis, fromAim.dot(axis)));
    const keeps = planes.map((plane) => along(plane.normal, plane.distanceToPoint(origin)));
    for (let i = 0; i < node.count; i++) {
      if (Math.abs(acrossM(i)) > reachM || colours[4 * i + 3] !== SHOWN) continue;
      const gapM = Math.hypot(acrossM(i), upM(i)), covers = gapM <= coverM, score = covers ? nearnessM(i) : -gapM;
      if (gapM > reachM || (isCovered && !covers) || keeps.some((side) => side(i) < 0)) continue;
      if (score > best || covers !== isCovered) [found, best, isCovered] = [{ node, i }, score, covers];
    }
  }
  return found;
}
