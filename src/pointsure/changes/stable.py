"""Which points lie on stable ground, which is marked by a cloud or judged at a sample."""

from collections.abc import Callable

import numpy as np

from pointsure.changes.level import Terms
from pointsure.changes.measuring import Measured
from pointsure.changes.scales import FIRM_POINTS, radius_holding
from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.index import PointIndex, nearest_points
from pointsure.geometry.rigid import fit_motion, slopes_along
from pointsure.geometry.samples import even_sample
from pointsure.geometry.tree import build_tree, snapped
from pointsure.geometry.vectors import length

Marker = Callable[[Floats], Mask]

_FITTED_POINTS, _STARTS, _START_POINTS, _STEPS, _KEPT_SHARE = 3000, 60, 8, 6, 0.6
_LEAST_GAIN_SHARE = 0.05
"""Noise in the normals of level ground gives a slide about this much of the gain of a lift."""


def without_rigid_motion(
    xyz_m: Floats, normals: Floats, measured: Measured, share: float = _KEPT_SHARE
) -> Measured:
    """Take out the small motion that fits a share of the points best, by least trimmed squares.

    A fit from one start settles between the ground that moved and the ground that did not.
    """
    rows = np.flatnonzero(np.isfinite(measured.change_m))[:_FITTED_POINTS]
    arms = xyz_m - xyz_m[rows].mean(0)
    design = slopes_along(arms, normals, float(length(arms[rows]).mean()))
    # Clutter would drown what the smooth surfaces show.
    noise_m = np.sqrt(Terms.of(measured).sampling_m2[rows])
    weights = 1 / np.maximum(noise_m, np.quantile(noise_m, 0.25) + 1e-6)
    slopes, sizes = design[rows] * weights[:, None], measured.change_m[rows] * weights
    fits, random = [], np.random.default_rng(0)
    for kept in random.integers(len(rows), size=(_STARTS, _START_POINTS)):
        for _ in range(_STEPS):
            motion = fit_motion(slopes[kept], sizes[kept], least_share=_LEAST_GAIN_SHARE).motion
            misses = abs(sizes - slopes @ motion)
            kept = np.argsort(misses)[: int(share * len(rows))]
        fits.append((misses[kept].sum(), motion))
    height_m = measured.after.height_m - design @ min(fits, key=lambda fit: fit[0])[1]
    return measured._replace(after=measured.after._replace(height_m=height_m))


def near_marks(marks: PointIndex) -> Marker:
    gap_m = radius_holding(marks, even_sample(marks), FIRM_POINTS)
    return lambda xyz_m: np.isfinite(marks.nearest(xyz_m, 1, gap_m)[:, 0, 0])


def like_nearest(sample_m: Floats, stable: Mask) -> Marker:
    tree = build_tree(sample_m)
    return lambda xyz_m: stable[nearest_points(tree, xyz_m)[1][:, 0]]


def points_at_marks(index: PointIndex, marks: PointIndex, reach_m: float) -> Floats:
    """Return a cloud's points that are nearest to a sample of the marks, in a random order."""
    xyz_m = even_sample(marks)
    xyz_m = xyz_m + index.nearest(xyz_m, 1, reach_m)[:, 0]
    xyz_m = snapped(xyz_m[np.isfinite(xyz_m[:, 0])])
    return xyz_m[np.sort(np.unique(xyz_m, axis=0, return_index=True)[1])]
