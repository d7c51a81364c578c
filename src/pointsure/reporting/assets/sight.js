
// What can be seen: the cut, the clear line of sight to a region, and picking.

// A cut keeps what lies behind a plane, or only a slab about it. Its normal points to the side
// that is taken away, and `depth` runs from 0 at that side of the box to 1 at the other.
function cutThrough(box, normal, depth, thicknessM) {
  const along = corners(box).map((corner) => dot(corner, normal));
  const front = Math.max(...along), back = Math.min(...along), level = front + depth * (back - front);
  const [least, most] = thicknessM ? [level - thicknessM / 2, level + thicknessM / 2] : [-Infinity, depth ? level : Infinity];
  return { normal, level, least, most, depthOf: (place) => (front - dot(place, normal)) / (front - back || 1) };
}

function inside([low, high], place) {
  return place[0] >= low[0] && place[0] <= high[0] && place[1] >= low[1] && place[1] <= high[1] && place[2] >= low[2] && place[2] <= high[2];
}

/** @param {number[][]} box */
function grown([low, high], marginM) {
  return [low.map((value) => value - marginM), high.map((value) => value + marginM)];
}

// Whether the line of sight goes on from this place into the box.
function inFront([low, high], place, eye) {
  let enters = 0, leaves = Infinity;
  for (let a = 0; a < 3; a++) {
    const step = eye[a] || 1e-12, first = (place[a] - low[a]) / step, second = (place[a] - high[a]) / step;
    enters = Math.max(enters, Math.min(first, second));
    leaves = Math.min(leaves, Math.max(first, second));
  }
  return enters <= leaves;
}

// A region's points are those in its box, unless a field tells them from the others.
function isSubject(region, i, place) {
  return region.owns ? region.owns(i) : inside(region.box, place);
}

// Sets each point to HIDDEN, FAINT or SHOWN, in the place of its opacity.
function reveal(points, colours, { passes, filters, cut, worst, region, eye }) {
  const { positions, reasons } = points, place = [0, 0, 0];
  for (let i = 0; i < points.count; i++) {
    for (let a = 0; a < 3; a++) place[a] = positions[3 * i + a];
    const level = dot(place, cut.normal), near = !region || inside(region.around, place);
    const hidden = level > cut.most || level < cut.least || (reasons[i] === WORST && !worst) ||
      (reasons[i] === IN_REGION && !(region && near)) || filters.some(([values, codes]) => codes.has(values[i]));
    const blocks = region && near && !isSubject(region, i, place) && inFront(region.box, place, eye);
    colours[4 * i + 3] = hidden ? HIDDEN : near && !blocks && passes(i) ? SHOWN : FAINT;
  }
}

// The yaw and pitch from which the region's own surfaces hide the fewest of its bad points.
function bestSide(points, field, region) {
  const { box } = region, own = [], limit = field.worse === "low" ? -field.low : field.high;
  for (let i = 0; i < points.count; i++) {
    const place = points.localOf(i);
    if (isSubject(region, i, place)) own.push({ place, bad: !field.coded && badness(field, i) > limit });
  }
  const some = own.filter((_, n) => n % Math.ceil(own.length / 3000) === 0), anyBad = some.some((point) => point.bad);
  const cellM = Math.hypot(...box[1].map((value, a) => value - box[0][a])) / Math.sqrt(some.length / 2 + 1);
  const [x, y] = box[0].map((low, a) => low + box[1][a] - points.site[0][a] - points.site[1][a]);
  const inward = Math.PI / 4 * Math.round(Math.atan2(-x, y) / (Math.PI / 4)) + points.yaw / 2;
  let best = { seen: 0, yaw: points.yaw, pitch: points.pitch };
  // Views from above and from the site's middle come first, and a later view must be clearly better.
  for (const pitch of [points.pitch, 0.3, -0.6]) {
    for (let yaw = inward; yaw < inward + 6; yaw += Math.PI / 4) {
      const [right, up, eye] = axesOf(yaw, pitch), nearest = new Map();
      const cellOf = ({ place }) => 1e7 * Math.floor(dot(place, right) / cellM) + Math.floor(dot(place, up) / cellM);
      for (const point of some) nearest.set(cellOf(point), Math.max(nearest.get(cellOf(point)) ?? -Infinity, dot(point.place, eye)));
      const seen = some.filter((point) => (point.bad || !anyBad) && dot(point.place, eye) >= nearest.get(cellOf(point)) - cellM / 2).length;
      if (seen > 1.1 * best.seen) best = { seen, yaw, pitch };
    }
  }
  return [best.yaw, best.pitch];
}

// The point that is seen at a pixel, or else the closest within `reach` pixels.
function pick(points, colours, camera, [x, y], reach, widthOf) {
  const project = camera.projection();
  let found = null, best = -Infinity, covered = false;
  for (let i = 0; i < points.count; i++) {
    if (colours[4 * i + 3] !== SHOWN) continue;
    const [px, py, nearness] = project(...points.localOf(i));
    const gap = Math.hypot(px - x, py - y), covers = gap <= widthOf(i) / 2;
    const score = covers ? nearness : -gap;
    if (gap > reach || (covered && !covers)) continue;
    if (score > best || covers !== covered) [found, best, covered] = [i, score, covers];
  }
  return found;
}

// The worst point that is shown, or the one that follows `last` in that order.
function nextWorst(points, colours, field, last) {
  const isWorse = (i, j) => (badness(field, i) - badness(field, j) || j - i) > 0;
  let found = null;
  for (let i = 0; i < points.count; i++) {
    if (colours[4 * i + 3] !== SHOWN || Number.isNaN(field.values[i])) continue;
    if ((last === null || isWorse(last, i)) && (found === null || isWorse(i, found))) found = i;
  }
  return found;
}

// A point that stands for a region: among its worst, but not the very worst, which may be a stray.
function tellingPoint(points, colours, field, region) {
  const own = [];
  for (let i = 0; i < points.count; i++) {
    if (colours[4 * i + 3] === SHOWN && !Number.isNaN(field.values[i]) && isSubject(region, i, points.localOf(i))) own.push(i);
  }
  own.sort((i, j) => badness(field, i) - badness(field, j));
  return field.coded && !region.owns ? null : (own[Math.floor(0.8 * own.length)] ?? null);
}
