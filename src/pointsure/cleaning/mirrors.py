"""Mirrors, glass and wet floors, and the images that a scanner sees in them.

A ray that such a pane reflects gives a point behind it, whose mirror image lies on a real surface.
``panes`` finds them in a sample of the rays. Here they are held against any ray.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pointsure.cleaning.places import Places
from pointsure.cleaning.sights import Rays, Sights
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.geometry.cells import cell_keys, find_keys
from pointsure.geometry.index import nearest_points
from pointsure.geometry.planes import ROUGHLY_PARALLEL
from pointsure.geometry.tree import Tree, build_tree
from pointsure.geometry.vectors import dot, length

PANE_CELL_M = 0.2
"""A pane's outline is held in cells this wide."""
NEAR_M = 0.6
"""The image of a side that was never scanned still lies this near to what was."""

_REACH_CELLS = 10.0
_LEAST_DEPTH_M = 0.1
_MATCH_DOUBTS, _LEAST_MATCH_M, _MATCH_ANGLE = 3.5, 0.025, 0.002
"""An image is within so many doubts of its surface, and more with the depth, as no pane is true."""
_WITNESSES = 8


class Match(NamedTuple):
    """How some images lie on the real surfaces."""

    found: Mask
    near: Mask
    places: Rows
    """The nearest place."""
    gaps_m: Floats
    """From the plane of that place to the image, along its normal."""


class RealPlane(NamedTuple):
    """A surface such as a floor, which is its own image, but may truly run on behind some glass."""

    point_m: Floats
    normal: Floats
    pierced_m: Floats
    """(n, 3): where real rays went through it. Near those, it is only an image."""

    def holds(self, xyz_m: Floats, limits_m: Floats) -> Mask:
        on_it = abs((xyz_m - self.point_m) @ self.normal) < limits_m
        if len(self.pierced_m) and on_it.any():
            on_it[on_it] = (
                nearest_points(build_tree(self.pierced_m), xyz_m[on_it])[0][:, 0] > NEAR_M
            )
        return on_it


@dataclass(frozen=True, eq=False)
class Surfaces:
    """What a sample of the rays shows of the site."""

    rays: Rays
    places: Places
    cell_m: float

    @classmethod
    def of(cls, rays: Rays, sights: Sights) -> Self:
        cell_m = sights.cell_m
        return cls(rays, Places.of(rays.ends_m, cell_m, _REACH_CELLS * cell_m), cell_m)

    @cached_property
    def flat(self) -> Mask:
        return self.places.planes.flat

    @cached_property
    def _ends(self) -> Tree:
        return build_tree(self.rays.ends_m)

    def with_rays_near(self, xyz_m: Floats) -> Self:
        """Drop the other rays, which take most of the memory."""
        gaps_m = nearest_points(build_tree(xyz_m), self.rays.ends_m, 1, NEAR_M)[0][:, 0]
        return replace(self, rays=self.rays.select(gaps_m < NEAR_M))

    def normals_at(self, xyz_m: Floats) -> Floats:
        """Zeros where the surface is not flat."""
        rows = nearest_points(self.places.tree, xyz_m)[1][:, 0]
        return np.where(self.flat[rows, None], self.places.planes.normals[rows], 0)

    def match(self, images_m: Floats, limits_m: Floats) -> Match:
        nearest = nearest_points(self.places.tree, images_m)
        ways_m, rows = nearest[0][:, 0], nearest[1][:, 0]
        places, rings_m = self.places, self.places.rings_m[rows]
        arms_m = images_m - places.xyz_m[rows]
        gaps_m = dot(arms_m, np.nan_to_num(places.planes.normals[rows]))
        on_plane = (abs(gaps_m) < limits_m) & (ways_m < limits_m + 0.75 * rings_m)
        found = np.where(self.flat[rows], on_plane, ways_m < limits_m + 0.3 * rings_m)
        return Match(found, ways_m < NEAR_M, rows, gaps_m)

    def seen_from_behind(self, pane: "Pane", xyz_m: Floats, limits_m: Floats) -> Mask:
        """Mark the places that a scanner on the far side of the pane saw. They are real."""
        gaps_m, rows = nearest_points(self._ends, xyz_m, min(_WITNESSES, len(self._ends)))
        near = gaps_m < limits_m[:, None] + self.cell_m
        return np.any(near & (pane.depths_m(self.rays.starts_m[rows]) > 0), axis=1)


