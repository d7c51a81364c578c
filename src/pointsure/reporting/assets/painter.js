
// Drawing: the points with WebGL, then their shading, then marks on a plain canvas above.

const POINT_SHADERS = [
  `layout(location = 0) in vec3 position;
  layout(location = 1) in vec4 colour;
  layout(location = 2) in float width;
  uniform mat3 turn;
  uniform vec3 target, scale;
  uniform float size, ratio;
  out vec3 tint;
  void main() {
    vec3 place = (position - target) * turn * scale;
    bool faint = colour.a < 0.75;
    gl_Position = colour.a < 0.25 ? vec4(2, 2, 2, 1) : vec4(place.xy, faint ? 0.999 : clamp(place.z, -0.99, 0.99), 1);
    gl_PointSize = ratio * (faint ? 1.0 : clamp(size * width, 1.5, 7.0));
    tint = faint ? vec3(0.8) : colour.rgb;
  }`,
  `in vec3 tint;
  out vec4 pixel;
  void main() {
    if (length(gl_PointCoord - 0.5) > 0.56) discard;
    pixel = vec4(tint, 1);
  }`,
];

// A pixel darkens where it lies behind its surroundings, at several scales. A plane stays even.
const SHADE_SHADERS = [
  `void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }`,
  `uniform highp sampler2D colours, depths;
  uniform float pixels, shading;
  uniform ivec2 steps[12];
  out vec4 pixel;
  float depth(ivec2 at) {
    return texelFetch(depths, clamp(at, ivec2(0), textureSize(depths, 0) - 1), 0).r;
  }
  void main() {
    ivec2 here = ivec2(gl_FragCoord.xy);
    float own = depth(here), shade = 0.0;
    for (int n = 0; n < 12 && own < 0.999; n++) {
      float hollow = own - 0.5 * (depth(here + steps[n]) + depth(here - steps[n]));
      shade += clamp(hollow * pixels / (20.0 + length(vec2(steps[n]))), 0.0, 1.0);
    }
    pixel = vec4(texelFetch(colours, here, 0).rgb * exp(-shading * shade), 1);
  }`,
];

function link(gl, sources) {
  const program = gl.createProgram();
  [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((kind, n) => {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, `#version 300 es\nprecision highp float;\n${sources[n]}`);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  });
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program));
  return () => {
    gl.useProgram(program);
    return (name) => gl.getUniformLocation(program, name);
  };
}

class Painter {
  /** @param {WebGL2RenderingContext} gl */
  constructor(gl, points) {
    this.gl = gl;
    this.points = points;
    this.usePoints = link(gl, POINT_SHADERS);
    this.useShade = link(gl, SHADE_SHADERS);
    this.frame = gl.createFramebuffer();
    this.textures = [gl.createTexture(), gl.createTexture()];
    const [low, high] = points.site;
    this.reachM = 4 * Math.hypot(...high.map((value, a) => value - low[a])) + 1;
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, points.positions, gl.STATIC_DRAW);
    gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.bufferData(gl.ARRAY_BUFFER, points.widths, gl.STATIC_DRAW);
    gl.vertexAttribPointer(2, 1, gl.UNSIGNED_BYTE, false, 0, 0);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.vertexAttribPointer(1, 4, gl.UNSIGNED_BYTE, true, 0, 0);
    for (const attribute of [0, 1, 2]) gl.enableVertexAttribArray(attribute);
    gl.clearColor(1, 1, 1, 1);
  }

  recolour(colours) {
    this.gl.bufferData(this.gl.ARRAY_BUFFER, colours, this.gl.DYNAMIC_DRAW);
  }

  // As the shader has it.
  pointPixels(camera, i) {
    return clamp((this.points.widths[i] * this.points.widthUnit) / camera.pixelM, 1.5, 7);
  }

  resize(width, height) {
    const gl = this.gl;
    if (this.sized && gl.canvas.width === width && gl.canvas.height === height) return;
    Object.assign(gl.canvas, { width, height });
    this.sized = true;
    gl.viewport(0, 0, width, height);
    [
      [gl.COLOR_ATTACHMENT0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE],
      [gl.DEPTH_ATTACHMENT, gl.DEPTH_COMPONENT24, gl.DEPTH_COMPONENT, gl.UNSIGNED_INT],
    ].forEach(([attachment, stored, format, type], n) => {
      gl.activeTexture(gl.TEXTURE0 + n);
      gl.bindTexture(gl.TEXTURE_2D, this.textures[n]);
      gl.texImage2D(gl.TEXTURE_2D, 0, stored, width, height, 0, format, type, null);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
      gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
      gl.framebufferTexture2D(gl.FRAMEBUFFER, attachment, gl.TEXTURE_2D, this.textures[n], 0);
    });
  }

  draw(camera) {
    const gl = this.gl, [width, height] = camera.size;
    const ratio = 2; // On a plain screen too, where it smooths the edges.
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.frame);
    this.resize(Math.ceil(width * ratio), Math.ceil(height * ratio));
    gl.enable(gl.DEPTH_TEST);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    let uniform = this.usePoints();
    gl.uniformMatrix3fv(uniform("turn"), false, camera.axes.flat());
    gl.uniform3fv(uniform("target"), camera.target);
    gl.uniform3f(uniform("scale"), 2 / (width * camera.pixelM), 2 / camera.spanM, -1 / this.reachM);
    gl.uniform1f(uniform("size"), this.points.widthUnit / camera.pixelM);
    gl.uniform1f(uniform("ratio"), ratio);
    gl.drawArrays(gl.POINTS, 0, this.points.count);

    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.disable(gl.DEPTH_TEST);
    uniform = this.useShade();
    gl.uniform1i(uniform("depths"), 1);
    gl.uniform2iv(uniform("steps"), this.points.shadeSteps.flat());
    gl.uniform1f(uniform("pixels"), (2 * this.reachM * ratio) / camera.pixelM);
    gl.uniform1f(uniform("shading"), this.points.shading);
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }
}

