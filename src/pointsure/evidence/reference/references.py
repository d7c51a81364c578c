"""What a scan is measured against: a better cloud, or a mesh.

All points are (n, 3) arrays in metres. An *offset* leads from a point to the closest place on
the reference.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.geometry.index import PointIndex
from pointsure.geometry.mesh import MeshTree, build_mesh_tree, closest_on_mesh
from pointsure.geometry.shape import (
    PLANE_POINTS,
    SAMPLE_POINTS,
    Mask,
    Planes,
    crop_planes,
    dot,
    even_sample,
    length,
    triangle_areas,
    unit,
)
from pointsure.geometry.tree import Floats, build_tree

_SPACING_RANK = 6


class Surface(NamedTuple):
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
        self.spacing_m = float(np.median(_spacing_m(self.neighbours(self.sample_m[:2000]))))

    @cached_property
    def crop_planes(self) -> Floats:
        return crop_planes(self.sample_m)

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

    def surface(self, xyz_m: Floats) -> Surface:
        """Fit a plane to the nearest points. Its normal may face either way."""
        return self._surface(self.neighbours(xyz_m))

    @staticmethod
    def _surface(neighbours_m: Floats) -> Surface:
        centre_m, normal, flat = Planes.through(neighbours_m)
        height_m, offset_m = -dot(centre_m, normal), neighbours_m[:, 0]
        nearest_m, spacing_m = length(offset_m), _spacing_m(neighbours_m)
        # A plane bridges the gaps between points, but it also smooths away real relief. So where
        # a point lies right below, or much nearer than the plane, the height is taken from it.
        in_gap = length(np.cross(offset_m, normal)) > 0.1 * spacing_m
        above_m = -dot(offset_m, normal)
        signed_m = np.where(in_gap & (nearest_m > 0.75 * abs(height_m)), height_m, above_m)
        signed_m = np.where(flat, signed_m, np.copysign(nearest_m, above_m))
        return Surface(normal, height_m, signed_m, spacing_m)

    def neighbours(self, xyz_m: Floats) -> Floats:
        found_m = self.index.nearest(xyz_m, PLANE_POINTS, np.inf)
        return np.where(np.isnan(found_m), found_m[:, :1], found_m)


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
        areas = triangle_areas(corners)
        random = np.random.default_rng(0)
        chosen = corners[random.choice(len(areas), SAMPLE_POINTS, p=areas / areas.sum())]
        sample_m = (random.dirichlet(np.ones(3), SAMPLE_POINTS)[:, :, None] * chosen).sum(1)
        return cls(tree, CloudReference(PointIndex.of(build_tree(vertices_m))), sample_m)

    def offsets(self, xyz_m: Floats, reach_m: float) -> Floats:
        return closest_on_mesh(self.tree, xyz_m, reach_m).offset_m

    def closest(self, xyz_m: Floats, reach_m: float) -> tuple[Floats, Mask]:
        found = closest_on_mesh(self.tree, xyz_m, reach_m)
        return found.offset_m, found.past_edge

    def surface(self, xyz_m: Floats) -> Surface:
        found = closest_on_mesh(self.tree, xyz_m, np.inf)
        normal = unit(found.offset_m) * -np.sign(found.signed_m)[:, None]
        return Surface(normal, found.signed_m, found.signed_m, np.zeros(len(xyz_m)))


Reference = CloudReference | MeshReference


def _spacing_m(neighbours_m: Floats) -> Floats:
    return np.sort(length(neighbours_m - neighbours_m[:, :1]), axis=1)[:, _SPACING_RANK]