@dataclass(frozen=True, eq=False)
class Pane:
    centre_m: Floats
    axes: Floats
    """As rows. The last is the normal, which points away from the scanner."""
    cells: Integers
    """The sorted keys of the cells that it covers, along those axes."""
    opaque: bool = False
    """Nothing real was seen through it, so it is no glass."""
    real_planes: Sequence[RealPlane] = ()

    def depths_m(self, xyz_m: Floats) -> Floats:
        return (xyz_m - self.centre_m) @ self.axes[2]

    def images_m(self, xyz_m: Floats) -> Floats:
        return xyz_m - 2 * self.depths_m(xyz_m)[:, None] * self.axes[2]

    def crossings_m(self, rays: Rays) -> Floats:
        """Where each ray meets the plane, along the pane's axes."""
        before_m, behind_m = self.depths_m(rays.starts_m), self.depths_m(rays.ends_m)
        shares = (before_m / (before_m - behind_m))[:, None]
        places_m = rays.starts_m + shares * (rays.ends_m - rays.starts_m) - self.centre_m
        return places_m @ self.axes.T * [1, 1, 0]

    def meet(self, rays: Rays) -> Integers:
        """Return the rows of the rays that run into it."""
        rows = np.flatnonzero(self.depths_m(rays.ends_m) > least_depths_m(rays))
        rows = rows[self.depths_m(rays.starts_m[rows]) < 0]
        keys = cell_keys(self.crossings_m(rays.select(rows)), PANE_CELL_M)
        return rows[find_keys(self.cells, keys) >= 0]

    def limits_m(self, rays: Rays) -> Floats:
        own_m = np.maximum(_MATCH_DOUBTS * rays.doubts_m, _LEAST_MATCH_M)
        return own_m + _MATCH_ANGLE * length(rays.ends_m - self.centre_m)

    def match(self, surfaces: Surfaces, rays: Rays, normals: Floats) -> Match:
        """Mirror the ends of some rays, which have these normals, or zeros."""
        found = surfaces.match(self.images_m(rays.ends_m), self.limits_m(rays))
        turned = normals - 2 * np.outer(normals @ self.axes[2], self.axes[2])
        parallel = abs(dot(turned, surfaces.places.planes.normals[found.places])) > ROUGHLY_PARALLEL
        unknown = ~normals.any(1) | ~surfaces.flat[found.places]
        return found._replace(found=found.found & (parallel | unknown))

    def reflections(self, surfaces: Surfaces, rays: Rays) -> Mask:
        """Mark those of the rays that meet it whose ends are images."""
        limits_m = self.limits_m(rays)
        found = self.match(surfaces, rays, surfaces.normals_at(rays.ends_m))
        images = found.found | (found.near & self.opaque)
        for plane in self.real_planes:
            images &= ~plane.holds(rays.ends_m, limits_m)
        return images & ~surfaces.seen_from_behind(self, rays.ends_m, limits_m)


@dataclass(frozen=True, eq=False)
class Mirrors:
    """All the panes of a site. It can be sent to a worker."""

    panes: Sequence[tuple[Pane, Surfaces]] = ()
    """Each with the surfaces of its district."""

    def __bool__(self) -> bool:
        return bool(self.panes)

    def meet(self, rays: Rays) -> Mask:
        met = np.zeros(len(rays.looks), bool)
        for pane, _ in self.panes:
            met[pane.meet(rays)] = True
        return met

    def reflections(self, rays: Rays) -> Mask:
        found = np.zeros(len(rays.looks), bool)
        for pane, surfaces in self.panes:
            rows = pane.meet(rays)
            if len(rows := rows[rays.looks[rows] >= 0]):
                found[rows] |= pane.reflections(surfaces, rays.select(rows))
        return found


def least_depths_m(rays: Rays) -> Floats:
    """A ray must end so far behind a plane to have gone through it."""
    return np.maximum(rays.margins_m, _LEAST_DEPTH_M)
