"""Telling an element that is missing from one that is hidden: does the scan see through its place?

Where the scanner's positions are known, its beams show that. Where they are not, the evidence is
that the scan covers all that lies round the place, or the spot on which the element should stand.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.cloud import Fields
from pointsure.core.notices import check_cancelled
from pointsure.evidence.design.built import BATCH_POINTS, Built, Measured
from pointsure.evidence.design.fitting import nearness_m
from pointsure.evidence.design.surface import DesignSurface, Probes, tree_of
from pointsure.geometry.cells import cell_centres_m, cell_keys
from pointsure.geometry.groups import group_sums
from pointsure.geometry.index import PointIndex
from pointsure.geometry.mesh import closest_on_mesh, cross_mesh, triangle_normals
from pointsure.geometry.patch import Patch
from pointsure.geometry.rays import Obstacles, Scanner, hits_on_mesh, random_ways
from pointsure.geometry.samples import coordinate_hash
from pointsure.geometry.spacing import radius_holding_m
from pointsure.geometry.vectors import dot, length

_CROSSINGS, _LEAST_BEAMS = 6, 20
VOXEL_M = 0.15
"""What the design lacks is held in voxels of this side."""
VOXEL_RADIUS_M = VOXEL_M * 3**0.5 / 2
_PROBES, _LINES, _NEIGHBOURS, _SIGHT_M = 16, 128, 16, 40.0
_LEAST_SIGNS = 8
"""The points on its footprint that show an element to be absent."""
_LEAST_EXPECTED = 60
"""The points that an element would have, were it as densely scanned as what is round it."""


@dataclass(frozen=True, eq=False)
class Assignment:
    """Gives each point its element, and gathers what ``seen_through`` and ``in_open_view`` need."""

    built: Built
    scanner: Scanner
    rest_m: Floats
    width_m: Floats
    """For each facet: where its points lie, and how far from there they may."""
    beam_share: float

    @classmethod
    def of(
        cls,
        built: Built,
        measured: Measured,
        scanner: Scanner,
        tolerance_m: float,
        share: float,
    ) -> Self:
        """The beams of this ``share`` of the points are followed."""
        width_m = np.fmax(nearness_m(tolerance_m), 4 * measured.scatter_m)
        return cls(built, scanner, measured.rest_m * measured.counted, width_m, share)

    def __call__(self, patch: Patch) -> Fields:
        xyz_m, scanner_m = patch.xyz_m, self.scanner.of_points(patch.fields, patch.size)
        element, clutter = np.zeros(patch.size, np.uint32), np.zeros(patch.size, bool)
        stopped, passed = np.zeros((2, len(self.rest_m)))
        for start in range(0, patch.size, BATCH_POINTS):
            rows = slice(start, start + BATCH_POINTS)
            found, facet = self.built.locate(xyz_m[rows], scanner_m[rows])
            gap_m = np.copysign(length(xyz_m[rows] - found.place_m), found.offset_m)
            rest_m = np.where(facet >= 0, self.rest_m[facet], 0)
            on = abs(gap_m - rest_m) <= np.where(
                facet >= 0, self.width_m[facet], self.width_m.min()
            )
            element[rows] = on * (self.built.surface.owners[found.triangle] + 1)
            clutter[rows] = ~on & ~(abs(gap_m) < VOXEL_M / 2)
            beams = (coordinate_hash(xyz_m[rows]) < self.beam_share) & np.isfinite(
                scanner_m[rows, 0]
            )
            stopped += np.bincount(facet[beams & on & (facet >= 0)], minlength=len(stopped))
            passed += self._passed(scanner_m[rows][beams], xyz_m[rows][beams])
        keys = cell_keys(xyz_m[clutter] - self.built.surface.tree.origin_m, VOXEL_M)
        voxels, counts = np.unique(keys, return_counts=True)
        return {
            "element": element,
            "beams": np.c_[stopped, passed],
            "voxels": np.c_[voxels, counts],
        }

    def _passed(self, starts_m: Floats, ends_m: Floats) -> Floats:
        """Count the beams that cross each facet, and end well behind it."""
        surface, counts = self.built.surface, np.zeros(len(self.rest_m))
        for rays, triangle, place_m in hits_on_mesh(surface.tree, starts_m, ends_m, _CROSSINGS):
            facet = self.built.facets_at(triangle, place_m)
            depth_m = dot(place_m - ends_m[rays], surface.normals[triangle]) + self.rest_m[facet]
            depth_m = np.where(surface.solid[surface.owners[triangle]], depth_m, abs(depth_m))
            through = (facet >= 0) & (depth_m > self.width_m[facet])
            counts += np.bincount(facet[through], minlength=len(counts))
        return counts


def seen_through(built: Built, measured: Measured, beams: Iterable[Floats]) -> Mask | None:
    """Mark the facets that beams went through. None if the beams cannot be the scanner's."""
    (stopped, passed), owners = reduce(np.add, beams).T, built.design.facets.owners
    # Beams from a wrong position go through what the scan shows to be there.
    if stopped.sum() <= 5 * passed[measured.counted].sum():
        return None
    through = (passed >= 2) & (passed > 5 * stopped) & (built.design.area_m2 > 0)
    return through & (np.bincount(owners, passed * through) >= _LEAST_BEAMS)[owners]


