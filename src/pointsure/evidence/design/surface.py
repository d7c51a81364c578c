"""A design's surface: which of it is open to view, and its division into facets.

A *facet* is the part of an element that faces one way within one cell of a grid. It is the unit
in which points are averaged and area is counted. *Probes* are points spread evenly over the
design. Coordinates are in metres.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.geometry.cells import find_keys
from pointsure.geometry.groups import group_boxes, group_sums
from pointsure.geometry.index import PointIndex
from pointsure.geometry.mesh import (
    MeshTree,
    build_mesh_tree,
    closest_on_mesh,
    cross_mesh,
    spread_on_triangles,
    triangle_areas,
    triangle_normals,
)
from pointsure.geometry.samples import even_sample
from pointsure.geometry.spacing import radius_holding_m
from pointsure.geometry.vectors import dot, length, unit

CONTACT_M = 0.002
"""Faces that are closer than this touch."""
_CELL_M, _MOST_FACETS, _PROBES_PER_FACET = 0.3, 200_000, 10
_FACET_POINTS = 16
_THICKEST_FINISH_M = 0.05
_THICKEST_SOLID_M = 0.6
"""A body whose volume is over half this times its area may be a room, or a mass model."""
_CELLS, _FACINGS = 2**11, 27


def tree_of(corners_m: Floats) -> MeshTree:
    return build_mesh_tree(corners_m.reshape(-1, 3), np.arange(corners_m.size // 3).reshape(-1, 3))


class Probes(NamedTuple):
    xyz_m: Floats
    triangle: Integers
    area_m2: Floats
    buried: Mask
    """It lies in or against another solid."""
    whole: "DesignSurface"
    """The surface that they lie on, with all that is buried."""

    def pick(self, rows: slice) -> "Probes":
        return Probes(
            self.xyz_m[rows], self.triangle[rows], self.area_m2[rows], self.buried[rows], self.whole
        )


class Located(NamedTuple):
    triangle: Integers
    """The triangle that each point is measured from, or -1."""
    place_m: Floats
    """The place on it."""
    offset_m: Floats
    """How far the point lies in front of it."""


@dataclass(frozen=True, eq=False)
class DesignSurface:
    """The triangles that are not wholly buried. Those of solids face outwards."""

    corners_m: Floats
    normals: Floats
    owners: Integers
    solid: Mask
    """For each element, whether it is a closed body. A sheet may be seen from either side."""
    tree: MeshTree

    @classmethod
    def of(cls, corners_m: Floats, owners: Integers, solid: Mask) -> Self:
        return cls(corners_m, triangle_normals(corners_m), owners, solid, tree_of(corners_m))

    def only(self, triangles: Mask) -> Self:
        return self.of(self.corners_m[triangles], self.owners[triangles], self.solid)

    def locate(self, xyz_m: Floats, reach_m: float, scanner_m: Floats) -> Located:
        """Find the face that each point lies on. ``scanner_m`` is NaN where it is not known."""
        found = closest_on_mesh(self.tree, xyz_m, reach_m)
        triangle, place_m = found.triangle, xyz_m + found.offset_m
        solid = (triangle >= 0) & self.solid[self.owners[triangle]]

        def step(rows: Mask, depth_m: float, same_element: bool) -> None:
            """Go along the normal, to where that line leaves a solid."""
            at = np.flatnonzero(rows)
            way = np.sign(depth_m) * self.normals[triangle[at]]
            starts_m, steps_m = place_m[at] + CONTACT_M / 10 * way, abs(depth_m) * way
            share, other, _ = cross_mesh(self.tree, starts_m, starts_m + steps_m)
            leaves = (other >= 0) & (dot(self.normals[other], way) > 0.9)
            leaves &= self.solid[self.owners[other]]
            leaves &= (self.owners[other] == self.owners[triangle[at]]) | (not same_element)
            triangle[at[leaves]] = other[leaves]
            place_m[at[leaves]] = (starts_m + share[:, None] * steps_m)[leaves]

        # No scanner sees the far side of a wall, nor the wall under its plaster.
        averted = dot(self.normals[triangle], unit(scanner_m - xyz_m)) < -0.2
        step(solid & averted & (found.signed_m < _THICKEST_FINISH_M), -reach_m, True)
        step(solid, _THICKEST_FINISH_M, False)
        return Located(triangle, place_m, dot(xyz_m - place_m, self.normals[triangle]))

    def is_clear(self, found: Located, xyz_m: Floats, margin_m: float) -> Mask:
        """Mark the points that lie squarely over their face, and away from any other.

        In an inner corner, noise alone would decide to which face a point belongs.
        """
        above_m = found.place_m + margin_m * self.normals[found.triangle]
        crowded = np.isfinite(closest_on_mesh(self.tree, above_m, 0.9 * margin_m).signed_m)
        square = length(xyz_m - found.place_m) <= 1.1 * abs(found.offset_m) + 1e-6
        return (found.triangle >= 0) & square & ~crowded


@dataclass(frozen=True, eq=False)
class Facets:
    """Each element has its own grid, which is turned to its faces and fits it exactly.

    No grid of ``geometry.cells`` would do: it would cut slivers off the rim of every face.
    """

    turns: NDArray[np.complex128]
    low_m: Floats
    cell_m: Floats
    counts: Integers
    keys: Integers
    """The facets that exist, in order of their elements."""

    @classmethod
    def of(cls, surface: DesignSurface, size_m: Floats) -> Self:
        """``size_m`` is the width that each element's cells should have."""
        count, owners = len(size_m), surface.owners
        bearings = (surface.normals[:, 0] + 1j * surface.normals[:, 1]) ** 4
        bearings *= triangle_areas(surface.corners_m)
        mean = group_sums(owners, np.c_[bearings.real, bearings.imag], count).round(6) + 0.0
        turns = np.exp(-0.25j * np.arctan2(mean[:, 1], mean[:, 0]))
        corners_m = _turned(surface.corners_m, turns[owners, None])
        low_m, high_m = group_boxes(owners.repeat(3), corners_m.reshape(-1, 3), count)
        extent_m = np.maximum(high_m - low_m, 1e-6)
        counts = (extent_m / size_m[:, None]).round().clip(1, _CELLS - 2).astype(np.int64)
        return cls(turns, low_m, extent_m / counts, counts, np.empty(0, np.int64))

    @property
    def owners(self) -> Integers:
        return self.keys // (_FACINGS * _CELLS**3)

    @property
    def faces(self) -> Integers:
        """Facets of one element that face the same way have the same number."""
        return self.keys // _CELLS**3

    def keys_at(self, surface: DesignSurface, triangle: Integers, place_m: Floats) -> Integers:
        owner = surface.owners[triangle]
        turn = self.turns[owner]
        facing = (1.3 * _turned(surface.normals[triangle], turn)).round().astype(np.int64) + 1
        cells = (_turned(np.nan_to_num(place_m), turn) - self.low_m[owner]) / self.cell_m[owner]
        # The small shift keeps a face off the border between two cells.
        cell = (cells + 0.0123).clip(0, self.counts[owner] - 1).astype(np.int64)
        face = owner * _FACINGS + facing @ np.array([9, 3, 1])
        return np.asarray(face * _CELLS**3 + cell @ np.array([_CELLS**2, _CELLS, 1]), np.int64)

    def at(self, surface: DesignSurface, triangle: Integers, place_m: Floats) -> Integers:
        """Return the facet at each place of a triangle, or -1."""
        numbers = find_keys(self.keys, self.keys_at(surface, triangle, place_m))
        return np.where(triangle >= 0, numbers, -1)


