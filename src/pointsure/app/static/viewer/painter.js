// Drawing. Each frame adds some nodes to the picture, so a slow graphics card still turns it at once.

import {
  BufferAttribute, BufferGeometry, DepthTexture, Mesh, OrthographicCamera, PlaneGeometry, Points, Scene, ShaderMaterial,
  Vector2, Vector3, Vector4, WebGLRenderer, WebGLRenderTarget,
} from "../vendor/three.js";

const CUT_PLANES = 2, BOX_PLANES = 6;
const LEAST_QUOTA = 150000, MOST_QUOTA = 1e7;
const SMOOTH_MS = 25, SLOW_MS = 60;

// What a cut takes away is not drawn. What lies outside the box of a finding is faint, and behind it.
const POINTS = {
  vertexShader: `
    attribute vec4 colour;
    uniform vec4 cut[${CUT_PLANES}], box[${BOX_PLANES}];
    uniform float size, ratio;
    varying vec3 tint;
    void main() {
      vec4 place = modelViewMatrix * vec4(position, 1);
      bool hidden = colour.a < 0.25, faint = colour.a < 0.75;
      for (int n = 0; n < ${CUT_PLANES}; n++) hidden = hidden || dot(cut[n], place) < 0.0;
      for (int n = 0; n < ${BOX_PLANES}; n++) faint = faint || dot(box[n], place) < 0.0;
      vec4 seen = projectionMatrix * place;
      gl_Position = hidden ? vec4(2, 2, 2, 1) : vec4(seen.xy, faint ? 0.999 : clamp(seen.z, -0.99, 0.99), 1);
      gl_PointSize = ratio * (faint ? 1.5 : size);
      tint = faint ? vec3(0.87) : colour.rgb;
    }`,
  fragmentShader: `
    varying vec3 tint;
    void main() {
      if (length(gl_PointCoord - 0.5) > 0.6) discard;
      gl_FragColor = vec4(tint, 1);
    }`,
};

// A pixel darkens by how far it lies behind the middle of its neighbours, so a plane keeps its colour.
const SHADE = {
  vertexShader: "void main() { gl_Position = vec4(position.xy, 0, 1); }",
  fragmentShader: `
    uniform highp sampler2D colours, depths;
    uniform vec2 last;
    uniform float depthPixels, stride, strength;
    float depth(vec2 at) { return texelFetch(depths, ivec2(clamp(at, vec2(0), last)), 0).r; }
    float hollow(float own, vec2 way) {
      vec2 step = round(way * stride);
      float behind = own - 0.5 * (depth(gl_FragCoord.xy + step) + depth(gl_FragCoord.xy - step));
      return clamp(behind * depthPixels / (12.0 + length(step)), 0.0, 1.0);
    }
    void main() {
      float own = depth(gl_FragCoord.xy), shade = 0.0;
      if (own < 0.999 && strength > 0.0) {
        shade = hollow(own, vec2(1, 0)) + hollow(own, vec2(0, 1)) + hollow(own, vec2(2, 2)) + hollow(own, vec2(2, -2))
          + hollow(own, vec2(7, 2)) + hollow(own, vec2(-2, 7));
      }
      gl_FragColor = vec4(texelFetch(colours, ivec2(gl_FragCoord.xy), 0).rgb * exp(-strength * shade), 1);
    }`,
};
const SHADING = 0.15;

const uniforms = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }]));

let made = null;

export class Painter {
  drawn = new Set();
  objects = new Map();
  quota = 4 * LEAST_QUOTA;
  palette = 0; // It counts the changes of colours. A node is painted anew only when it is next drawn.
  isBlank = false;

  // One serves every cloud in turn, since making its shaders takes a while.
  static shared() {
    made ??= new Painter(document.createElement("canvas"));
    return made;
  }

  constructor(canvas) {
    this.canvas = canvas;
    try {
      this.renderer = new WebGLRenderer({ canvas, antialias: false, depth: false, preserveDrawingBuffer: true });
    } catch {
      throw new Error("This browser has no WebGL 2. Turn on its hardware acceleration, or use another.");
    }
    Object.assign(this.renderer, { autoClear: false, sortObjects: false }).setClearColor(0xffffff);
    this.picture = new WebGLRenderTarget(1, 1, { depthTexture: new DepthTexture(1, 1) });
    this.material = new ShaderMaterial({ ...POINTS, uniforms: uniforms({ cut: [], box: [], size: 1, ratio: 1 }) });
    const shading = { colours: this.picture.texture, depths: this.picture.depthTexture, last: new Vector2(), depthPixels: 1, stride: 1, strength: 0 };
    this.shade = new ShaderMaterial({ ...SHADE, depthTest: false, uniforms: uniforms(shading) });
    this.screen = Object.assign(new Mesh(new PlaneGeometry(2, 2), this.shade), { frustumCulled: false });
  }

