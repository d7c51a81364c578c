"""Whether the scan could have seen the parts of a design on which it has no points.

Nothing here shows that an element is wrong. It only keeps one from being called hidden, or from
being judged by the part that stands. It needs no position of the scanner.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.notices import check_cancelled
from pointsure.evidence.design.built import LEAST_POINTS, Built, Measured
from pointsure.evidence.design.surface import CONTACT_M, DesignSurface, Probes
from pointsure.evidence.design.visibility import VOXEL_M, VOXEL_RADIUS_M, stray_places_m
from pointsure.geometry.index import PointIndex
from pointsure.geometry.mesh import MeshTree, cross_mesh
from pointsure.geometry.planes import principal_axes
from pointsure.geometry.rays import Obstacles, random_ways
from pointsure.geometry.samples import even_sample
from pointsure.geometry.vectors import dot, length

_PLACES, _LINES = 64, 48
"""The places of a face, and the lines from each. They give a share to about a twentieth."""
_LARGE_FACE_PLACES = 1000
"""Only a corner of a large floor or a long wall may look into the room that was scanned."""
_SCAN_PLACES = 2000
"""Enough of the scan's points that each wall of a large building has some."""
_OPPOSITE = -0.9
"""The cosine under which two faces are the two sides of an element."""
_MAIN_FACE = 0.1
"""A face with a smaller share of an element's area, such as a wall's end, says little of it."""
_FURNITURE_M2 = 4.0
"""A face under this size may be hidden by a cupboard that is larger than it."""
_LARGER_SHARE = 0.75
"""A surface that fills this much of twice a face's outline is not of that face's size."""
_STAND_IN_SHARE, _LINING_SHARE = 1 / 3, 0.8
"""How much of a face a surface must cover, if nothing of the element was measured and otherwise.
The first is low, since furniture may in turn hide much of a wall that stands forward."""
_SHOWING_SHARE = 0.1
"""Furniture leaves at least this much of the face behind it to be measured."""
_TALLEST_FURNITURE_M, _HEADROOM_M, _STRETCH_SHARE = 2.4, 0.06, 0.4
"""What comes this close to the top of a taller wall, along this much of it, is no furniture."""
_THICKEST_LINING_M = 1.0
"""If part of an element is in place, a surface further off than this is something else."""
_OPEN_SHARE = 0.2
"""Of the lines through a place. Fewer pass through a doorway, or the unscanned back of a box."""
_ELBOW_ROOM_M = 1.0
"""An object that is closer than this to a place may enclose it, with no scanner in between."""
_NEAREST_SHARE, _LIT_SHARE = 1 / 3, 0.75
"""A shadow also falls on what is nearest to a place. So a place lies in no shadow if most of the
nearest third of what it faces was scanned."""


class Unseen(NamedTuple):
    """What the scan says of the part of one element on which it has no points."""

    stand_in_m: float = np.nan
    """How far off a parallel surface of about its size stands. NaN if none does."""
    in_view: bool = False
    """It was not measured, though nothing hides its place."""
    bare_m2: float = 0.0
    """It was measured, but this much of it has no points, and lies in no shadow."""


class _Places(NamedTuple):
    """Evenly spread over the part of one element that no other element covers."""

    xyz_m: Floats
    normals: Floats
    area_m2: Floats
    face: Integers
    counted: Mask
    touched: Mask
    """The scan has some point on the place's facet, though perhaps too few to measure it."""

    def pick(self, rows: Mask | slice) -> "_Places":
        return _Places._make(each[rows] for each in self)

    def thinned(self, count: int = _PLACES) -> "_Places":
        """Return at most so many of them, which stand for the same area."""
        rows = np.random.default_rng(0).permutation(len(self.face))[:count]
        some = _Places._make(each[rows] for each in self)
        return some._replace(area_m2=np.full(len(rows), self.area_m2.sum() / len(rows)))

    def both_sides(self) -> "_Places":
        other = self._replace(normals=-self.normals, face=-1 - self.face)
        return _Places._make(map(np.concatenate, zip(self, other, strict=True)))


class _Ends(NamedTuple):
    """What each line meets first."""

    range_m: Floats
    """Infinite if it meets nothing."""
    stray: Mask
    """It is something that the scan has and the design lacks."""
    scanned: Mask
    """It is a place on a measured element that was scanned from this side."""
    solid: Mask
    """It is a solid. Of a sheet, nothing tells which side was scanned."""