// The axes, the scale bar, a region's box, a ring round the picked point, and the keyboard's cross.
function drawMarks(canvas, camera, box, picked, cross) {
  const [width, height] = camera.size, project = camera.projection(), pen = canvas.getContext("2d");
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px sans-serif", textAlign: "center", textBaseline: "middle", fillStyle: "#1b2430" });
  const lines = new Path2D(), labels = [];
  const line = (from, to) => {
    lines.moveTo(from[0], from[1]);
    lines.lineTo(to[0], to[1]);
  };

  const [right, up] = camera.axes, foot = [44, height - 76];
  [..."xyz"].forEach((name, a) => {
    const at = (length) => [foot[0] + length * right[a], foot[1] - length * up[a]];
    line(foot, at(22));
    if (Math.hypot(right[a], up[a]) > 0.3) labels.push([name, ...at(32)]);
  });
  const power = 10 ** Math.floor(Math.log10(100 * camera.pixelM));
  const barM = power * [5, 2, 1].find((n) => n * power <= 100 * camera.pixelM || n === 1);
  const end = 14 + barM / camera.pixelM, base = height - 14;
  line([14, base], [end, base]);
  for (const x of [14, end]) line([x, base - 4], [x, base]);
  labels.push([barM < 1 ? `${+(1000 * barM).toPrecision(1)} mm` : `${barM} m`, (14 + end) / 2, base - 11]);

  const spots = box ? corners(box).map((corner) => project(...corner)) : [];
  for (const [n, spot] of spots.entries()) {
    for (const bit of [1, 2, 4]) if (!(n & bit)) line(spot, spots[n | bit]);
  }
  if (cross) {
    for (const [x, y] of [[12, 0], [0, 12]]) line([width / 2 - x, height / 2 - y], [width / 2 + x, height / 2 + y]);
  }
  if (picked) {
    const [x, y] = project(...picked);
    lines.moveTo(x + 8, y);
    lines.arc(x, y, 8, 0, 2 * Math.PI);
  }
  Object.assign(pen, { strokeStyle: "#ffffffcc", lineWidth: 3.5 }).stroke(lines);
  for (const label of labels) {
    pen.strokeText(...label);
    pen.fillText(...label);
  }
  Object.assign(pen, { strokeStyle: "#1b2430", lineWidth: 1.2 }).stroke(lines);
}

// The rims of holes, the places to stand and the boxes of what is not there, over the marks.
function drawTraces(canvas, camera, traces) {
  const project = camera.projection(), pen = canvas.getContext("2d");
  for (const { corners, colour, label } of traces) {
    const line = new Path2D(), [x, y] = project(...corners[0]);
    for (const corner of corners) {
      const spot = project(...corner);
      line.lineTo(spot[0], spot[1]);
    }
    Object.assign(pen, { strokeStyle: "#ffffffcc", lineWidth: 3 }).stroke(line);
    pen.strokeText(label, x, y - 8);
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 1.5 }).stroke(line);
    pen.fillText(label, x, y - 8);
  }
}

// Labels on what changed or failed, each with an arrow if it moved. The first keep their room.
function drawPointers(canvas, camera, pointers) {
  const project = camera.projection(), [right, up] = camera.axes, pen = canvas.getContext("2d"), taken = [];
  for (const { place, way, label } of pointers) {
    const [x, y] = project(...place), arrow = new Path2D();
    const dx = way ? 60 * dot(way, right) : 0, dy = way ? -60 * dot(way, up) : 0, angle = Math.atan2(dy, dx);
    arrow.arc(x, y, 1.5, 0, 2 * Math.PI);
    if (Math.hypot(dx, dy) > 15) {
      arrow.moveTo(x, y);
      arrow.lineTo(x + dx, y + dy);
      for (const barb of [angle - 0.5, angle + 0.5]) {
        arrow.moveTo(x + dx, y + dy);
        arrow.lineTo(x + dx - 10 * Math.cos(barb), y + dy - 10 * Math.sin(barb));
      }
    }
    Object.assign(pen, { strokeStyle: "#ffffffcc", lineWidth: 5 }).stroke(arrow);
    Object.assign(pen, { strokeStyle: "#1b2430", lineWidth: 2 }).stroke(arrow);
    const half = pen.measureText(label).width / 2 + 3, line = y + (dy > 0 ? -16 : 16);
    if (taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.line - line) < 16)) continue;
    taken.push({ x, line, half });
    Object.assign(pen, { fillStyle: "#ffffffdd" }).fillRect(x - half, line - 8, 2 * half, 16);
    Object.assign(pen, { fillStyle: "#1b2430" }).fillText(label, x, line);
  }
}
