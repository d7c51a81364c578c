"""Which way normals face: to the scanner if it is known, else up, with one sign for each surface.

No fixed direction can settle the sign on walls, since some wall always runs along it. So an even
sample of the whole cloud gets normals, and signs spread between neighbours along a spanning forest
(Hoppe et al., 1992). Any other normal then follows the sample round it. The sample depends only on
the coordinates, so the signs are the same in any order and in any tiles.

All that is nearly level faces up. That includes a ceiling, and so the underside of a lying pipe.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from pointsure.core.threads import map_in_threads
from pointsure.geometry.index import PointIndex
from pointsure.geometry.nearest import nearest_neighbours, nearest_points
from pointsure.geometry.tree import Floats, Tree, build_tree, coordinate_hash

_DRAWN_POINTS, _SAMPLE_POINTS = 1_000_000, 150_000
_PLANE_POINTS, _LINKS, _GUIDES = 24, 16, 8
_STEEP_NZ, _LEVEL_NZ = 0.5, 0.8
"""A sample is on a wall under the first. A normal over the second faces up without asking."""
_MIN_AGREEMENT = 0.2
_EAST_NORTH_EAST = (0.9, 0.44, 0.0)


def face_viewpoints(xyz_m: Floats, normals: Floats, viewpoints_m: ArrayLike) -> Floats:
    """Turn (n, 3) normals to one viewpoint, or to one each. Where that is NaN, they stay."""
    return _signed(normals, _dot(normals, np.asarray(viewpoints_m) - xyz_m))


@dataclass(frozen=True, eq=False)
class Orientation:
    """The side that each surface of a cloud faces. It is small enough to send to a worker."""

    sample: Tree
    normals: Floats
    """For each row of the sample. They are shorter where the cloud is less flat."""

    @classmethod
    def of(cls, index: PointIndex) -> "Orientation":
        sample = build_tree(_even_sample(index))
        batches = np.array_split(sample.xyz_at(np.s_[:]), len(sample) // 4096 + 1)
        normals = np.empty((len(sample), 3))
        normals[sample.order] = np.concatenate(map_in_threads(lambda b: _fit(index, b), batches))
        normals = _signed(normals, normals[:, 2])
        steep = normals[:, 2] < _STEEP_NZ * np.linalg.norm(normals, axis=1)
        if steep.any():
            normals[steep] = _orient_walls(sample.xyz_m[steep], normals[steep])
        return cls(sample, normals)

    def orient(self, xyz_m: Floats, normals: Floats) -> Floats:
        """Give their signs to (n, 3) unit normals, at places on the cloud's surfaces."""
        side = normals[:, 2].copy()
        ask = np.flatnonzero(abs(side) < _LEVEL_NZ)
        guides = nearest_points(self.sample, xyz_m[ask], min(_GUIDES, len(self.sample)))[1]
        offsets_m = self._xyz_m[guides] - xyz_m[ask, None]
        votes = _agreement(normals[ask, None], self.normals[guides], offsets_m)
        side[ask] = votes.max(1) + votes.min(1)  # The surest guide decides.
        return _signed(normals, side)

    @cached_property
    def _xyz_m(self) -> Floats:
        return self.sample.xyz_m


def _even_sample(index: PointIndex) -> Floats:
    """Keep one point in each voxel. Voxels start as wide as a plane's fit, and grow if need be."""
    numbers = range(len(index.boxes_m))
    share, drawn = _DRAWN_POINTS / sum(len(index.open_tree(n)) for n in numbers), []
    for tree in map(index.open_tree, numbers):
        for start in range(0, len(tree), 2**16):
            xyz_m = tree.xyz_at(np.s_[start : start + 2**16])
            drawn.append(xyz_m[coordinate_hash(xyz_m) < share])
    xyz_m = np.concatenate(drawn)
    xyz_m = xyz_m[np.unique(coordinate_hash(xyz_m), return_index=True)[1]]
    radii_m = np.linalg.norm(index.nearest(xyz_m[:500], _PLANE_POINTS // 2, np.inf), axis=2)
    side_m = max(np.median(np.nanmax(radii_m, axis=1)), 1e-5)
    while True:
        voxels = coordinate_hash(side_m * np.floor((xyz_m - xyz_m[0]) / side_m))
        firsts = np.unique(voxels, return_index=True)[1]
        if len(firsts) <= _SAMPLE_POINTS:
            return xyz_m[firsts]
        side_m *= 1.1 * np.sqrt(len(firsts) / _SAMPLE_POINTS)


def _fit(index: PointIndex, xyz_m: Floats) -> Floats:
    """Return normals whose length falls from 1 on a plane towards 0 at a corner or in a bush."""
    near = np.nan_to_num(index.nearest(xyz_m, _PLANE_POINTS, np.inf))
    near -= near.mean(1, keepdims=True)
    values, vectors = np.linalg.eigh(near.transpose(0, 2, 1) @ near)
    flatness = (values[:, 1] - values[:, 0]) / (values[:, 1] + 1e-6 * values[:, 2] + 1e-30)
    return vectors[:, :, 0] * flatness[:, None]


def _agreement(a: Floats, b: Floats, offsets_m: Floats) -> Floats:
    """From 1, if two normals surely face the same side of one surface, to -1 if they do not.

    Their parts along the line between them, in plan, are left out. Two outward normals of a
    column then never disagree, however far round it they are.
    """
    along = offsets_m * [1, 1, 0]
    return _dot(a, b) - _dot(a, along) * _dot(b, along) / (_dot(along, along) + 1e-18)


def _orient_walls(xyz_m: Floats, normals: Floats) -> Floats:
    """Spread signs over the surest links, then choose the side of each surface as a whole."""
    size = len(xyz_m)
    others = nearest_neighbours(xyz_m, min(_LINKS + 1, size))[:, 1:]
    sure = abs(_agreement(normals[:, None], normals[others], xyz_m[others] - xyz_m[:, None]))
    a, rank = np.nonzero(sure > _MIN_AGREEMENT)
    costs = coo_array((2 - sure[a, rank], (a.astype(np.int32), others[a, rank])), (size, size))
    a, b = minimum_spanning_tree(costs).nonzero()

    # Node i is a sample's front and i + size is its back. Each surface has two connected sides.
    opposed = _agreement(normals[a], normals[b], xyz_m[b] - xyz_m[a]) < 0
    ends = np.r_[a, a + size], np.r_[b + size * opposed, b + size * ~opposed]
    sides = connected_components(coo_array((np.ones(2 * len(a)), ends), (2 * size, 2 * size)))[1]
    front, back = sides.reshape(2, size)
    normals = _signed(normals, back - front)
    surface = np.unique(np.minimum(front, back), return_inverse=True)[1]

    def mean(values: Floats) -> Floats:
        return (np.bincount(surface, values) / np.bincount(surface))[surface]

    arms_m = np.transpose([axis - mean(axis) for axis in xyz_m.T[:2]])
    up = mean(normals[:, 2])
    outward = mean(_dot(normals[:, :2], arms_m)) / (mean(np.hypot(*arms_m.T)) + 1e-9)
    side = np.select(
        [abs(up) > 0.03, abs(outward) > 0.05], [up, outward], mean(normals @ _EAST_NORTH_EAST)
    )
    return _signed(normals, side)


def _signed(normals: Floats, side: Floats) -> Floats:
    return np.where(side[:, None] < 0, -normals, normals)


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)
