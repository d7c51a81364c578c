// Reading the values of a node's points, by the names that pointsure gives its fields.

const GETTERS = {
  uint8: "getUint8", int8: "getInt8", uint16: "getUint16", int16: "getInt16", uint32: "getUint32", int32: "getInt32",
  uint64: "getBigUint64", int64: "getBigInt64", float32: "getFloat32", float64: "getFloat64",
};
const ESTIMATES = ["error_p95_mm", "error_mm", "loa"];

// The report's own fields, which no file holds. `read` gives a column, or else a constant.
const DERIVED = {
  judged_mm(read, has) {
    const [measured, bound, applies] = [read(has("measured_error_mm") ? "measured_error_mm" : "c2c_mm", NaN), read("error_p95_mm", NaN), read("applicable", 1)];
    return (i) => (Number.isNaN(measured(i)) ? (applies(i) ? bound(i) : NaN) : measured(i));
  },
  detected_mm(read) {
    const [change, significant] = [read("change_mm", NaN), read("significant", 0)];
    return (i) => change(i) * significant(i);
  },
};

export class Fields {
  constructor(columns, header) {
    this.columns = new Map(Object.entries(columns));
    this.width = header.pointDataRecordLength;
    this.axes = new Map([..."xyz"].map((name, axis) => [name, { at: 4 * axis, type: "int32", scale: header.scale[axis], offset: header.offset[axis] }]));
  }

  has(name) {
    return this.columns.has(name) || this.axes.has(name) || Object.hasOwn(DERIVED, name);
  }

  // A function from a point's number to its value, as it is stored. Coordinates are in the file's units.
  stored(node, name, otherwise = NaN) {
    const column = this.axes.get(name) ?? this.columns.get(name);
    if (!column) return () => otherwise;
    const { at, type, shift, mask, scale, offset, no_data } = column, { records } = node.points, { width } = this, getter = GETTERS[type];
    if (mask != null) return (i) => (records.getUint8(i * width + at) >> shift) & mask;
    return (i) => {
      const value = Number(records[getter](i * width + at, true));
      return value === no_data ? NaN : value * scale + offset;
    };
  }

  // The same as the report draws it: an estimate has no value where its model does not apply.
  drawn(node, name) {
    const read = (each, otherwise) => this.stored(node, each, otherwise);
    if (!this.columns.has(name) && Object.hasOwn(DERIVED, name)) return DERIVED[name](read, (each) => this.columns.has(each));
    const [value, applies, measured] = [read(name), read("applicable", 1), read("c2c_mm")];
    if (ESTIMATES.includes(name)) return (i) => (applies(i) ? value(i) : NaN);
    if (name === "within_tolerance") return (i) => (applies(i) || !Number.isNaN(measured(i)) ? value(i) : NaN);
    return value;
  }

  // All that is known of one point. It outlives its node.
  point(node, i, metresPerUnit) {
    const xyz = [..."xyz"].map((name) => this.stored(node, name)(i));
    const values = new Map([...this.columns.keys()].map((name) => [name, this.stored(node, name)(i)]));
    return { xyz, xyzM: xyz.map((value, axis) => value * metresPerUnit[axis]), values };
  }

  // The finite values of some nodes, in rising order.
  sorted(nodes, name, most = 20000) {
    const stride = Math.ceil(nodes.reduce((sum, node) => sum + node.count, 0) / most), found = [];
    for (const node of nodes) {
      const value = this.drawn(node, name);
      for (let i = 0; i < node.count; i += stride) found.push(value(i));
    }
    return Float64Array.from(found.filter(Number.isFinite)).sort();
  }
}

export const quantile = (sorted, share) => sorted[Math.round(share * (sorted.length - 1))];

export function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return +(power * [1, 2, 5, 10].find((step) => step * power >= value * (1 - 1e-9))).toPrecision(1);
}