@dataclass(frozen=True, eq=False)
class _Scene:
    """What is known to block a line: the measured elements, and the rest of the scan."""

    built: Built
    counted: Mask
    triangles: Integers
    """Those of the measured elements."""
    present: DesignSurface | None
    strays: Obstacles
    """They are so wide that no line slips between sparse points."""
    sight_m: float

    @classmethod
    def of(cls, built: Built, measured: Measured, voxels: Iterable[Integers]) -> Self:
        shown = measured.elements(built.design)[built.surface.owners]
        strays_m = stray_places_m(built, voxels, least_points=1)
        return cls(
            built,
            measured.counted,
            np.flatnonzero(shown),
            built.surface.only(shown) if shown.any() else None,
            Obstacles(strays_m, max(VOXEL_RADIUS_M, built.design.density**-0.5)),
            _span_m(np.r_[built.surface.corners_m.reshape(-1, 3), strays_m]),
        )

    @property
    def depth_error_m(self) -> float:
        """How far the range of a stray may be from that of the surface which it lies on."""
        return self.strays.radius_m + VOXEL_M / 2

    def look(self, starts_m: Floats, ways: Floats) -> _Ends:
        starts_m = starts_m + CONTACT_M * ways
        range_m, (scanned, solid) = np.full(len(ways), np.inf), np.zeros((2, len(ways)), bool)
        if present := self.present:
            share, triangle, _ = cross_mesh(present.tree, starts_m, starts_m + self.sight_m * ways)
            rows = np.flatnonzero(triangle >= 0)
            range_m[rows], triangle = self.sight_m * share[rows], triangle[rows]
            ends_m = starts_m[rows] + range_m[rows, None] * ways[rows]
            facet = self.built.facets_at(self.triangles[triangle], ends_m)
            solid[rows] = present.solid[present.owners[triangle]]
            from_within = solid[rows] & (dot(present.normals[triangle], ways[rows]) > 0)
            scanned[rows] = (facet >= 0) & self.counted[facet] & ~from_within
        stray_m = self.strays.ranges_m(starts_m, ways, np.minimum(range_m, self.sight_m))
        stray = np.isfinite(stray_m)
        return _Ends(np.minimum(range_m, stray_m), stray, scanned & ~stray, solid & ~stray)


def in_sight(tree: MeshTree, vertices_m: Floats, scan: PointIndex) -> Integers:
    """Return the triangles of a design that lines from the scan's points meet first."""
    starts_m = even_sample(scan, _SCAN_PLACES).repeat(_LINES, 0)
    sight_m = _span_m(np.r_[vertices_m, scan.box_m])
    triangle = cross_mesh(tree, starts_m, starts_m + sight_m * random_ways(len(starts_m))).triangle
    return np.unique(triangle[triangle >= 0])


def find_unseen(
    built: Built, measured: Measured, probes: Probes, voxels: Iterable[Integers]
) -> list[Unseen]:
    """Return a finding for each element."""
    design, whole, scene = built.design, probes.whole, _Scene.of(built, measured, voxels)
    rows = np.flatnonzero(~probes.buried)
    xyz_m, triangle = probes.xyz_m[rows], probes.triangle[rows]
    facet, owners = design.facets.at(whole, triangle, xyz_m), whole.owners[triangle]
    places = _Places(
        xyz_m + built.moves_m(owners, xyz_m),
        whole.normals[triangle],
        probes.area_m2[rows],
        design.facets.faces[facet],
        measured.counted[facet],
        measured.counted[facet] | (measured.near[facet] > 0),
    )
    found, is_measured = [Unseen()] * design.count, measured.elements(design)
    bounds = np.searchsorted(owners, np.arange(design.count + 1))
    for element in np.flatnonzero(np.diff(bounds)).tolist():
        check_cancelled()
        own = places.pick(slice(*bounds[element : element + 2]))
        # A scanner faces half of an element, which may be too small to get points enough.
        if not is_measured[element] and design.density * own.area_m2.sum() / 2 < LEAST_POINTS:
            continue
        sides = own if whole.solid[element] else own.both_sides()
        stand_in_m = _stand_in_m(scene, sides, is_measured[element])
        if is_measured[element]:
            width_m = _width_m(own, design.thickness_m[element]) if whole.solid[element] else 0
            found[element] = Unseen(stand_in_m, bare_m2=_bare_m2(scene, sides, width_m))
        else:
            found[element] = Unseen(stand_in_m, in_view=_is_in_view(scene, own.thinned()))
    return found


def _stand_in_m(scene: _Scene, own: _Places, is_measured: bool) -> float:
    """The distance of the nearest surface that could be one of the element's main faces."""
    faces, numbers = np.unique(own.face, return_inverse=True)
    areas_m2, gaps_m = np.bincount(numbers, own.area_m2), []
    for face in faces[areas_m2 >= min(_MAIN_FACE * areas_m2.sum(), areas_m2.max())]:
        places = own.pick(own.face == face)
        if not is_measured:
            gaps_m.append(_covering_m(scene, places, _STAND_IN_SHARE))
            continue
        shows = places.counted.mean() >= _SHOWING_SHARE
        gap_m = np.nan if shows else _covering_m(scene, places, _LINING_SHARE)
        if np.isnan(gap_m):
            gap_m = _full_height_m(scene, places)
        opposite = own.counted & (own.normals @ places.normals[0] < _OPPOSITE)
        if gap_m <= _THICKEST_LINING_M or not (shows or opposite.any()):
            gaps_m.append(gap_m)
    return float(np.fmin.reduce(gaps_m, initial=np.nan))