def in_open_view(
    built: Built,
    measured: Measured,
    probes: Probes,
    scan: PointIndex,
    voxels: Iterable[Integers],
    tolerance_m: float,
) -> Mask:
    """Mark the elements whose place is empty: the scan could not have overlooked them there.

    One that was measured may still be marked, if its near face was taken for its far face.
    """
    design, whole = built.design, probes.whole
    unmeasured = ~measured.elements(design)
    near, area_m2 = group_sums(
        design.facets.owners, np.c_[measured.near, design.area_m2], design.count
    ).T
    # Some points come from other things that pass through its place.
    bare = unmeasured & (near <= np.maximum(design.density * area_m2 / 15 - 5, 2))
    absent, present = np.zeros_like(unmeasured), ~unmeasured[built.surface.owners]
    if not present.any():
        return absent
    clutter = Obstacles(stray_places_m(built, voxels, least_points=2), VOXEL_RADIUS_M)
    margin_m = tolerance_m + 3 * float(np.median(measured.scatter_m[measured.counted]))
    shown = built.surface.only(present)
    view = _View(built, shown, np.flatnonzero(present), measured, scan, clutter, margin_m)
    bounds = np.searchsorted(whole.owners[probes.triangle], np.arange(len(absent) + 1))
    for element in np.flatnonzero(np.diff(bounds)).tolist():
        check_cancelled()
        own = probes.pick(slice(*bounds[element : element + 2]))
        rows, normals = np.flatnonzero(~own.buried), whole.normals[own.triangle]
        if not len(rows):
            continue
        triangles = slice(*np.searchsorted(whole.owners, [element, element + 1]))
        corners_m, contact_m = whole.corners_m[triangles], own.xyz_m[own.buried]
        corners_m, contact_m = (e + built.moves_m(element, e) for e in (corners_m, contact_m))
        covered = view.footprint(element, corners_m, contact_m, normals[own.buried], own.area_m2[0])
        if covered is None and bare[element]:
            some = rows[:: -(-len(rows) // _PROBES)]
            covered = view.surrounded(own.xyz_m[some], normals[some], own.area_m2[rows].sum())
        absent[element] = bool(covered)
    return absent


@dataclass(frozen=True, eq=False)
class _View:
    built: Built
    present: DesignSurface
    """The elements that were measured."""
    triangles: Integers
    """The numbers that its triangles have in the whole design."""
    measured: Measured
    scan: PointIndex
    clutter: Obstacles
    """The objects that the design lacks."""
    margin_m: float

    def footprint(
        self, element: int, body_m: Floats, xyz_m: Floats, normals: Floats, each_m2: float
    ) -> bool | None:
        """Whether the scan covers what an element should stand on. None if that is not clear.

        ``body_m`` is its triangles, and the places, each of this area, are on its buried faces.
        """
        rows = self._supported(element, xyz_m, normals)
        xyz_m, normals, room_m = xyz_m[rows], normals[rows], np.zeros(len(rows))
        if len(rows) < _LEAST_SIGNS / 2:
            return None
        # Were the body there, no point would come this close to the place.
        groups = np.unique(abs(normals).round(1), axis=0, return_inverse=True)[1]
        for group in np.argsort(-np.bincount(groups))[:3]:
            rows = np.flatnonzero(groups == group)
            if (sides := abs(triangle_normals(body_m) @ normals[rows[0]]) < 0.7).any():
                offsets_m = closest_on_mesh(tree_of(body_m[sides]), xyz_m[rows], np.inf).offset_m
                room_m[rows] = (length(offsets_m) - self.margin_m).clip(0)
        offsets_m = self.scan.nearest(xyz_m, _NEIGHBOURS, 0.6)
        gaps_m, nearest_m = length(offsets_m), xyz_m + offsets_m[:, 0]
        density = np.nan_to_num(_NEIGHBOURS / np.pi / gaps_m[:, -1].clip(1e-3) ** 2) * (room_m > 0)
        hits = np.intersect1d(
            np.flatnonzero(gaps_m[:, 0] < room_m), self._supported(element, nearest_m, normals)
        )
        expected = (1 - np.exp(-np.pi * room_m**2 * density)).sum()
        if not len(hits):
            return False if min(expected, each_m2 * density.sum()) >= _LEAST_SIGNS / 2 else None
        points = len(np.unique(nearest_m[hits].round(5), axis=0))
        return True if points >= _LEAST_SIGNS and len(hits) >= expected / 2 else None

    def _supported(self, element: int, xyz_m: Floats, normals: Floats) -> Integers:
        """Return the rows that lie on another element's face, which looks against their normal."""
        triangle = closest_on_mesh(self.present.tree, xyz_m, self.margin_m).triangle
        other = (triangle >= 0) & (self.present.owners[triangle] != element)
        return np.flatnonzero(other & (dot(self.present.normals[triangle], normals) < -0.9))

    def surrounded(self, xyz_m: Floats, normals: Floats, area_m2: float) -> bool:
        """Whether most free lines through these places of an element join two scanned surfaces."""
        ways = random_ways(len(xyz_m) * _LINES)
        steep = abs(dot(ways, normals.repeat(_LINES, 0))) > 0.3
        probe, ways = np.arange(len(xyz_m)).repeat(_LINES)[steep], ways[steep]
        (ahead_m, seen), (behind_m, also) = (self._look(xyz_m[probe], s * ways) for s in (1, -1))
        seen &= also
        if seen.sum() < len(xyz_m):
            return False
        rows = np.flatnonzero(np.isfinite(ahead_m + behind_m)[:, 0])
        rows = rows[self.clutter.leave_free(ahead_m[rows], behind_m[rows])]
        lines, clear = group_sums(probe[rows], np.c_[np.ones(len(rows)), seen[rows]], len(xyz_m)).T
        if (share := np.mean((clear >= 2) & (2 * clear >= lines))) < 0.5:
            return False
        ends_m = np.r_[ahead_m[rows[seen[rows]]], behind_m[rows[seen[rows]]]]
        each_m2 = np.pi * radius_holding_m(self.scan, ends_m, _NEIGHBOURS, 0.75) ** 2 / _NEIGHBOURS
        return bool(share * area_m2 >= _LEAST_EXPECTED * each_m2)

    def _look(self, starts_m: Floats, ways: Floats) -> tuple[Floats, Mask]:
        """Return where each line meets a measured element, and whether the scan saw that place."""
        share, triangle, _ = cross_mesh(self.present.tree, starts_m, starts_m + _SIGHT_M * ways)
        ends_m = starts_m + _SIGHT_M * share[:, None] * ways
        facet = self.built.facets_at(np.where(triangle >= 0, self.triangles[triangle], -1), ends_m)
        return ends_m, (facet >= 0) & self.measured.counted[facet]


def stray_places_m(built: Built, voxels: Iterable[Integers], least_points: int) -> Floats:
    """Return the middles of the voxels that hold what the design lacks, from each tile's counts.

    Those that hold only a few points of noise are left out.
    """
    keys, counts = np.concatenate(list(voxels)).T
    keys, numbers = np.unique(keys, return_inverse=True)
    least = max(least_points, built.design.density * VOXEL_M**2 / 10)
    filled = keys[np.bincount(numbers, counts) >= least]
    return cell_centres_m(filled, VOXEL_M) + built.surface.tree.origin_m
