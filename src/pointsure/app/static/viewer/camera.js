// A parallel projection, so that one scale bar holds for the whole picture. Places are in metres.

import { OrbitControls, OrthographicCamera, Plane, Vector3 } from "../vendor/three.js";

// It sees behind itself too. Standing close keeps the shaders' 32 bits for the millimetres.
const STANDS_OFF_M = 10;
const FINEST_PIXEL_M = 2e-5;

export function corners({ min, max }) {
  return Array.from({ length: 8 }, (_, n) => new Vector3(n & 1 ? max.x : min.x, n & 2 ? max.y : min.y, n & 4 ? max.z : min.z));
}

// Towards the eye. A yaw of 0 looks north, and a pitch of a right angle looks down.
export function eyeAt(yaw, pitch) {
  const level = Math.max(Math.cos(pitch), 1e-6);
  return new Vector3(Math.sin(yaw) * level, -Math.cos(yaw) * level, Math.sin(pitch));
}

export class Camera {
  width = 1;
  height = 1;

  constructor(canvas, reachM, moved) {
    this.lens = new OrthographicCamera(-1, 1, 1, -1, STANDS_OFF_M - reachM, STANDS_OFF_M + reachM);
    this.lens.up.set(0, 0, 1);
    this.reachM = reachM;
    this.moved = moved;
    this.controls = new OrbitControls(this.lens, canvas);
    Object.assign(this.controls, { zoomToCursor: true, zoomSpeed: 3, keyPanSpeed: 25, keyRotateSpeed: 8, maxZoom: 1 / FINEST_PIXEL_M, minZoom: 10 / reachM });
    this.controls.listenToKeyEvents(canvas);
    this.controls.addEventListener("change", () => this.settle());
  }

  get target() {
    return this.controls.target;
  }

  get pixelM() {
    return 1 / this.lens.zoom;
  }

  get spanM() {
    return this.height * this.pixelM;
  }

  // To the right, upwards, and towards the eye.
  get axes() {
    return [0, 1, 2].map((column) => new Vector3().setFromMatrixColumn(this.lens.matrixWorld, column));
  }

  settle() {
    this.lens.updateProjectionMatrix();
    this.lens.updateMatrixWorld();
    this.moved();
  }

  resize(width, height) {
    [this.width, this.height] = [Math.max(width, 1), Math.max(height, 1)];
    Object.assign(this.lens, { left: -this.width / 2, right: this.width / 2, top: this.height / 2, bottom: -this.height / 2 });
    this.settle();
  }

  look(target, eye = this.axes[2]) {
    this.target.copy(target);
    this.lens.position.copy(target).addScaledVector(eye, STANDS_OFF_M);
    this.controls.update();
    this.settle();
  }

  // So that these places fill the picture.
  fit(places, eye, margin = 1.08) {
    this.look(places[0], eye);
    const axes = this.axes, middle = places[0].clone();
    const [across, up] = axes.map((axis) => {
      const along = places.map((place) => place.clone().sub(places[0]).dot(axis)), [least, most] = [Math.min(...along), Math.max(...along)];
      middle.addScaledVector(axis, (least + most) / 2);
      return most - least;
    });
    this.lens.zoom = 1 / Math.max((margin * across) / this.width, (margin * up) / this.height, 10 * FINEST_PIXEL_M);
    this.look(middle, eye);
  }

  zoom(factor) {
    this.lens.zoom = Math.min(Math.max(this.lens.zoom * factor, this.controls.minZoom), this.controls.maxZoom);
    this.settle();
  }

  // Move along the line of sight, which changes no pixel, so as to turn at the depth of this place.
  pivotAt(place) {
    const eye = this.axes[2], depthM = place.clone().sub(this.target).dot(eye);
    this.target.addScaledVector(eye, depthM);
    this.lens.position.addScaledVector(eye, depthM);
    this.settle();
  }

  // A function from a place to its pixel.
  projection() {
    const [right, up] = this.axes, target = this.target.clone(), { width, height, pixelM } = this;
    return (place) => {
      const offset = place.clone().sub(target);
      return [width / 2 + offset.dot(right) / pixelM, height / 2 - offset.dot(up) / pixelM];
    };
  }

  // The four planes that keep what lies in a part of the picture: by default, in all of it.
  sides(x = this.width / 2, y = this.height / 2, reach = [x, y]) {
    const [right, up] = this.axes, offsets = [x - this.width / 2, this.height / 2 - y];
    return [right, up].flatMap((axis, n) => [1, -1].map((sign) =>
      new Plane(axis.clone().multiplyScalar(sign), (reach[n] - sign * offsets[n]) * this.pixelM - sign * axis.dot(this.target))));
  }
}
