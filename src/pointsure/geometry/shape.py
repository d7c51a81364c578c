"""An even sample of a cloud, and what it shows of the cloud's overall shape."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.geometry.index import PointIndex
from pointsure.geometry.tree import Floats, build_tree, coordinate_hash

Mask = NDArray[np.bool_]

SAMPLE_POINTS, PLANE_POINTS = 20_000, 16
_BATCH_POINTS, _RIM_POINTS = 2**17, 64
_FLAT_RATIO = 0.3
"""Points are flat if they spread across their plane by less than this share of their width."""


class Planes(NamedTuple):
    centre_m: Floats
    normal: Floats
    flat: Mask

    @classmethod
    def through(cls, neighbours_m: Floats) -> Self:
        """Fit a plane to each row of (n, k, 3) offsets."""
        centre_m = neighbours_m.mean(1)
        centred = neighbours_m - centre_m[:, None]
        values, vectors = np.linalg.eigh(centred.transpose(0, 2, 1) @ centred)
        normal = vectors[:, :, 0].copy()
        # Points in a line fix no plane, so measure straight across to them.
        line = values[:, 1] <= 1e-6 * values[:, 2]
        axis = vectors[line, :, 2] * (values[line, 2:] > 0)
        normal[line] = unit(centre_m[line] - axis * dot(centre_m[line], axis)[:, None])
        return cls(centre_m, normal, ~line & (values[:, 0] < _FLAT_RATIO**2 * values[:, 1]))


def scatter_m(around_m: Floats, planes: Planes) -> Floats:
    """The root mean square distance of each row of points from its plane."""
    return np.sqrt(
        np.mean(dot(around_m - planes.centre_m[:, None], planes.normal[:, None]) ** 2, 1)
    )


def even_sample(index: PointIndex) -> Floats:
    """Return distinct points in a random order, whatever the cloud's own order and tiles."""
    sample_m, limit = np.empty((0, 3)), 1.0
    for tree in map(index.open_tree, range(len(index.boxes_m))):
        for start in range(0, len(tree), _BATCH_POINTS):
            batch_m = tree.xyz_at(np.s_[start : start + _BATCH_POINTS])
            sample_m = np.r_[sample_m, batch_m[coordinate_hash(batch_m) <= limit]]
            hashes, rows = np.unique(coordinate_hash(sample_m), return_index=True)
            sample_m = sample_m[rows[:SAMPLE_POINTS]]
            limit = hashes[SAMPLE_POINTS:].min(initial=limit)
    return sample_m


def wide_planes(sample_m: Floats, xyz_m: Floats) -> Planes:
    """Fit planes to a sample near some points. They are so wide that noise hardly tilts them."""
    neighbours_m = PointIndex.of(build_tree(sample_m)).nearest(xyz_m, PLANE_POINTS, np.inf)
    return Planes.through(np.nan_to_num(neighbours_m))


def extent_m(sample_m: Floats) -> float:
    """Return the diagonal of the box round a cloud, without its strays."""
    return float(length(np.ptp(np.percentile(sample_m, [1, 99], axis=0), axis=0)))


def crop_planes(sample_m: Floats) -> Floats:
    """Return the planes at which a cloud was cut off: (n, 4), outward normal and constant.

    They are the large faces of its convex hull that its surfaces run into, and do not lie along.
    """
    from scipy.spatial import ConvexHull

    if len(sample_m) < 10 * _RIM_POINTS:
        return np.empty((0, 4))
    centred_m = sample_m - sample_m[0]
    hull = ConvexHull(centred_m, qhull_options="QJ")
    large = triangle_areas(centred_m[hull.simplices]) > 0.005 * hull.area
    normals = hull.equations[large, :3]
    heights_m = normals @ sample_m.T
    rim_m = sample_m[np.argpartition(-heights_m, _RIM_POINTS)[:, :_RIM_POINTS]]
    _, normal, flat = wide_planes(sample_m, rim_m.reshape(-1, 3))
    flat = flat.reshape(-1, _RIM_POINTS)
    steep = flat & (abs(dot(normal.reshape(rim_m.shape), normals[:, None])) < 0.5)
    cut = steep.sum(1) > np.maximum(0.7 * flat.sum(1), _RIM_POINTS / 8)
    return np.c_[normals, -heights_m.max(1)][cut]


def triangle_areas(corners: Floats) -> Floats:
    return length(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])) / 2


def dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def length(vectors: Floats) -> Floats:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    return vectors / np.maximum(length(vectors), 1e-12)[:, None]
