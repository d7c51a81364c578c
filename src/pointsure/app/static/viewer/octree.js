// The nodes of a COPC file: which of them a view needs, and loading those.

import { fetched } from "../api.js";
import { Hierarchy, Info, Las } from "../vendor/copc.js";
import { Box3, Vector3 } from "../vendor/three.js";
import { DECODERS, decode } from "./decoders.js";

// COPC puts its own record straight after the header.
const INFO_AT = 429, INFO_END = 589;
const MOST_POINTS = 5e6, MOST_BYTES = 4e8;
const DRAWN_BYTES = 16; // Of each point, beside its record.
const KEPT_SHARE = 1.5; // Of what one view may hold, so that going back a step loads nothing.
const FEW_POINTS = 1e6; // So many are drawn even if they are closer than a pixel.
const FINE_PIXELS = 2.2, FAINT_PIXELS = 5;
const SURVEY_POINTS = 20000;

export class Octree {
  nodes = new Map();
  pages = new Map();
  loaded = new Set(); // The least recently wanted come first.
  queue = [];
  underWay = 0;
  problem = "";
  onChange = (_hasNewNodes) => {};

  static async open(url, metresPerUnit) {
    const bytes = async (begin, end) => new Uint8Array(await (await fetched(url, { headers: { Range: `bytes=${begin}-${end - 1}` } })).arrayBuffer());
    const start = await bytes(0, INFO_END);
    const octree = new Octree(url, bytes, Las.Header.parse(start), Info.parse(start.slice(INFO_AT)), metresPerUnit);
    await octree.readPage(octree.info.rootHierarchyPage);
    await octree.survey();
    return octree;
  }

  constructor(url, bytes, header, info, metresPerUnit) {
    this.url = url;
    this.bytes = bytes;
    this.header = header;
    this.info = info;
    this.metresPerUnit = metresPerUnit;
    this.budget = Math.min(MOST_POINTS, MOST_BYTES / (header.pointDataRecordLength + DRAWN_BYTES));
  }

  close() {
    this.queue = [];
    this.onChange = () => {};
  }

  inMetres(xyz) {
    return new Vector3(...xyz.map((value, axis) => value * this.metresPerUnit[axis]));
  }

  async readPage(page) {
    const { nodes, pages } = await Hierarchy.load(this.bytes, page), { cube, spacing } = this.info;
    for (const [id, entry] of Object.entries(pages)) this.pages.set(id, entry);
    for (const [id, entry] of Object.entries(nodes)) {
      const [level, ...place] = id.split("-").map(Number), side = (cube[3] - cube[0]) / 2 ** level;
      const corner = (far) => this.inMetres(place.map((n, axis) => cube[axis] + (n + far) * side));
      const spacingM = (spacing * this.metresPerUnit[0]) / 2 ** level;
      this.nodes.set(id, { level, place, entry, count: entry.pointCount, box: new Box3(corner(0), corner(1)), spacingM, points: null });
    }
  }

  // The top of the tree is a sample of the whole. A far stray makes that top deep.
  async survey() {
    this.sample = [];
    const waiting = ["0-0-0-0"];
    for (let count = 0; waiting.length && count < SURVEY_POINTS; ) {
      const id = waiting.shift();
      if (!this.nodes.has(id) && this.pages.has(id)) await this.readPage(this.pages.get(id));
      const node = this.nodes.get(id);
      if (!node) continue;
      if (node.count) await this.load(node);
      if (this.problem) throw new Error(this.problem);
      if (node.count) this.sample.push(node);
      count += node.count;
      waiting.push(...childIds(node));
    }
    if (!this.sample.length) throw new Error("It has no points.");
  }

