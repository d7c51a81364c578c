"""The first 3D view as a picture, for paper and for readers without scripts or WebGL."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.reporting.pictures.charts import Mark, labels_of, pointing
from pointsure.reporting.pictures.lettering import Label
from pointsure.reporting.pictures.maps import data_address
from pointsure.reporting.pictures.opening import camera
from pointsure.reporting.pictures.sample import IN_REGION
from pointsure.reporting.pictures.scales import Scale
from pointsure.reporting.pictures.traces import Pointer, Trace
from pointsure.reporting.pictures.view import SHADE_STEPS, SHADING, View

_WIDTH, _HEIGHT = 1600, 1000


class Overlay(NamedTuple):
    """What is drawn over the still, which is 100 wide."""

    height: float
    lines: list[tuple[str, str]]
    """The corners and the colour of each."""
    marks: list[Mark]
    labels: dict[float, list[Label]]


def draw_still(view: View, scale: Scale) -> str:
    """Return its data address."""
    cloud, shown = view.sample.view, view.sample.reasons != IN_REGION
    if view.cut_z is not None:
        shown &= cloud.xyz[:, 2] <= view.cut_z
    values, size = cloud.fields[scale.name][shown], np.array([_WIDTH, _HEIGHT])
    places, pixel_m = _projected(view, cloud.xyz[shown])
    order = np.argsort(places[:, 2])
    sides = np.rint(0.9 * view.unit_m / pixel_m * view.widths[shown][order]).clip(2, 14)
    nearest = _splat(places[order, :2] + size / 2, sides)
    colours = np.insert(scale.colours(values[order]), len(order), 255, axis=0)
    light = _light(np.append(places[order, 2], -1e9).astype(np.float32)[nearest])
    light[nearest < 0] = 1
    pixels = colours[nearest]
    np.multiply(pixels, light[..., None], out=pixels, casting="unsafe")
    return data_address(pixels[::-1], "jpeg")


def overlay(view: View, traces: Sequence[Trace], pointers: Sequence[Pointer]) -> Overlay:
    def spots(corners: list[list[float]]) -> list[list[float]]:
        pixels = _projected(view, np.array(corners))[0][:, :2] * [1, -1] + [_WIDTH / 2, _HEIGHT / 2]
        return [[round(x, 2), round(y, 2)] for x, y in (100 * pixels / _WIDTH).tolist()]

    height, marks = 100 * _HEIGHT / _WIDTH, []
    for each in pointers:
        x, y = spots([each.place])[0]
        if 0 <= x <= 100 and 0 <= y <= height:
            way = camera(view.yaw)[:2] @ (each.way or [0, 0, 0])
            marks.append(pointing(x, y, each.label, way.tolist()))
    lines = [
        (
            " ".join(f"{x},{y}" for x, y in np.clip(spots(each.corners), 0, [100, height])),
            each.colour,
        )
        for each in traces
        if each.corners
    ]
    return Overlay(height, lines, marks, labels_of(marks, height))


def _projected(view: View, xyz: Floats) -> tuple[Floats, float]:
    """In pixels from the picture's middle, and the size of a pixel in metres."""
    box, turn = view.sample.box.copy(), camera(view.yaw) * view.sample.view.metres_per_unit
    if view.cut_z is not None:
        box[1, 2] = view.cut_z
    corners = (np.array(list(product(*box.T))) - box.mean(0)) @ turn.T
    pixel_m = max(1.04 * (np.ptp(corners, axis=0)[:2] / [_WIDTH, _HEIGHT]).max(), 1e-6)
    return (xyz - box.mean(0)) @ turn.T / pixel_m, pixel_m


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
