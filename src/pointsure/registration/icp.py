"""Robust point-to-plane ICP, for many poses at once."""

from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.geometry.planes import ROUGHLY_PARALLEL
from pointsure.geometry.rigid import as_poses, fit_motion, moved, slopes_along, turned
from pointsure.geometry.spacing import spread_m
from pointsure.geometry.vectors import dot
from pointsure.registration.surface import CellSurface, Probes

_DAMPING = 1e-4
"""A direction with under this share of the pairs' whole weight is hardly moved."""
_ASIDE_CELLS = 1.5


class Pairs(NamedTuple):
    """Probes paired with a surface. The arrays are (h, n) or (h, n, 3), in the surface's frame."""

    xyz_m: Floats
    own_normals: Floats
    other_normals: Floats
    heights_m: Floats
    weights: Floats

    @property
    def normals(self) -> Floats:
        """Along the mean of both normals, two points of one curved surface have no height."""
        return (self.own_normals + self.other_normals) / 2

    @property
    def centres_m(self) -> Floats:
        total = np.maximum(self.weights.sum(-1), 1e-300)
        return (self.weights[..., None, :] @ self.xyz_m)[..., 0, :] / total[..., None]


def pair(probes: Probes, surface: CellSurface, poses: Floats, width_m: float) -> Pairs:
    """Pair each probe with its nearest place. A pair ``width_m`` apart has a quarter weight.

    Probes past the edge of the surface are left out, or they would pull a small overlap askew.
    """
    xyz_m, own = moved(poses, probes.xyz_m), turned(poses, probes.normals)
    near = surface.closest(xyz_m, max(3 * width_m, 1.5 * surface.cell_m))
    cosines = dot(own, near.normals)
    own *= np.sign(cosines)[..., None]
    heights_m = dot(near.offsets_m, own + near.normals) / 2
    over = near.aside_m < max(_ASIDE_CELLS * surface.cell_m, width_m / 2)
    used = near.found & over & (abs(cosines) > ROUGHLY_PARALLEL)
    weights = used * probes.weights / (1 + (heights_m / width_m) ** 2) ** 2
    return Pairs(xyz_m, own, near.normals, heights_m, weights)


def refine(probes: Probes, surface: CellSurface, poses: Floats, widths_m: Floats) -> Floats:
    """Improve poses, by one step for each width."""
    radius_m = spread_m(probes.xyz_m)
    for width_m in widths_m:
        poses = improve(pair(probes, surface, poses, width_m), poses, radius_m)
    return poses


def improve(pairs: Pairs, poses: Floats, radius_m: float) -> Floats:
    """Take one step of Gauss and Newton's method. Free directions stay as they are."""
    centres_m = pairs.centres_m
    slopes = slopes_along(pairs.xyz_m - centres_m[..., None, :], pairs.normals, radius_m)
    prior_m = (_DAMPING * pairs.weights.sum(-1, keepdims=True) + 1e-12) ** -0.5
    steps = fit_motion(slopes, -pairs.heights_m, pairs.weights, prior=prior_m).motion
    return as_poses(steps, centres_m, radius_m) @ poses


def typical_gap_m(pairs: Pairs, share: float = 0.5) -> float:
    """The height that this share of the pairs is within."""
    heights_m = abs(pairs.heights_m[pairs.weights > 0])
    return float(np.quantile(heights_m, share)) if len(heights_m) else np.inf
