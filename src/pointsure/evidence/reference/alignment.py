"""Whether two clouds are in one frame, and how far a rigid move would still take the scan."""

from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.evidence.reference.references import Reference
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import CLOSELY_PARALLEL, Planes, planes_around
from pointsure.geometry.rigid import fit_motion, moves_of, slopes_along
from pointsure.geometry.spacing import extent_m
from pointsure.geometry.tree import build_tree, snapped
from pointsure.geometry.vectors import dot, length, unit

_TESTED_POINTS, _FEW_POINTS, _FEW_SHARE = 4000, 30, 0.03
_MAX_STEPS = 25
_LEAST_GAIN_SHARE = 0.1
"""What the surfaces fix less well than this, such as a slide along a plain wall, is left out."""

_DIRECTIONS = unit(np.mgrid[-3:4, -3:4, :4].reshape(3, -1).T + 0.0)
_BEARINGS = unit(_DIRECTIONS[_DIRECTIONS[:, 2] == 0])


def offset_limit_m(reference: Reference, reach_m: float, tolerance_mm: float | None) -> float:
    """Return the largest common offset that is still an error of a registered scan."""
    by_size_m = max(extent_m(reference.sample_m) / 10, 2 * reference.spacing_m)
    by_tolerance_m = 5 * (tolerance_mm or 0) / 1000
    return max(min(by_size_m, reach_m / 2), min(by_tolerance_m, reach_m))


def agreement(scan: Reference, reference: Reference, limit_m: float) -> float:
    """Return the share of surfaces that the clouds have in common, in the worst direction.

    Floors still agree after a turn or a shift in plan, so each direction is judged by the
    surfaces that face it. One cloud may hold much that the other missed, so the better of the two
    shares counts. A direction that only one cloud's surfaces face shows nothing.

    The test of passes in ``passes.joins`` is alike, but knows each point's noise, and has no
    search over the whole cloud. Here a common offset up to the limit is still agreement.
    """
    shares = np.maximum(_shares(scan, reference, limit_m), _shares(reference, scan, limit_m))
    return float(np.nanmin(np.r_[shares, 1.0]))


def _shares(cloud: Reference, other: Reference, limit_m: float) -> Floats:
    """For each direction, the share of flat points that have a parallel surface close by."""
    outline_m = np.percentile(other.sample_m @ _BEARINGS.T, 99.5, axis=0) + limit_m
    xyz_m = cloud.sample_m[(cloud.sample_m @ _BEARINGS.T <= outline_m).all(1)][:_TESTED_POINTS]
    planes = _wide_planes(cloud, xyz_m)
    xyz_m, normal = xyz_m[planes.flat], planes.normals[planes.flat]
    offset_m = other.offsets(xyz_m, np.inf)
    across_m, sideways_m = abs(dot(offset_m, normal)), length(np.cross(offset_m, normal))
    parallel = abs(dot(normal, _wide_planes(other, xyz_m + offset_m).normals)) > CLOSELY_PARALLEL
    agrees = across_m <= np.where(parallel, limit_m, limit_m / 8)
    agrees &= sideways_m <= 1.5 * other.spacing_m + 0.2 * across_m + 1e-6
    facing = abs(normal @ _DIRECTIONS.T) > 0.5
    counts = facing.sum(0)
    enough = counts >= max(_FEW_POINTS, _FEW_SHARE * len(xyz_m))
    return np.where(enough, facing[agrees].sum(0) / counts.clip(1), np.nan)


def _wide_planes(cloud: Reference, xyz_m: Floats) -> Planes:
    """Fit planes to the cloud's sample. They are so wide that noise hardly tilts them."""
    return planes_around(PointIndex.of(build_tree(cloud.sample_m)), xyz_m)


class Realignment(NamedTuple):
    before_m: Floats
    after_m: Floats
    """Each point's distance from the reference's surface, before and after the move."""
    move_m: float
    """How far the move takes a typical point. It is NaN if the fit did not settle."""
    turn_deg: float = np.nan


def fit_rigidly(xyz_m: Floats, reference: Reference) -> Realignment:
    """Lay matched points on the reference by point-to-plane ICP."""
    moved_m, surface = xyz_m, reference.surface(xyz_m)
    before_m = abs(surface.signed_m)
    for _ in range(_MAX_STEPS):
        step_m = _rigid_step(moved_m, surface.height_m, surface.normal)
        moved_m = snapped(moved_m + snapped(step_m))
        surface = reference.surface(moved_m)
        after_m, move_m = abs(surface.signed_m), float(np.median(length(moved_m - xyz_m)))
        if np.median(length(step_m)) <= max(0.005 * move_m, 0.05 * np.median(after_m), 1e-6):
            turn = np.sqrt((moved_m - xyz_m).var(0).sum() / (xyz_m.var(0).sum() + 1e-14))
            return Realignment(before_m, after_m, move_m, float(np.degrees(turn)))
    return Realignment(before_m, after_m, np.nan)


def _rigid_step(xyz_m: Floats, height_m: Floats, normal: Floats) -> Floats:
    """Return the small rigid move that best lays the points on their planes, despite outliers."""
    arms = xyz_m - xyz_m.mean(0)
    arms /= length(arms).mean() + 1e-7
    slopes, motion = slopes_along(arms, normal), np.zeros(6)
    for _ in range(5):
        # The median would be the floor's, and then walls that are all off would be outliers.
        misses_m = abs(height_m + slopes @ motion)
        weights = 1 / (1 + (misses_m / (2 * misses_m.mean() + 1e-9)) ** 2)
        motion = fit_motion(slopes, -height_m, weights, least_share=_LEAST_GAIN_SHARE).motion
    return moves_of(motion, arms)
