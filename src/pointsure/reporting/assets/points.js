// The points that view.py packed, and the colours that scales.py chose for them.

const WORST = 1, IN_REGION = 2;
const HIDDEN = 0, FAINT = 128, SHOWN = 255;

async function unpack(text, Type) {
  const letters = atob(text), packed = new Uint8Array(letters.length);
  for (let i = 0; i < letters.length; i++) packed[i] = letters.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const size = Type.BYTES_PER_ELEMENT, count = planes.length / size;
  const bytes = new Uint8Array(planes.length);
  for (let b = 0; b < size; b++) {
    for (let i = 0; i < count; i++) bytes[i * size + b] = planes[b * count + i];
  }
  return new Type(bytes.buffer);
}

// Only offsets from the site's middle, in metres, reach the graphics card and its float32.
async function loadPoints(data) {
  const steps = await Promise.all(data.xyz.map((text) => unpack(text, Float64Array)));
  const positions = new Float32Array(3 * data.count);
  steps.forEach((column, axis) => {
    const metres = data.metresPerUnit[axis] / data.stepsPerUnit;
    for (let i = 0; i < data.count; i++) positions[3 * i + axis] = column[i] * metres;
  });
  for (const field of data.fields) {
    field.values = await unpack(field.values, Float32Array);
    field.coded = Object.keys(field.codes).length > 0;
  }
  const local = (xyz) => xyz.map((value, axis) => (value - data.origin[axis]) * data.metresPerUnit[axis]);
  return {
    ...data,
    positions,
    widths: await unpack(data.widths, Uint8Array),
    reasons: await unpack(data.reasons, Uint8Array),
    local,
    traces: data.traces.map((trace) => ({ ...trace, corners: trace.corners.map(local) })),
    pointers: data.pointers.map((pointer) => ({ ...pointer, place: local(pointer.place) })),
    site: data.box.map(local),
    localOf: (i) => [positions[3 * i], positions[3 * i + 1], positions[3 * i + 2]],
    place: (i) => steps.map((column, axis) => data.origin[axis] + column[i] / data.stepsPerUnit),
  };
}

function rgb(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16));
}

function colouring(points, field) {
  const none = rgb(points.noValue);
  if (field.coded) {
    const table = new Map(Object.entries(field.codes).map(([code, [, c]]) => [Math.fround(Number(code)), rgb(c)]));
    return (value) => table.get(value) ?? none;
  }
  const knots = field.ramp.map(([value]) => value), stops = field.ramp.map(([, colour]) => rgb(colour));
  return (value) => {
    if (Number.isNaN(value)) return none;
    let n = 1;
    while (n < knots.length - 1 && value > knots[n]) n++;
    const share = clamp((value - knots[n - 1]) / (knots[n] - knots[n - 1]), 0, 1);
    return stops[n - 1].map((level, k) => Math.round(level + (stops[n][k] - level) * share));
  };
}

// Each point's colour. `reveal` fills in the fourth byte.
function paint(points, field) {
  const colours = new Uint8Array(4 * points.count), colourOf = colouring(points, field);
  for (let i = 0; i < points.count; i++) colours.set(colourOf(field.values[i]), 4 * i);
  return colours;
}

function badness(field, i) {
  return field.worse === "low" ? -field.values[i] : Math.abs(field.values[i]);
}

function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