def _full_height_m(scene: _Scene, face: _Places) -> float:
    """How far forward a long stretch of a wall stands, from its foot to its top, or NaN."""
    heights_m = face.xyz_m[:, 2]
    if np.ptp(heights_m) < _TALLEST_FURNITURE_M or face.area_m2.sum() < _FURNITURE_M2:
        return np.nan
    if face.counted.mean() > 1 - _STRETCH_SHARE:
        return np.nan
    top_m = np.c_[face.xyz_m[:, :2], np.full(len(heights_m), heights_m.max() - _HEADROOM_M)]
    at_top_m = _covering_m(scene, face._replace(xyz_m=top_m).thinned(), _STRETCH_SHARE)
    if np.isnan(at_top_m):
        return np.nan
    gap_m = _covering_m(scene, face, _STRETCH_SHARE)
    return gap_m if abs(gap_m - at_top_m) <= scene.depth_error_m else np.nan


def _covering_m(scene: _Scene, face: _Places, least_share: float) -> float:
    """How far in front of a face a parallel surface of about its size stands, or NaN."""
    face_m2 = face.area_m2.sum()
    face = face.thinned(_PLACES if face_m2 < _FURNITURE_M2 else _LARGE_FACE_PLACES)
    ends = scene.look(face.xyz_m, face.normals)
    depths_m = np.sort(ends.range_m[ends.stray & ~face.counted])
    if not len(depths_m):
        return np.nan
    stops = np.searchsorted(depths_m, depths_m + 2 * scene.depth_error_m)
    first = np.argmax(stops - np.arange(len(stops)))
    gap_m = float(depths_m[first] + depths_m[stops[first] - 1]) / 2

    def at_gap(found: _Ends) -> Mask:
        return found.stray & (abs(found.range_m - gap_m) <= scene.depth_error_m)

    layer = at_gap(ends) & ~face.counted
    layer_m2 = face.area_m2 @ layer
    in_scan_m2 = face.area_m2 @ (ends.stray | ends.scanned | face.counted)
    if layer_m2 < max(least_share * in_scan_m2, min(_FURNITURE_M2, least_share * face_m2)):
        return np.nan
    if face_m2 < _FURNITURE_M2:
        arms_m = face.xyz_m - face.xyz_m.mean(0)
        wider_m = face.xyz_m + arms_m - dot(arms_m, face.normals)[:, None] * face.normals
        if at_gap(scene.look(wider_m, face.normals)).mean() >= _LARGER_SHARE:
            return np.nan
    return float(np.median(ends.range_m[layer]))


def _is_in_view(scene: _Scene, own: _Places) -> bool:
    """Whether enough lines through the element's place could have been beams of the scanner."""
    starts_m = own.xyz_m.repeat(_LINES // 4, 0)
    ways = random_ways(len(starts_m))
    ahead, behind = scene.look(starts_m, ways), scene.look(starts_m, -ways)

    def is_far_end(ends: _Ends) -> Mask:
        return ends.scanned | (ends.stray & (ends.range_m > _ELBOW_ROOM_M))

    def leaves(inner: _Ends, outer: _Ends) -> Mask:
        """Where an outer wall or a roof is missing, a beam meets nothing."""
        return inner.scanned & inner.solid & np.isinf(outer.range_m)

    free = (is_far_end(ahead) & is_far_end(behind)) | leaves(ahead, behind) | leaves(behind, ahead)
    return bool(free.mean() >= _OPEN_SHARE)


def _bare_m2(scene: _Scene, own: _Places, width_m: float) -> float:
    """The area that has no points, nor any on the element's other sides, and is in no shadow."""
    if own.touched.all():
        return 0.0
    # The places are this far apart, so a facet's nearest may be this much further than its edge.
    reach_m = width_m + np.sqrt(own.area_m2[0])
    bare = KDTree(own.xyz_m[own.touched]).query(own.xyz_m)[0] > reach_m
    if not bare.any():
        return 0.0
    some = own.pick(bare).thinned()
    normals, ways = some.normals.repeat(_LINES, 0), random_ways(len(some.face) * _LINES)
    ways *= np.sign(dot(ways, normals))[:, None]
    ends = scene.look(some.xyz_m.repeat(_LINES, 0) + CONTACT_M * normals, ways)
    ranges_m = ends.range_m.reshape(-1, _LINES)
    ranks, met = ranges_m.argsort(1).argsort(1), np.isfinite(ranges_m).sum(1, keepdims=True)
    nearest = ranks < _NEAREST_SHARE * met
    lit = (nearest & ends.scanned.reshape(-1, _LINES)).sum(1) > _LIT_SHARE * nearest.sum(1)
    return float(some.area_m2 @ lit)


def _width_m(own: _Places, thickness_m: float) -> float:
    """How far apart an element's opposite sides are. A column's ``thickness_m`` is half of that."""
    arms_m = own.xyz_m - own.xyz_m.mean(0)
    across = principal_axes(arms_m)[2]
    return float(np.clip(np.ptp(arms_m @ across), thickness_m, 2 * thickness_m))


def _span_m(xyz_m: Floats) -> float:
    return float(length(np.ptp(xyz_m, axis=0)))
