"""The first 3D view as a picture, for paper and for readers without scripts or WebGL."""

import math
from itertools import product

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.reporting.pictures.maps import data_address
from pointsure.reporting.pictures.sample import IN_REGION
from pointsure.reporting.pictures.scales import Scale
from pointsure.reporting.pictures.view import PITCH, SHADE_STEPS, SHADING, YAW, View

_WIDTH, _HEIGHT = 1600, 1000


def draw_still(view: View, scale: Scale) -> str:
    """Return its data address."""
    cloud, box = view.sample.view, view.sample.box.copy()
    shown = view.sample.reasons != IN_REGION
    if view.cut_z is not None:
        shown &= cloud.xyz[:, 2] <= view.cut_z
        box[1, 2] = view.cut_z
    values, size = cloud.fields[scale.name][shown], np.array([_WIDTH, _HEIGHT])
    turn = _camera() * cloud.metres_per_unit
    corners = (np.array(list(product(*box.T))) - box.mean(0)) @ turn.T
    pixel_m = max(1.04 * (np.ptp(corners, axis=0)[:2] / size).max(), 1e-6)
    places = (cloud.xyz[shown] - box.mean(0)) @ turn.T / pixel_m
    order = np.argsort(places[:, 2])
    sides = np.rint(0.9 * view.unit_m / pixel_m * view.widths[shown][order]).clip(2, 14)
    nearest = _splat(places[order, :2] + size / 2, sides)
    colours = np.insert(scale.colours(values[order]), len(order), 255, axis=0)
    light = _light(np.append(places[order, 2], -1e9).astype(np.float32)[nearest])
    light[nearest < 0] = 1
    pixels = colours[nearest]
    np.multiply(pixels, light[..., None], out=pixels, casting="unsafe")
    return data_address(pixels[::-1], "jpeg")


def _camera() -> Floats:
    """Rows: to the right, upwards, and towards the eye."""
    (sy, sp), (cy, cp) = np.sin([YAW, PITCH]), np.cos([YAW, PITCH])
    return np.array([[cy, sy, 0], [-sy * sp, cy * sp, cp], [sy * cp, -cy * cp, sp]])


def _splat(places: Floats, sides: Floats) -> NDArray[np.int32]:
    """The last point whose square covers each pixel, or -1. Wide squares start to grow first."""
    nearest = np.full((_HEIGHT, _WIDTH), -1, np.int32)
    places = places - sides[:, None] / 2
    on = ((places >= 0) & (places < nearest.shape[::-1])).all(1)
    for side in range(int(sides.max(initial=0)), 0, -1):
        nearest[1:] = np.maximum(nearest[1:], nearest[:-1])
        nearest[:, 1:] = np.maximum(nearest[:, 1:], nearest[:, :-1])
        starting = np.flatnonzero(on & (sides == side)).astype(np.int32)
        np.maximum.at(nearest, tuple(places[starting, ::-1].astype(np.intp).T), starting)
    return nearest


def _light(depths: NDArray[np.float32]) -> NDArray[np.float32]:
    """As in the viewer, a pixel darkens where it lies behind its surroundings."""
    shade = np.zeros_like(depths)
    for x, y in SHADE_STEPS:
        hollow = np.roll(depths, (y, x), (0, 1)) - depths
        hollow += np.roll(depths, (-y, -x), (0, 1)) - depths
        hollow /= 2 * (20 + math.hypot(x, y))
        shade += hollow.clip(0, 1, out=hollow)
    return np.exp(-SHADING * shade)