  // Coarse nodes come first, and of equals those near the middle of the view. So whatever lies
  // in the same line of sight, zooming in on a place reaches all its points.
  choose(camera, planes, focus) {
    const bounds = [...camera.sides(), ...planes], chosen = [], gapsM = [];
    const urgency = (node) => (node.spacingM * (focus && !focus.intersectsBox(node.box) ? 0.1 : 1)) / (node.box.distanceToPoint(camera.target) + camera.spanM / 4);
    const waiting = [this.nodes.get("0-0-0-0")];
    let count = 0, isComplete = true, isSettled = true;
    while (waiting.length) {
      const node = waiting.pop();
      if (count + node.count > this.budget && chosen.length) {
        isComplete = false;
        break;
      }
      count += node.count;
      if (node.count) chosen.push(node);
      const ids = childIds(node), unread = ids.filter((id) => !this.nodes.has(id) && this.pages.has(id));
      const children = ids.map((id) => this.nodes.get(id)).filter((child) => child && bounds.every((plane) => reaches(child.box, plane)));
      const isFaint = focus && !focus.intersectsBox(node.box);
      const isFine = node.spacingM < (isFaint ? FAINT_PIXELS : FINE_PIXELS) * camera.pixelM && (isFaint || count > FEW_POINTS);
      if (!isFaint && (isFine || !children.length)) gapsM.push(gapM(node));
      if (isFine) isComplete &&= isFaint || !(children.length + unread.length);
      else {
        for (const id of unread) this.fetchPage(id);
        isSettled &&= !unread.length;
        for (const child of children) child.urgency = urgency(child);
        waiting.push(...children);
        waiting.sort((a, b) => a.urgency - b.urgency);
      }
    }
    gapsM.push(...waiting.map((node) => 2 * node.spacingM));
    return { nodes: chosen, isComplete, isSettled, gapM: gapsM.sort((a, b) => a - b)[gapsM.length >> 1] ?? 0 };
  }

  fetchPage(id) {
    const page = this.pages.get(id);
    page.reading ??= this.readPage(page).catch((error) => {
      this.problem = error.answer?.message ?? "Its index is damaged.";
    }).then(() => {
      this.pages.delete(id);
      this.onChange(true);
    });
  }

  // Load these in their order, and forget what else was waiting. Returns the nodes that made room.
  want(nodes) {
    this.queue = nodes.filter((node) => !node.points && !node.isAsked);
    for (const node of nodes) if (this.loaded.delete(node)) this.loaded.add(node);
    this.pump();
    const kept = new Set([...nodes, ...this.sample]), dropped = [];
    let count = [...this.loaded, ...this.queue].reduce((sum, node) => sum + node.count, 0);
    for (const node of this.loaded) {
      if (count <= KEPT_SHARE * this.budget || kept.has(node)) continue;
      count -= node.count;
      this.loaded.delete(node);
      dropped.push(Object.assign(node, { points: null, isAsked: false }));
    }
    return dropped;
  }

  pump() {
    while (this.underWay < DECODERS && this.queue.length) this.load(this.queue.shift());
  }

  async load(node) {
    const { url, header, metresPerUnit } = this;
    node.isAsked = true;
    this.underWay++;
    const { problem, records, offsets, origin } = await decode({ url, header, metresPerUnit, entry: node.entry });
    if (problem) [this.problem, node.hasFailed] = [problem, true];
    else {
      node.points = { records: new DataView(records), offsets, origin: new Vector3(...origin) };
      this.loaded.add(node);
    }
    this.underWay--;
    this.pump();
    this.onChange(false);
  }
}

function childIds({ level, place }) {
  return Array.from({ length: 8 }, (_, octant) => [level + 1, ...place.map((n, axis) => 2 * n + ((octant >> axis) & 1))].join("-"));
}

// Whether some of the box lies on the side that the plane keeps.
export function reaches({ min, max }, { normal, constant }) {
  return normal.x * (normal.x > 0 ? max.x : min.x) + normal.y * (normal.y > 0 ? max.y : min.y) + normal.z * (normal.z > 0 ? max.z : min.z) + constant >= 0;
}

// How far apart its points lie, if they are on a surface or two that cross its cube.
function gapM({ box, count }) {
  return (1.2 * (box.max.x - box.min.x)) / Math.sqrt(Math.max(count, 1));
}
