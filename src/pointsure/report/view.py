"""The 3D view: its first camera, its points packed for the browser, and a still for paper."""

import base64
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pointsure.report.findings import Json
from pointsure.report.maps import data_address
from pointsure.report.sample import EVEN, IN_REGION, Floats, Sample
from pointsure.report.scales import ALARM, NO_VALUE, Scale

_YAW, _PITCH = 0.5, 0.72
_STEPS_PER_UNIT = 10_000
_STILL_WIDTH, _STILL_HEIGHT = 1760, 1100
_SHADING = 0.22
_ROOF_CELLS = 32


@dataclass(frozen=True, eq=False)
class View:
    sample: Sample
    spacing_m: float
    cut_z: float | None
    """Where the first view is cut open, if a roof would hide the site."""

    @classmethod
    def of(cls, sample: Sample) -> "View":
        xyz_m = sample.view.xyz_m[sample.reasons == EVEN]
        tree = KDTree(xyz_m, balanced_tree=False, compact_nodes=False)
        gaps_m = tree.query(xyz_m[:: len(xyz_m) // 500 + 1], [min(5, len(xyz_m))])[0]
        return cls(sample, max(float(np.median(gaps_m)), 1e-4), _roof_cut(sample))

    def packed(self, scales: Iterable[Scale], regions: list[Json]) -> Json:
        """All that the viewer's script reads."""
        cloud, box = self.sample.view, self.sample.box
        origin = box.mean(0).round()
        # Whole steps in float64 lose nothing, however far a point lies, and they compress well.
        steps = np.rint((cloud.xyz - origin) * _STEPS_PER_UNIT)
        return {
            "count": len(cloud),
            "origin": origin.tolist(),
            "stepsPerUnit": _STEPS_PER_UNIT,
            "metresPerUnit": cloud.metres_per_unit.tolist(),
            "box": box.tolist(),
            "spacing": self.spacing_m,
            "cut": self.cut_z,
            "yaw": _YAW,
            "pitch": _PITCH,
            "shading": _SHADING,
            "alarm": ALARM,
            "noValue": NO_VALUE,
            "regions": {region["tag"]: [region["min"], region["max"]] for region in regions},
            "xyz": [_deflated(column.astype("<f8")) for column in steps.T],
            "reasons": _deflated(self.sample.reasons),
            "fields": [
                vars(s) | {"values": _deflated(_short(cloud.fields[s.name]))} for s in scales
            ],
        }

    def still(self, scale: Scale) -> str:
        """The first view, drawn here so that it needs neither a script nor WebGL."""
        cloud, box = self.sample.view, self.sample.box.copy()
        shown = self.sample.reasons != IN_REGION
        if self.cut_z is not None:
            shown &= cloud.xyz[:, 2] <= self.cut_z
            box[1, 2] = self.cut_z
        cloud, size = cloud.select(shown), np.array([_STILL_WIDTH, _STILL_HEIGHT])
        turn = _camera() * cloud.metres_per_unit
        corners = (np.array(list(product(*box.T))) - box.mean(0)) @ turn.T
        pixel_m = max(1.04 * (np.ptp(corners, axis=0)[:2] / size).max(), 1e-6)
        places = (cloud.xyz - box.mean(0)) @ turn.T / pixel_m
        side = int(np.clip(round(self.spacing_m / pixel_m), 2, 12))
        order = np.argsort(places[:, 2])
        nearest = _splat(places[order, :2] + (size - side) / 2, side)
        colours = np.r_[scale.colours(cloud.fields[scale.name][order]), [[255, 255, 255]]]
        depths = np.r_[places[order, 2], -1e9].astype(np.float32)[nearest]
        light = np.where(nearest < 0, 1, _light(depths, side))
        return data_address((colours[nearest] * light[..., None]).astype(np.uint8)[::-1], "jpeg")


def _camera() -> Floats:
    """Rows: to the right, upwards, and towards the eye."""
    (sy, sp), (cy, cp) = np.sin([_YAW, _PITCH]), np.cos([_YAW, _PITCH])
    return np.array([[cy, sy, 0], [-sy * sp, cy * sp, cp], [sy * cp, -cy * cp, sp]])


def _splat(places: Floats, side: int) -> NDArray[np.int32]:
    """The last point that covers each pixel, or -1."""
    nearest = np.full((_STILL_HEIGHT, _STILL_WIDTH), -1, np.int32)
    on = ((places >= 0) & (places < nearest.shape[::-1])).all(1)
    columns, rows = places[on].astype(np.intp).T
    np.maximum.at(nearest, (rows, columns), np.flatnonzero(on).astype(np.int32))
    for _ in range(side - 1):
        nearest[1:] = np.maximum(nearest[1:], nearest[:-1])
        nearest[:, 1:] = np.maximum(nearest[:, 1:], nearest[:, :-1])
    return nearest


def _light(depths: NDArray[np.float32], side: int) -> NDArray[np.float32]:
    """Eye-dome lighting, as in the viewer: a pixel darkens where its neighbours are nearer."""
    shade = np.zeros_like(depths)
    for shift, axis in product((-2, 2), (0, 1)):
        shade += ((np.roll(depths, shift, axis) - depths) / (6 * side)).clip(0, 1)
    return np.exp(-_SHADING * shade)


def _roof_cut(sample: Sample) -> float | None:
    """A site is roofed if most of its plan has points both near the top and near the bottom."""
    low, high = sample.box
    places = (sample.even.xyz[:100_000] - low) / np.maximum(high - low, 1e-9)
    places = places[((places >= 0) & (places <= 1)).all(1)]
    cells = (places[:, :2] * _ROOF_CELLS).astype(np.intp) @ [1, _ROOF_CELLS + 1]
    upper, lower = np.unique(cells[places[:, 2] > 0.6]), np.unique(cells[places[:, 2] < 0.4])
    if len(np.intersect1d(upper, lower)) <= 0.6 * len(np.unique(cells)):
        return None
    return round(float(low[2] + 0.6 * (high[2] - low[2])), 2)


def _short(values: NDArray[np.number]) -> NDArray[np.float32]:
    """Sizes are rounded to 16 bits of mantissa, far finer than the page shows. Codes stay whole."""
    singles = values.astype("<f4")
    if (singles == np.rint(singles)).all():
        return singles
    rounded = ((singles.view("<u4") + 0x80) & 0xFFFFFF00).view("<f4")
    return np.where(np.isfinite(singles), rounded, singles)


def _deflated(values: NDArray[np.number]) -> str:
    """All the first bytes, then all the second ones, and so on: like compresses with like."""
    planes = np.ascontiguousarray(values).view(np.uint8).reshape(len(values), -1).T
    return base64.b64encode(zlib.compress(planes.tobytes(), 3)).decode()
