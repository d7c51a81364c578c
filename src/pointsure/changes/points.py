"""The work on one tile: each core point's change, and what of BEFORE has vanished."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pointsure.changes.level import Level
from pointsure.changes.measuring import Epochs
from pointsure.changes.scales import CYLINDER_POINTS, FIRM_POINTS, Scales
from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import NORMALS, Fields, scanner_places_m
from pointsure.core.threads import map_in_threads
from pointsure.geometry.index import PointIndex
from pointsure.geometry.normals import Orientation, face_viewpoints
from pointsure.geometry.patch import Patch
from pointsure.geometry.planes import NEARER_PARALLEL
from pointsure.geometry.radius import heights_in_cylinder, planes_in_radius
from pointsure.geometry.rays import Rays
from pointsure.geometry.samples import drawn
from pointsure.geometry.vectors import dot, length, unit

MEASURED, APPEARED, VANISHED, UNSEEN, WITHHELD_CODE = range(5)
"""The values of the field ``change_status``."""
_BATCH_POINTS = 2**14
_SEARCHED_SHARE = 4 / CYLINDER_POINTS
_WIDE_RADII = 4


def own_normals(fields: Fields, size: int) -> Floats:
    """Return unit normals, or NaN for the points that have none."""
    if not all(name in fields for name in NORMALS):
        return np.full((size, 3), np.nan)
    normals = np.stack([fields[name] for name in NORMALS], 1).astype(float)
    with np.errstate(invalid="ignore"):
        return normals / length(normals)[:, None]


@dataclass(frozen=True, eq=False)
class Comparison:
    """All that a worker needs to measure a tile."""

    epochs: Epochs
    level: Level
    orientation: Orientation | None
    before_rays: Rays | None
    after_rays: Rays | None
    stations_m: dict[int, Floats]
    """Those of the core points."""
    area_radius_m: float
    """The core points within it show how much surface each stands for."""

    def measure_core(self, patch: Patch) -> Fields:
        given = own_normals(patch.fields, patch.size)[patch.order]
        scanner_m = scanner_places_m(self.stations_m, patch.fields, patch.size)[patch.order]
        return _in_batches(
            patch, lambda xyz_m, at: self._core(patch.whole, xyz_m, given[at], scanner_m[at])
        )

    def find_vanished(self, patch: Patch) -> Fields:
        """Search a sample of a tile of BEFORE. It returns ``xyz_m`` and ``area_m2``."""
        before, after, scales = self.epochs.before, self.epochs.after, self.epochs.scales
        xyz_m = patch.tree.xyz_at(drawn(patch.tree, _SEARCHED_SHARE))
        xyz_m = xyz_m[np.isnan(after.index.nearest(xyz_m, 1, scales.cylinder_radius_m)[:, 0, 0])]
        bare = Epochs(replace(after, tags=None), replace(before, tags=None), scales)
        normals, roughness_m2 = bare.planes(xyz_m)
        later, earlier, _ = bare.measure(xyz_m, normals, roughness_m2)
        lacking = (later.counts == 0) & (earlier.counts >= FIRM_POINTS)
        xyz_m, normals = xyz_m[lacking], normals[lacking]
        gone = _seen_empty(after.index, self.after_rays, xyz_m, normals, scales)
        area_m2 = _area_m2(before.index, xyz_m[gone], normals[gone], 2 * scales.cylinder_radius_m)
        return {"xyz_m": xyz_m[gone], "area_m2": area_m2 / _SEARCHED_SHARE}

    def oriented(self, xyz_m: Floats, normals: Floats, scanner_m: Floats | None = None) -> Floats:
        """Turn normals to the scanner where it is known; else up, with one sign for a surface."""
        scanner_m = np.full_like(xyz_m, np.nan) if scanner_m is None else scanner_m.copy()
        rows = np.flatnonzero(np.isnan(scanner_m[:, 0]) & np.isfinite(normals[:, 0]))
        if len(rows) and (rays := self.after_rays or self.before_rays):
            scanner_m[rows] = rays.scanner_m(xyz_m[rows])
        elif len(rows) and self.orientation:
            scanner_m[rows] = xyz_m[rows] + self.orientation.orient(xyz_m[rows], normals[rows])
        else:
            scanner_m[rows] = xyz_m[rows] + [0, 0, 1]
        return face_viewpoints(xyz_m, normals, scanner_m)

    def _core(self, core: PointIndex, xyz_m: Floats, given: Floats, scanner_m: Floats) -> Fields:
        epochs, scales, lacking = self.epochs, self.epochs.scales, np.isnan(given[:, 0])
        # The published level needs no roughness, which saves a query where normals are given.
        rows = np.flatnonzero(lacking | (type(self.level) is not Level))
        normals, roughness_m2 = given.copy(), np.zeros(len(xyz_m))
        normals[rows], roughness_m2[rows] = epochs.planes(xyz_m[rows])
        normals[lacking] = self.oriented(xyz_m[lacking], normals[lacking], scanner_m[lacking])
        normals[~lacking] = given[~lacking]
        measured = epochs.measure(xyz_m, normals, roughness_m2)
        change_mm = (1000 * measured.change_m).astype(np.float32)
        lod_mm = (1000 * self.level.lod_m(measured)).astype(np.float32)
        significant = abs(change_mm) > lod_mm

        status = np.where(np.isfinite(change_mm), MEASURED, UNSEEN).astype(np.uint8)
        earlier, later = measured.before.counts, measured.after.counts
        for code, epoch, rays, only in (
            (APPEARED, epochs.before, self.before_rays, (earlier == 0) & (later >= FIRM_POINTS)),
            (VANISHED, epochs.after, self.after_rays, (later == 0) & (earlier >= FIRM_POINTS)),
        ):
            rows = np.flatnonzero(only)
            status[rows[_seen_empty(epoch.index, rays, xyz_m[rows], normals[rows], scales)]] = code

        area_m2, slant = np.zeros((2, len(xyz_m)), np.float32)
        rows = np.flatnonzero(significant | (status == APPEARED) | (status == VANISHED))
        area_m2[rows] = _area_m2(core, xyz_m[rows], normals[rows], self.area_radius_m)
        large = abs(change_mm) > 250 * scales.cylinder_radius_m
        rows = np.flatnonzero(significant & lacking & large)
        slant[rows] = self._slant(xyz_m[rows], normals[rows], measured.before.height_m[rows])
        return {
            "change_mm": change_mm,
            "lod95_mm": lod_mm,
            "significant": significant.view(np.uint8),
            "change_status": status,
            "area_m2": area_m2,
            "slant": slant,
            "firm": (np.minimum(earlier, later) >= FIRM_POINTS) | (status != MEASURED),
        }

    def _slant(self, xyz_m: Floats, normals: Floats, height_m: Floats) -> Floats:
        """Return the squared sine of the angle between the epochs' surfaces.

        It is positive if BEFORE's is the more level, as under a new heap. Cylinders from the
        heap's flanks then cross, and count that share of their volume twice.
        """
        places_m, radius_m = xyz_m + height_m[:, None] * normals, self.epochs.scales.normal_radius_m
        earlier = planes_in_radius(self.epochs.before.index, places_m, radius_m).normals
        side = np.sign(abs(earlier[:, 2]) - abs(normals[:, 2]))
        return np.nan_to_num(side * (1 - dot(unit(earlier), normals) ** 2))


def _seen_empty(
    index: PointIndex, rays: Rays | None, xyz_m: Floats, normals: Floats, scales: Scales
) -> Mask:
    """Mark the places of another epoch's surface that this epoch, which lacks it, could see.

    Without rays that is inferred: it saw level ground right below, nothing hangs over the place,
    and the place is no gap in a surface that it has.
    """
    radius_m, reach_m = scales.cylinder_radius_m, scales.max_depth_m
    if rays:
        return rays.pass_through(xyz_m, normals, radius_m)
    up = np.broadcast_to([0.0, 0.0, 1.0], xyz_m.shape)
    reach_m = max(reach_m, 16 * radius_m)
    below = heights_in_cylinder(index, xyz_m - up * reach_m / 2, up, radius_m, reach_m / 2)
    above = heights_in_cylinder(index, xyz_m + up * reach_m / 4, up, radius_m, reach_m / 4)
    ground_m = xyz_m + up * (np.nan_to_num(below.mean_m[:, None]) - reach_m / 2)
    ground = planes_in_radius(index, ground_m, scales.normal_radius_m)
    empty = (below.counts >= FIRM_POINTS) & (above.counts == 0)
    empty &= abs(ground.normals[:, 2]) > NEARER_PARALLEL
    rows = np.flatnonzero(empty)
    wide = heights_in_cylinder(index, xyz_m[rows], normals[rows], _WIDE_RADII * radius_m, radius_m)
    # What only crosses the wide disc fills its whole depth, evenly.
    level_m2 = np.nan_to_num(wide.variance_m2 + wide.mean_m**2, nan=np.inf)
    empty[rows] = (wide.counts < 10) | (level_m2 > (radius_m / 3) ** 2)
    return empty


def _area_m2(index: PointIndex, xyz_m: Floats, normals: Floats, radius_m: float) -> Floats:
    counts = heights_in_cylinder(index, xyz_m, normals, radius_m, radius_m).counts
    return np.pi * radius_m**2 / np.maximum(counts, 1)


def _in_batches(patch: Patch, function: Callable[[Floats, slice], Fields]) -> Fields:
    """Call it on runs of points in tree order, and return its arrays in the order of the rows."""
    runs = [np.s_[start : start + _BATCH_POINTS] for start in range(0, patch.size, _BATCH_POINTS)]
    parts = map_in_threads(lambda run: function(patch.tree.xyz_at(run), run), runs, share=1)
    return {name: patch.by_row(np.concatenate([p[name] for p in parts])) for name in parts[0]}