@dataclass(frozen=True, eq=False)
class Design:
    surface: DesignSurface
    facets: Facets
    area_m2: Floats
    """Of each facet, the part that is open to view."""
    centres_m: Floats
    thickness_m: Floats
    """Of each element. The thickness is twice its volume over its area, or infinite for a sheet."""
    density: float
    """The scan's points in a square metre, where it is sparse."""

    @property
    def count(self) -> int:
        return len(self.centres_m)


def low_density(scan: PointIndex) -> float:
    """Return the points in a square metre that four fifths of the scan have at least."""
    radius_m = radius_holding_m(scan, even_sample(scan, 2000), _FACET_POINTS, 0.8)
    area_m2 = np.clip(np.pi * radius_m**2, 1e-6, 1)
    return float(_FACET_POINTS / area_m2)


def lay_out(
    corners_m: Floats, owners: Integers, count: int, density: float
) -> tuple[Design, Probes]:
    """Divide (n, 3, 3) triangles, of ``count`` elements, into facets."""
    order = np.argsort(owners, kind="stable")
    order = order[triangle_areas(corners_m[order]) > 1e-10]
    corners_m, owners = corners_m[order], owners[order]
    areas_m2 = triangle_areas(corners_m)
    area_m2 = np.maximum(group_sums(owners, areas_m2, count), 1e-12)
    centres_m = group_sums(owners, corners_m.mean(1) * areas_m2[:, None], count) / area_m2[:, None]
    a, b, c = (corners_m - centres_m[owners, None]).transpose(1, 0, 2)
    closed = length(group_sums(owners, np.cross(b - a, c - a), count)) < 0.01 * area_m2
    thickness_m = group_sums(owners, dot(a, np.cross(b, c)), count) / 3 / area_m2
    solid = closed & (abs(thickness_m) > 1e-4) & (abs(thickness_m) < _THICKEST_SOLID_M)
    inside_out = (solid & (thickness_m < 0))[owners]
    corners_m[inside_out] = corners_m[inside_out, ::-1]
    whole = DesignSurface.of(corners_m, owners, solid)

    widest_m = max(_CELL_M, np.sqrt(areas_m2.sum() / _MOST_FACETS))
    each = np.clip(_MOST_FACETS / len(np.unique(owners)), 24, 200)
    size_m = np.sqrt(area_m2 / each).clip(max=widest_m).clip(min=np.sqrt(_FACET_POINTS / density))
    xyz_m, triangle, weights_m2 = _spread(whole, areas_m2, size_m)
    # Each triangle's middle is tested too, since a small one may have no probe.
    tested = np.r_[triangle, np.arange(len(owners))]
    buried = _buried(whole, np.r_[xyz_m, corners_m.mean(1)], tested)
    probes = Probes(xyz_m, triangle, weights_m2, buried[: len(xyz_m)], whole)
    surface = whole.only(np.bincount(tested, ~buried) > 0)

    facets = Facets.of(whole, size_m)
    keys, numbers = np.unique(facets.keys_at(whole, triangle, xyz_m), return_inverse=True)
    open_m2 = group_sums(numbers, weights_m2 * ~probes.buried, len(keys))
    thickness_m = np.where(solid, abs(thickness_m), np.inf)
    facets = replace(facets, keys=keys)
    return Design(surface, facets, open_m2, centres_m, thickness_m, density), probes


