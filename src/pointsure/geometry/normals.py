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
from scipy.sparse.csgraph import minimum_spanning_tree

from pointsure.core.arrays import Floats
from pointsure.core.threads import map_in_threads
from pointsure.geometry.groups import group_means, linked_groups
from pointsure.geometry.index import PointIndex, nearest_neighbours, nearest_points
from pointsure.geometry.planes import planes_around
from pointsure.geometry.samples import even_sample, one_in_each_cell
from pointsure.geometry.spacing import radius_holding_m
from pointsure.geometry.tree import Tree, build_tree
from pointsure.geometry.vectors import dot

_DRAWN_POINTS, _SAMPLE_POINTS = 1_000_000, 150_000
_PLANE_POINTS, _LINKS, _GUIDES = 24, 16, 8
_STEEP_NZ, _LEVEL_NZ = 0.5, 0.8
"""A sample is on a wall under the first. A normal over the second faces up without asking."""
_MIN_AGREEMENT = 0.2
_EAST_NORTH_EAST = (0.9, 0.44, 0.0)


def face_viewpoints(xyz_m: Floats, normals: Floats, viewpoints_m: ArrayLike) -> Floats:
    """Turn (n, 3) normals to one viewpoint, or to one each. Where that is NaN, they stay."""
    return _signed(normals, dot(normals, np.asarray(viewpoints_m) - xyz_m))


@dataclass(frozen=True, eq=False)
class Orientation:
    """The side that each surface of a cloud faces. It is small enough to send to a worker."""

    sample: Tree
    normals: Floats
    """For each row of the sample. They are shorter where the cloud is less flat."""

    @classmethod
    def of(cls, index: PointIndex) -> "Orientation":
        sample = build_tree(_spread_sample(index))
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


def _spread_sample(index: PointIndex) -> Floats:
    """Keep one point in each cell. Cells start as wide as a plane's fit, and grow if need be."""
    xyz_m = even_sample(index, _DRAWN_POINTS)
    side_m = max(radius_holding_m(index, xyz_m[:500], _PLANE_POINTS // 2), 1e-5)
    return xyz_m[one_in_each_cell(xyz_m, side_m, _SAMPLE_POINTS)[0]]


def _fit(index: PointIndex, xyz_m: Floats) -> Floats:
    """Return normals whose length falls from 1 on a plane towards 0 at a corner or in a bush."""
    planes = planes_around(index, xyz_m, _PLANE_POINTS)
    most, middle, least = planes.variances_m2.T
    return planes.normals * ((middle - least) / (middle + 1e-6 * most + 1e-30))[:, None]


def _agreement(a: Floats, b: Floats, offsets_m: Floats) -> Floats:
    """From 1, if two normals surely face the same side of one surface, to -1 if they do not.

    Their parts along the line between them, in plan, are left out. Two outward normals of a
    column then never disagree, however far round it they are.
    """
    along = offsets_m * [1, 1, 0]
    return dot(a, b) - dot(a, along) * dot(b, along) / (dot(along, along) + 1e-18)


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
    sides = linked_groups(
        np.r_[a, a + size], np.r_[b + size * opposed, b + size * ~opposed], 2 * size
    )
    front, back = sides.reshape(2, size)
    normals = _signed(normals, np.where(back < front, -1.0, 1.0))
    surface = np.unique(np.minimum(front, back), return_inverse=True)[1]

    def mean(values: Floats) -> Floats:
        return group_means(surface, values, surface.max() + 1)[surface]

    arms_m = np.transpose([axis - mean(axis) for axis in xyz_m.T[:2]])
    up = mean(normals[:, 2])
    outward = mean(dot(normals[:, :2], arms_m)) / (mean(np.hypot(*arms_m.T)) + 1e-9)
    side = np.select(
        [abs(up) > 0.03, abs(outward) > 0.05], [up, outward], mean(normals @ _EAST_NORTH_EAST)
    )
    return _signed(normals, side)


def _signed(normals: Floats, side: Floats) -> Floats:
    return np.where(side[:, None] < 0, -normals, normals)
