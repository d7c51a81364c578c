// A worker that fetches one node of the octree, and decodes its points.

import { fetched } from "../api.js";
import { Las } from "../vendor/copc.js";

const decoding = Las.PointData.createLazPerf({ locateFile: () => new URL("../vendor/laz-perf.wasm", import.meta.url).href });

async function decode({ url, entry, header, metresPerUnit }) {
  const { pointCount, pointDataOffset, pointDataLength } = entry, width = header.pointDataRecordLength;
  const response = await fetched(url, { headers: { Range: `bytes=${pointDataOffset}-${pointDataOffset + pointDataLength - 1}` } });
  const compressed = new Uint8Array(await response.arrayBuffer());
  const records = await Las.PointData.decompressChunk(compressed, { ...header, pointCount }, await decoding);
  const stored = new DataView(records.buffer), offsets = new Float32Array(3 * pointCount), origin = [0, 0, 0];
  // Offsets from one of the node's own points keep their millimetres in 32 bits.
  for (let axis = 0; axis < 3; axis++) {
    const step = (i) => stored.getInt32(i * width + 4 * axis, true), stepM = header.scale[axis] * metresPerUnit[axis];
    const middle = [0.25, 0.5, 0.75].map((share) => step(Math.floor(share * pointCount))).sort((a, b) => a - b)[1];
    origin[axis] = middle * stepM + header.offset[axis] * metresPerUnit[axis];
    for (let i = 0; i < pointCount; i++) offsets[3 * i + axis] = (step(i) - middle) * stepM;
  }
  return { records: records.buffer, offsets, origin };
}

addEventListener("message", async ({ data }) => {
  try {
    const points = await decode(data);
    postMessage(points, { transfer: [points.records, points.offsets.buffer] });
  } catch (error) {
    postMessage({ problem: error.answer?.message ?? "Some of its points are damaged." });
  }
});
