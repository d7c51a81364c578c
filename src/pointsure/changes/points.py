"""The work on one tile: each core point's change, and what of BEFORE has vanished."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pointsure.changes.level import Level
from pointsure.changes.measuring import Epochs, EpochSurface, Measured
from pointsure.changes.normals import own_normals
from pointsure.changes.scales import CYLINDER_POINTS, FIRM_POINTS, Scales
from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import Fields, scanner_places_m
from pointsure.core.threads import map_in_threads
from pointsure.geometry.index import PointIndex
from pointsure.geometry.normals import Orientation, face_viewpoints
from pointsure.geometry.patch import Patch
from pointsure.geometry.planes import NEARER_PARALLEL
from pointsure.geometry.radius import heights_in_cylinder, planes_in_radius
from pointsure.geometry.rays import Rays
from pointsure.geometry.samples import drawn
from pointsure.geometry.vectors import dot
from pointsure.registration.uncertainty import PlaceError

MEASURED, APPEARED, VANISHED, UNSEEN, WITHHELD_CODE = range(5)
"""The values of the field ``change_status``."""
_BATCH_POINTS = 2**14
_SEARCHED_SHARE = 4 / CYLINDER_POINTS
_WIDE_RADII = 4
_ROUGHER = 3
"""A surface was reshaped if one epoch's points spread so many times more than the other's."""
_STEEP_NZ = 0.2
"""On a steeper surface, to face up would give neighbours opposite signs."""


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
    far_m: float
    """How far a surface that only one epoch has looks for the one that took its place."""
    mixed_signs: bool
    """The core points' own normals were never oriented."""
    pose_error: PlaceError | None = None
    """Of the registration that brought the epochs together, if this job made one."""

    @property
    def published(self) -> bool:
        return type(self.level) is Level

    def measure_core(self, patch: Patch) -> Fields:
        """Beside the fields, return what the regions need.

        That is ``far_mm``, the change to a distant surface where there is no near one;
        ``start_mm``, the height of BEFORE's; and ``sign``. All these follow oriented normals, and
        ``sign`` turns the change into that of the published method, or is 0 where that has none.
        """
        given = own_normals(patch.fields, patch.size)[patch.order]
        scanner_m = scanner_places_m(self.stations_m, patch.fields, patch.size)[patch.order]
        return _in_batches(
            patch, lambda xyz_m, at: self._core(patch.whole, xyz_m, given[at], scanner_m[at])
        )

    def find_vanished(self, patch: Patch) -> Fields:
        """Search a sample of a tile of BEFORE. Return the ``xyz_m`` of what AFTER lacks.

        With them come the arrays that ``measure_core`` gives, and ``lost`` for those of which
        nothing can be said, as for ground under water.
        """
        before, after, scales = self.epochs.before, self.epochs.after, self.epochs.scales
        xyz_m = patch.tree.xyz_at(drawn(patch.tree, _SEARCHED_SHARE))
        xyz_m = xyz_m[np.isnan(after.index.nearest(xyz_m, 1, scales.cylinder_radius_m)[:, 0, 0])]
        bare = Epochs(replace(after, tags=None), replace(before, tags=None), scales)
        normals, roughness_m2, _ = bare.planes(xyz_m)
        later, earlier, _ = bare.measure(xyz_m, normals, roughness_m2)
        firm = earlier.counts >= FIRM_POINTS
        xyz_m, turned = xyz_m[firm], self.oriented(xyz_m[firm], normals[firm])
        signs = np.sign(dot(turned, normals[firm]))
        earlier = EpochSurface._make(each[firm] for each in earlier)
        earlier = earlier._replace(height_m=signs * earlier.height_m)
        # All of them look for a distant surface: AFTER's own points may be too few to show a
        # narrow trench, or lie too near the sides of a box.
        nothing = EpochSurface(np.zeros(len(xyz_m)), *np.full((5, len(xyz_m)), np.nan))
        found = self._found(xyz_m, turned, Measured(earlier, nothing, roughness_m2[firm]))
        found["change_status"][later.counts[firm] > 0] = UNSEEN
        # A cylinder that had to widen counts one point.
        found["lost"] = ~_in_regions(found) & (later.counts[firm] <= 1)
        rows = _in_regions(found) | found["lost"]
        area_m2 = _area_m2(before.index, xyz_m[rows], turned[rows], 2 * scales.cylinder_radius_m)
        found = {name: each[rows] for name, each in found.items()}
        return found | {"xyz_m": xyz_m[rows], "area_m2": area_m2 / _SEARCHED_SHARE}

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
        lacking, borrowed = np.isnan(given[:, 0]), np.zeros(len(xyz_m), bool)
        # The published level needs no roughness, which saves a query where normals are given.
        rows = np.flatnonzero(lacking | (not self.published))
        normals, roughness_m2 = given.copy(), np.zeros(len(xyz_m))
        facing = self.epochs.planes(xyz_m[rows], self.published)
        normals[rows], roughness_m2[rows], borrowed[rows] = facing
        normals[~lacking] = given[~lacking]
        rows = np.flatnonzero(lacking | self.mixed_signs)
        normals[rows] = self.oriented(xyz_m[rows], normals[rows], scanner_m[rows])

        found = self._found(xyz_m, normals, self.epochs.measure(xyz_m, normals, roughness_m2))
        rows = np.flatnonzero(_in_regions(found) | found["reshaped"])
        area_m2 = np.zeros(len(xyz_m), np.float32)
        area_m2[rows] = _area_m2(core, xyz_m[rows], normals[rows], self.area_radius_m)
        signs = np.ones(len(xyz_m), np.int8)
        if self.published:
            guided = self.before_rays or self.after_rays
            signs[lacking & (normals[:, 2] < -_STEEP_NZ) & (not guided)] = -1
            signs[dot(given, normals) < 0] = -1
            signs[borrowed | np.isfinite(found["far_mm"])] = 0
        return found | {"area_m2": area_m2, "sign": signs}

    def _found(self, xyz_m: Floats, normals: Floats, measured: Measured) -> Fields:
        epochs, (earlier, later, _) = self.epochs, measured
        change_mm = (1000 * measured.change_m).astype(np.float32)
        pose_m = self.pose_error.sigma_m(xyz_m) if self.pose_error else 0.0
        lod_mm = (1000 * self.level.with_pose(self.level.lod_m(measured), pose_m)).astype("f4")
        status = np.where(np.isfinite(change_mm), MEASURED, UNSEEN).astype(np.uint8)
        heights_m = np.array([earlier.height_m, later.height_m])
        both, counts = (epochs.before, epochs.after), (earlier.counts, later.counts)
        for lacks, code, rays in (0, APPEARED, self.before_rays), (1, VANISHED, self.after_rays):
            has = 1 - lacks
            rows = np.flatnonzero((counts[lacks] == 0) & (counts[has] >= FIRM_POINTS))
            empty = _seen_empty(both[lacks].index, rays, xyz_m[rows], normals[rows], epochs.scales)
            status[rows[empty]] = code
            places_m = xyz_m[rows] + heights_m[has, rows, None] * normals[rows]
            heights_m[lacks, rows] = heights_m[has, rows] + epochs.replacement_m(
                both[has], both[lacks], places_m, normals[rows], self.far_m
            )
        far_m = np.where(status == MEASURED, np.nan, heights_m[1] - heights_m[0])
        firm = np.minimum(*counts) >= FIRM_POINTS
        smooth_m2, rough_m2 = np.sort([earlier.variance_m2, later.variance_m2], axis=0)
        return {
            "change_mm": change_mm,
            "lod95_mm": lod_mm,
            "significant": (abs(change_mm) > lod_mm).view(np.uint8),
            "change_status": status,
            "far_mm": (1000 * far_m).astype(np.float32),
            "start_mm": (1000 * heights_m[0]).astype(np.float32),
            "normal": normals.astype(np.float16),
            "firm": firm | (status != MEASURED),
            "relief_mm": (1000 * np.sqrt(rough_m2 - smooth_m2)).astype(np.float32),
            "reshaped": firm & (rough_m2 > _ROUGHER**2 * smooth_m2),
        }


def _in_regions(found: Fields) -> Mask:
    """Mark the points that may be in a region."""
    came_or_went = np.isin(found["change_status"], (APPEARED, VANISHED))
    return (found["significant"] > 0) | came_or_went | np.isfinite(found["far_mm"])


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