def _spread(
    surface: DesignSurface, areas_m2: Floats, size_m: Floats
) -> tuple[Floats, Integers, Floats]:
    """Return evenly spread places, their triangles, and the area that each stands for."""
    owners = surface.owners
    area_m2 = np.maximum(group_sums(owners, areas_m2, len(size_m)), 1e-12)
    counts = np.maximum(_PROBES_PER_FACET * area_m2 / size_m**2, 10 * _PROBES_PER_FACET).round()
    xyz_m, triangle = spread_on_triangles(surface.corners_m, areas_m2 * (counts / area_m2)[owners])
    return xyz_m, triangle, (area_m2 / counts)[owners[triangle]]


def _buried(surface: DesignSurface, xyz_m: Floats, triangle: Integers) -> Mask:
    """A line from within a solid to the sky leaves more solids than it enters."""
    solid = surface.solid[surface.owners]
    if not solid.any():
        return np.zeros(len(xyz_m), bool)
    tree = (surface if solid.all() else surface.only(solid)).tree
    starts_m = xyz_m + CONTACT_M * surface.normals[triangle]
    # It leans a little, so as not to run along the faces of a building.
    up_m = (np.ptp(surface.corners_m[..., 2]) + 1) * np.array([0.0131, 0.0217, 1])
    return solid[triangle] & (cross_mesh(tree, starts_m, starts_m + up_m).exits > 0)


def _turned(xyz: Floats, turns: NDArray[np.complex128]) -> Floats:
    plan = (xyz[..., 0] + 1j * xyz[..., 1]) * turns
    return np.stack([plan.real, plan.imag, xyz[..., 2]], -1)