  // A driver finishes a shader only when it first draws with it.
  rehearse() {
    if (this.objects.size) return;
    const node = { count: 1, points: { offsets: new Float32Array(3), origin: new Vector3() } };
    const camera = { lens: new OrthographicCamera(), width: 1, height: 1, reachM: 1, pixelM: 1 };
    this.begin(camera, { cut: [], box: [], pointPixels: 1, isFlat: false });
    this.add(camera, [node], (_, colours) => colours.fill(255));
    this.clear();
  }

  clear() {
    for (const node of this.objects.keys()) this.drop(node);
    this.drawn.clear();
  }

  // Start a new picture. `cut` and `box` are planes that keep their positive sides.
  begin(camera, { cut, box, pointPixels, isFlat }) {
    const ratio = Math.min(devicePixelRatio, 2), [width, height] = [camera.width, camera.height].map((each) => Math.ceil(each * ratio));
    if (width !== this.picture.width || height !== this.picture.height) {
      this.renderer.setSize(width, height, false);
      this.picture.setSize(width, height);
    }
    const seenFrom = (planes, count) => Array.from({ length: count }, (_, n) => {
      const plane = planes[n]?.clone().applyMatrix4(camera.lens.matrixWorldInverse);
      return plane ? new Vector4(...plane.normal, plane.constant) : new Vector4(0, 0, 0, 1);
    });
    const set = (material, values) => {
      for (const [name, value] of Object.entries(values)) material.uniforms[name].value = value;
    };
    set(this.material, { cut: seenFrom(cut, CUT_PLANES), box: seenFrom(box, BOX_PLANES), size: pointPixels, ratio });
    set(this.shade, {
      last: new Vector2(width - 1, height - 1), stride: ratio * Math.max(pointPixels, 2), strength: isFlat ? 0 : SHADING,
      depthPixels: (2 * camera.reachM * ratio) / camera.pixelM,
    });
    this.drawn.clear();
    this.isBlank = true;
  }

  // Add as many of these nodes as one frame has time for. Returns whether some are left.
  add(camera, nodes, paint) {
    const waiting = nodes.filter((node) => node.points && !this.drawn.has(node)), batch = new Scene();
    if (!waiting.length && !this.isBlank) return false;
    let count = 0;
    while (waiting.length && count < this.quota) {
      const node = waiting.shift();
      batch.add(this.objectOf(node, paint));
      this.drawn.add(node);
      count += node.count;
    }
    this.renderer.setRenderTarget(this.picture);
    if (this.isBlank) this.renderer.clear();
    this.renderer.render(batch, camera.lens);
    this.renderer.setRenderTarget(null);
    this.renderer.render(this.screen, camera.lens);
    this.isBlank = false;
    return waiting.length > 0;
  }

  // `frameMs` is how long a frame took that had used its whole quota.
  pace(frameMs) {
    const factor = frameMs < SMOOTH_MS ? 1.5 : frameMs > SLOW_MS ? 0.6 : 1;
    this.quota = Math.min(Math.max(this.quota * factor, LEAST_QUOTA), MOST_QUOTA);
  }

  objectOf(node, paint) {
    if (!this.objects.has(node)) {
      const geometry = new BufferGeometry()
        .setAttribute("position", new BufferAttribute(node.points.offsets, 3))
        .setAttribute("colour", new BufferAttribute(new Uint8Array(4 * node.count), 4, true));
      const object = Object.assign(new Points(geometry, this.material), { frustumCulled: false });
      object.position.copy(node.points.origin);
      this.objects.set(node, object);
    }
    const object = this.objects.get(node), { colour } = object.geometry.attributes;
    if (object.userData.palette !== this.palette) {
      paint(node, colour.array);
      colour.needsUpdate = true;
      object.userData.palette = this.palette;
    }
    return object;
  }

  coloursOf(node) {
    return this.objects.get(node).geometry.attributes.colour.array;
  }

  drop(node) {
    this.objects.get(node)?.geometry.dispose();
    this.objects.delete(node);
  }
}
