"""What a scan is measured against: a better cloud, or a mesh.

All points are (n, 3) arrays in metres. An *offset* leads from a point to the closest place on
the reference.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.index import PointIndex
from pointsure.geometry.mesh import (
    MeshTree,
    build_mesh_tree,
    closest_on_mesh,
    spread_on_triangles,
    triangle_areas,
)
from pointsure.geometry.planes import PLANE_POINTS, fit_planes, planes_around
from pointsure.geometry.samples import SAMPLE_POINTS, even_sample
from pointsure.geometry.spacing import rings_m
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot, length, unit

_SPACING_RANK = 6
"""A point of an even surface has about so many in the first ring round it."""
_RIM_POINTS = 64


class NearSurface(NamedTuple):
    """The reference near each of some points."""

    normal: Floats
    height_m: Floats
    """The point's signed distance along the normal."""
    signed_m: Floats
    """Its signed distance from the reference: from the nearest point, where it is not flat."""
    spacing_m: Floats
    """The radius that holds a reference point's ring of neighbours."""


class CloudReference:
    """A cloud, with an even sample of it that depends neither on its order nor on its tiles."""

    def __init__(self, index: PointIndex) -> None:
        self.index, self.sample_m = index, even_sample(index)
        around_m = self.neighbours(self.sample_m[:2000])
        self.spacing_m = float(np.median(rings_m(around_m, _SPACING_RANK)))

    @cached_property
    def crop_planes(self) -> Floats:
        return _crop_planes(self.sample_m)

    def within_cuts(self, xyz_m: Floats) -> Mask:
        """Beyond a cut, the reference's edge is all that is near, and it says nothing."""
        return np.asarray((xyz_m @ self.crop_planes[:, :3].T + self.crop_planes[:, 3] <= 0).all(1))

    @property
    def cloud(self) -> "CloudReference":
        return self

    def offsets(self, xyz_m: Floats, reach_m: float) -> Floats:
        """Return each point's offset, or NaN if it is longer than the reach."""
        return self.index.nearest(xyz_m, 1, reach_m)[:, 0]

    def closest(self, xyz_m: Floats, reach_m: float) -> tuple[Floats, Mask]:
        """Return the offsets, and mark the points that lie past an edge of the reference."""
        offset_m, past_edge = self.offsets(xyz_m, reach_m), np.zeros(len(xyz_m), bool)
        rows = np.flatnonzero(length(offset_m) > self.spacing_m / 2)
        for plane in self.crop_planes:
            past_edge[rows] |= dot(xyz_m[rows], plane[:3]) + plane[3] > self.spacing_m / 2
        return offset_m, past_edge

    def surface(self, xyz_m: Floats) -> NearSurface:
        """Fit a plane to the nearest points. Its normal may face either way."""
        around_m = self.neighbours(xyz_m)
        planes, offset_m = fit_planes(around_m), around_m[:, 0]
        normal, height_m = planes.normals, -dot(planes.centroid_m, planes.normals)
        nearest_m, spacing_m = length(offset_m), rings_m(around_m, _SPACING_RANK)
        # A plane bridges the gaps between points, but it also smooths away real relief. So where
        # a point lies right below, or much nearer than the plane, the height is taken from it.
        in_gap = length(np.cross(offset_m, normal)) > 0.1 * spacing_m
        above_m = -dot(offset_m, normal)
        signed_m = np.where(in_gap & (nearest_m > 0.75 * abs(height_m)), height_m, above_m)
        signed_m = np.where(planes.flat, signed_m, np.copysign(nearest_m, above_m))
        return NearSurface(normal, height_m, signed_m, spacing_m)

    def neighbours(self, xyz_m: Floats) -> Floats:
        found_m = self.index.nearest(xyz_m, PLANE_POINTS, np.inf)
        if np.isnan(found_m[:, -1]).any():  # The cloud has too few points.
            return np.where(np.isnan(found_m), found_m[:, :1], found_m)
        return found_m


@dataclass(frozen=True, eq=False)
class MeshReference:
    tree: MeshTree
    cloud: CloudReference
    """The vertices."""
    sample_m: Floats
    spacing_m = 0.0

    @classmethod
    def of(cls, vertices_m: Floats, triangles: NDArray[np.integer]) -> Self:
        tree, corners = build_mesh_tree(vertices_m, triangles), vertices_m[triangles]
        areas_m2 = triangle_areas(corners)
        sample_m = spread_on_triangles(corners, areas_m2 * (SAMPLE_POINTS / areas_m2.sum()))[0]
        sample_m = np.random.default_rng(0).permutation(sample_m)
        return cls(tree, CloudReference(PointIndex.of(build_tree(vertices_m))), sample_m)

    def offsets(self, xyz_m: Floats, reach_m: float) -> Floats:
        return closest_on_mesh(self.tree, xyz_m, reach_m).offset_m

    def closest(self, xyz_m: Floats, reach_m: float) -> tuple[Floats, Mask]:
        found = closest_on_mesh(self.tree, xyz_m, reach_m)
        return found.offset_m, found.past_edge

    def surface(self, xyz_m: Floats) -> NearSurface:
        found = closest_on_mesh(self.tree, xyz_m, np.inf)
        normal = unit(found.offset_m) * -np.sign(found.signed_m)[:, None]
        return NearSurface(normal, found.signed_m, found.signed_m, np.zeros(len(xyz_m)))


Reference = CloudReference | MeshReference


def _crop_planes(sample_m: Floats) -> Floats:
    """Return the planes at which a cloud was cut off: (n, 4), outward normal and constant.

    They are the large faces of its convex hull that its surfaces run into, and do not lie along.
    """
    if len(sample_m) < 10 * _RIM_POINTS:
        return np.empty((0, 4))
    centred_m = sample_m - sample_m[0]
    hull = ConvexHull(centred_m, qhull_options="QJ")
    large = triangle_areas(centred_m[hull.simplices]) > 0.005 * hull.area
    normals = hull.equations[large, :3]
    heights_m = normals @ sample_m.T
    rim_m = sample_m[np.argpartition(-heights_m, _RIM_POINTS)[:, :_RIM_POINTS]]
    planes = planes_around(PointIndex.of(build_tree(sample_m)), rim_m.reshape(-1, 3))
    flat = planes.flat.reshape(-1, _RIM_POINTS)
    steep = flat & (abs(dot(planes.normals.reshape(rim_m.shape), normals[:, None])) < 0.5)
    cut = steep.sum(1) > np.maximum(0.7 * flat.sum(1), _RIM_POINTS / 8)
    return np.c_[normals, -heights_m.max(1)][cut]
