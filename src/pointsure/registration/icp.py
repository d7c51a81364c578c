"""Robust point-to-plane ICP, for many poses at once."""

from typing import NamedTuple

import numpy as np

from pointsure.geometry.tree import Floats
from pointsure.registration.poses import motions, moved, slopes, turned
from pointsure.registration.surface import Probes, Surface, dot

_PARALLEL = 0.8
_DAMPING = 1e-4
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


def pair(probes: Probes, surface: Surface, poses: Floats, width_m: float) -> Pairs:
    """Pair each probe with its nearest place. A pair ``width_m`` apart has a quarter weight.

    Probes past the edge of the surface are left out, or they would pull a small overlap askew.
    """
    xyz_m, own = moved(poses, probes.xyz_m), turned(poses, probes.normals)
    near = surface.closest(xyz_m, max(3 * width_m, 1.5 * surface.cell_m))
    cosines = dot(own, near.normals)
    own *= np.sign(cosines)[..., None]
    heights_m = dot(near.offsets_m, own + near.normals) / 2
    over = near.aside_m < max(_ASIDE_CELLS * surface.cell_m, width_m / 2)
    used = near.found & over & (abs(cosines) > _PARALLEL)
    weights = used * probes.weights / (1 + (heights_m / width_m) ** 2) ** 2
    return Pairs(xyz_m, own, near.normals, heights_m, weights)


def refine(probes: Probes, surface: Surface, poses: Floats, widths_m: Floats) -> Floats:
    """Improve poses, by one step for each width."""
    radius_m = spread_m(probes.xyz_m)
    for width_m in widths_m:
        poses = improve(pair(probes, surface, poses, width_m), poses, radius_m)
    return poses


def improve(pairs: Pairs, poses: Floats, radius_m: float) -> Floats:
    """Take one step of Gauss and Newton's method. Free directions stay as they are."""
    centres_m = pairs.centres_m
    rows = slopes(pairs.xyz_m - centres_m[..., None, :], pairs.normals, radius_m)
    weighted = (rows * pairs.weights[..., None]).swapaxes(-1, -2)
    damping = (_DAMPING * pairs.weights.sum(-1) + 1e-12)[..., None, None] * np.eye(6)
    steps = np.linalg.solve(weighted @ rows + damping, -weighted @ pairs.heights_m[..., None])
    return motions(steps[..., 0], centres_m, radius_m) @ poses


def typical_gap_m(pairs: Pairs) -> float:
    """The median height of the pairs."""
    heights_m = abs(pairs.heights_m[pairs.weights > 0])
    return float(np.median(heights_m)) if len(heights_m) else np.inf


def spread_m(xyz_m: Floats) -> float:
    """The RMS distance of points from their centre."""
    return max(float(np.sqrt(xyz_m.var(0).sum())), 1e-9)
