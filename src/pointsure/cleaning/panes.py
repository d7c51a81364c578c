"""Finding the mirrors, the glass and the wet floors, from a sample of the rays.

Each *opening*, where rays run through the plane of a wall or a floor, is tried as a mirror. A
floor that runs on through a doorway is its own mirror image, and proves nothing. So only the
surfaces that *face* the opening count, and buildings are symmetric often enough to ask for more.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pointsure.cleaning.mirrors import (
    NEAR_M,
    PANE_CELL_M,
    Match,
    Pane,
    RealPlane,
    Surfaces,
    least_depths_m,
)
from pointsure.cleaning.sights import Rays, Sights
from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.threads import map_in_threads
from pointsure.geometry.cells import cell_indices, cell_keys
from pointsure.geometry.facets import Facets, find_facets
from pointsure.geometry.groups import group_rows
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.index import nearest_points
from pointsure.geometry.mesh import build_mesh_tree
from pointsure.geometry.planes import plane_axes
from pointsure.geometry.rays import hits_on_mesh
from pointsure.geometry.regions import grow_regions
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot, length, unit

_TRIED_RAYS, _MOST_CROSSINGS = 250_000, 4
_FACET_PLACES, _MOST_FACETS, _WIDEST_PANE_M, _RIM_M = 60, 1500, 6.0, 0.3
_FACET_DOUBTS, _LEAST_FACET_M = 2.5, 0.02
_LEAST_RAYS, _FIT_RAYS, _JUDGED_RAYS, _MOST_OPENINGS = 30, 400, 3000, 300
_RECESSES_M, _GATES_M = (0.0, 0.12, 0.24), (0.2, 0.1, 0.05)
"""Glass may sit so far back in its wall. A fit from there looks for surfaces within each gate."""
_PROUD_M, _SUNK_M, _MOST_TILT = 0.045, 0.012, np.sin(np.radians(2))
"""A flush pane lies at most so far before its wall, or in it. Rooms and storeys mirror each other
about the middle of a wall or a slab, so a plane there is in doubt."""
_DIM = 0.6
"""Glass against the sky returns under this share of the rays. A real opening returns them all."""
_LEAK = 1.3
"""A pane is framed. Beside the edge of a table, so many times the rays pass in the next cells."""
_AHEAD_M, _RIM_SHARE = 0.4, 0.1
_SILL_M = 0.25
"""An opening that reaches nearer to the foot of its wall may be a doorway."""
_FLOOR_NZ, _SLAB_M, _ALL_BUT_NOISE = 0.9, 0.4, 0.9
_FACING = 0.35
_LEAST_PLACES, _LEAST_SHARE = 12, 0.05
"""So many facing places, and this share of the facing points, must mirror a real surface."""
_ONE_DEPTH_M, _OTHER_SHARE, _NEARLY_ALL = 0.15, 0.05, 0.85
_SEEN_SHARE, _PIERCED_SHARE = 0.3, 0.6
"""Of the supposed images, at most the first share may have been seen from the far side. In glass,
real rays must run through the second."""
_ALIEN_SHARE, _OPAQUE_SHARE = 0.03, 0.8
"""A pane is a mirror if fewer of its images lie far from all that is real, and more fit."""
_TOUCHING_SHARE = 0.01


class Opening(NamedTuple):
    pane: Pane
    rays: Rays
    doorway: bool
    """It reaches the foot of its wall."""


def find_mirrors(rays: Rays, sights: Sights) -> list[tuple[Pane, Surfaces]]:
    """Take rays in random order."""
    if len(rays.looks) < _FACET_PLACES:
        return []
    surfaces = Surfaces.of(rays, sights)
    places, tolerance_m = surfaces.places, max(_FACET_DOUBTS * sights.doubt_m, _LEAST_FACET_M)
    facets = find_facets(places.xyz_m, places.neighbours, places.planes, tolerance_m, _FACET_PLACES)
    if not len(facets):
        return []
    facets = facets.joined(places.xyz_m, tolerance_m, _WIDEST_PANE_M, _MOST_FACETS)
    tried = rays.select(np.arange(min(len(rays.looks), _TRIED_RAYS)))
    largest = sorted(_openings(facets, tried), key=lambda each: -len(each.rays.looks))
    test = partial(_as_mirror, surfaces, facets, tried, max(_SUNK_M, sights.doubt_m))
    panes = [pane for pane in map_in_threads(test, largest[:_MOST_OPENINGS]) if pane]
    if panes:
        behind_m = np.concatenate([rays.ends_m[pane.meet(rays)] for pane in panes])
        surfaces = surfaces.with_rays_near(behind_m)
    return [(pane, surfaces) for pane in panes]


def _openings(facets: Facets, rays: Rays) -> Iterator[Opening]:
    widened = replace(facets, low_m=facets.low_m - _RIM_M, high_m=facets.high_m + _RIM_M)
    triangles = 4 * np.arange(len(facets))[:, None] + [0, 1, 2, 0, 2, 3]
    mesh = build_mesh_tree(widened.corners_m.reshape(-1, 3), triangles.reshape(-1, 3))
    short_m = rays.ends_m - least_depths_m(rays)[:, None] * unit(rays.ends_m - rays.starts_m)
    hits = list(hits_on_mesh(mesh, rays.starts_m, short_m, _MOST_CROSSINGS))
    rows, numbers, places_m = map(np.concatenate, zip(*hits, strict=True))
    numbers, depths_m = numbers // 2, least_depths_m(rays)[rows]
    local_m = dot(facets.axes[numbers], (places_m - facets.centres_m[numbers])[:, None])
    behind_m = dot(facets.axes[numbers, 2], rays.ends_m[rows] - facets.centres_m[numbers])
    # The two sides of each facet lie in layers of their own, with an empty one between.
    indices = np.c_[cell_indices(local_m[:, :2], PANE_CELL_M), 4 * numbers + 2 * (behind_m > 0)]
    deep = np.flatnonzero(abs(behind_m) > depths_m)
    cells, distinct = number_keys(indices[deep])
    regions = grow_regions(distinct, corners=True)[cells]
    order, starts = group_rows(regions, regions.max(initial=0) + 1)
    for region in np.flatnonzero(np.diff(starts) >= _LEAST_RAYS):
        own = deep[order[starts[region] : starts[region + 1]]]
        number, normal = (
            numbers[own[0]],
            facets.axes[numbers[own[0]], 2] * np.sign(behind_m[own[0]]),
        )
        pane = Pane(places_m[own].mean(0), plane_axes(normal[None])[0], np.empty(0, np.int64))
        sill_m = np.quantile(local_m[own, 1], 0.02) - facets.low_m[number, 1]
        doorway = abs(normal[2]) < 0.5 and sill_m < _SILL_M
        yield Opening(pane, rays.select(np.sort(rows[own])), doorway)


def _as_mirror(
    surfaces: Surfaces, facets: Facets, tried: Rays, sunk_m: float, candidate: Opening
) -> Pane | None:
    opening, all_rays, doorway = candidate
    rays = all_rays.select(np.arange(min(len(all_rays.looks), _JUDGED_RAYS)))
    normals = surfaces.normals_at(rays.ends_m)
    facing = abs(normals @ opening.axes[2]) > _FACING
    some = rays.select(np.flatnonzero(facing)[:_FIT_RAYS])
    if len(some.looks) < _LEAST_PLACES or facing.mean() < _LEAST_SHARE:
        is_puddle = _is_puddle(surfaces, opening, rays, normals) and _is_framed(candidate, tried)
        return replace(opening, cells=_cells(opening, all_rays), opaque=True) if is_puddle else None
    if surfaces.seen_from_behind(opening, some.ends_m, opening.limits_m(some)).mean() > _NEARLY_ALL:
        return None
    recessed = not doorway and abs(opening.axes[2, 2]) < 0.5
    fits = [_fitted(surfaces, opening, some, each) for each in _RECESSES_M[: 3 if recessed else 1]]
    matches = [(pane, pane.match(surfaces, rays, normals)) for pane in fits if pane]
    if not matches:
        return None
    pane, match = max(matches, key=lambda each: (each[1].found & facing).sum())
    depth_m = float(opening.depths_m(pane.centre_m))
    flush = -_PROUD_M < depth_m < sunk_m
    if doorway and not flush:
        return None
    if not _is_shown(surfaces, pane, rays, match, facing, flush, doorway):
        return None
    if not _is_framed(candidate, tried):
        return None
    if depth_m > sunk_m and match.found.mean() > _NEARLY_ALL and not _is_dim(candidate, tried):
        return None
    opaque = bool(np.mean(~match.near) < _ALIEN_SHARE and np.mean(match.found) > _OPAQUE_SHARE)
    real = () if opaque else _real_planes(surfaces, facets, pane, rays, match)
    return replace(pane, cells=_cells(pane, all_rays), opaque=opaque, real_planes=list(real))


def _is_puddle(surfaces: Surfaces, opening: Pane, rays: Rays, normals: Floats) -> bool:
    """From afar, a wet floor shows only walls. A real hole would show the edge of its slab too."""
    if opening.axes[2, 2] > -_FLOOR_NZ:
        return False
    match = opening.match(surfaces, rays, normals)
    seen = surfaces.seen_from_behind(opening, rays.ends_m, opening.limits_m(rays))
    shallow = opening.depths_m(rays.ends_m) < _SLAB_M
    fits = (
        match.found.mean() > _ALL_BUT_NOISE and not (shallow & ~match.found).mean() > _ALIEN_SHARE
    )
    # Where a wall bounds the far side, as in a stairwell, there is no such edge to show.
    ways = unit((rays.ends_m - rays.starts_m) @ opening.axes.T * [1, 1, 0])
    ahead_m = opening.centre_m + (opening.crossings_m(rays) + _AHEAD_M * ways) @ opening.axes
    on_floor = surfaces.match(ahead_m, least_depths_m(rays) / 2).found
    on_floor &= abs(surfaces.normals_at(ahead_m)[:, 2]) > _FLOOR_NZ
    shown = _place_count(match, match.found) >= _LEAST_RAYS and on_floor.mean() > _RIM_SHARE
    return bool(fits and shown and seen.mean() < _SEEN_SHARE)


def _is_framed(opening: Opening, tried: Rays) -> bool:
    widened = replace(opening.pane, cells=_cells(opening.pane, opening.rays))
    return len(widened.meet(tried)) < _LEAK * len(opening.rays.looks)


def _is_dim(opening: Opening, tried: Rays) -> bool:
    """Whether clearly fewer rays come back from each cell of it than from the wall round it."""
    pane, own = opening.pane, opening.rays
    inside = cell_keys(pane.crossings_m(own), PANE_CELL_M)
    on_wall = abs(pane.depths_m(tried.ends_m)) < _PROUD_M + tried.margins_m
    wall = tried.select(on_wall & (pane.depths_m(tried.starts_m) < -NEAR_M))
    beside = cell_keys(pane.crossings_m(wall), PANE_CELL_M)
    near = np.isin(beside, _cells(pane, own)) & ~np.isin(beside, inside)
    if not near.any():
        return False
    # The cells at a rim are only partly covered, so the fuller ones are compared.
    through, stopped = (
        np.quantile(np.bincount(np.unique(keys, return_inverse=True)[1], weights), 0.75)
        for keys, weights in ((inside, own.weights), (beside[near], wall.weights[near]))
    )
    return bool(through < _DIM * stopped)


def _fitted(surfaces: Surfaces, opening: Pane, rays: Rays, recess_m: float) -> Pane | None:
    """Shift and tilt the pane, until the images lie best on the surfaces."""
    pane = replace(opening, centre_m=opening.centre_m + recess_m * opening.axes[2])
    for gate_m in _GATES_M:
        match = surfaces.match(pane.images_m(rays.ends_m), pane.limits_m(rays) + gate_m)
        if (used := match.found & surfaces.flat[match.places]).sum() < _LEAST_PLACES:
            return None
        normals = surfaces.places.planes.normals[match.places[used]] @ pane.axes.T
        local_m = (rays.ends_m[used] - pane.centre_m) @ pane.axes.T
        turns_m = local_m[:, :2] * normals[:, 2:] + local_m[:, 2:] * normals[:, :2]
        slopes = 2 * np.c_[-turns_m, normals[:, 2]]
        weights = 1 / (1 + (3 * match.gaps_m[used] / gate_m) ** 2)
        system = slopes.T * weights @ slopes + 1e-2 * np.eye(3)
        *tilt, shift_m = -np.linalg.solve(system, slopes.T * weights @ match.gaps_m[used])
        normal = unit(np.r_[tilt, 1] @ pane.axes)
        centre_m = pane.centre_m + shift_m * pane.axes[2]
        pane = replace(pane, centre_m=centre_m, axes=plane_axes(normal[None])[0])
    return pane if length(np.cross(pane.axes[2], opening.axes[2])) < _MOST_TILT else None


def _is_shown(
    surfaces: Surfaces,
    pane: Pane,
    rays: Rays,
    match: Match,
    facing: Mask,
    flush: bool,
    doorway: bool,
) -> bool:
    """Whether the images are more than a building's symmetry, or chance, would give."""
    shown, depths_m = match.found & facing & surfaces.flat[match.places], pane.depths_m(rays.ends_m)
    if _place_count(match, shown) < _LEAST_PLACES or shown.sum() < _LEAST_SHARE * facing.sum():
        return False
    own = rays.select(shown)
    if surfaces.seen_from_behind(pane, own.ends_m, pane.limits_m(own)).mean() > _SEEN_SHARE:
        return False
    glazed = match.found.mean() < _NEARLY_ALL
    if glazed and not _are_pierced(own.ends_m, rays.select(~match.found)):
        return False
    at_one = abs(depths_m - np.quantile(depths_m[shown], 0.5, method="nearest")) < _ONE_DEPTH_M
    others = shown & ~at_one
    if _place_count(match, others) >= _LEAST_PLACES and others.sum() > _OTHER_SHARE * shown.sum():
        return True
    # One solid wall alone may lie at the right distance by chance, or be that of an equal room.
    doubtful = (doorway or not flush) and not glazed
    return not doubtful and match.found[facing & at_one].mean() > _NEARLY_ALL


def _are_pierced(xyz_m: Floats, rays: Rays) -> bool:
    """Whether other rays run on through most of these points, as through images in glass."""
    xyz_m = xyz_m[:_FIT_RAYS]
    spacing_m = np.median(nearest_points(build_tree(xyz_m), xyz_m, 3)[0][:, -1])
    arms_m, beams_m = xyz_m[:, None] - rays.starts_m, rays.ends_m - rays.starts_m
    along_m = dot(arms_m, unit(beams_m))
    near = dot(arms_m, arms_m) - along_m**2 < spacing_m**2
    return bool(np.mean((near & (length(beams_m) > along_m + NEAR_M)).any(1)) > _PIERCED_SHARE)


def _place_count(match: Match, rows: Mask) -> int:
    return len(np.unique(match.places[rows]))


def _real_planes(
    surfaces: Surfaces, facets: Facets, pane: Pane, rays: Rays, match: Match
) -> Iterator[RealPlane]:
    """A plane that is its own image may be real behind glass, if real things adjoin it."""
    loosely = surfaces.match(pane.images_m(rays.ends_m), pane.limits_m(rays) + _ONE_DEPTH_M)
    real, numbers = (
        rays.select(~loosely.found),
        np.where(match.found, facets.of_places[match.places], -1),
    )
    for number in np.unique(numbers[numbers >= 0]) if len(real.looks) else ():
        centre_m, normal = facets.centres_m[number], facets.axes[number, 2]
        own_m = rays.ends_m[numbers == number]
        before_m, behind_m = ((each - centre_m) @ normal for each in (real.starts_m, real.ends_m))
        beside = nearest_points(build_tree(own_m), real.ends_m)[0][:, 0] < 2 * NEAR_M
        touching = np.sum(beside & (abs(behind_m) < 2 * _ONE_DEPTH_M))
        if abs(normal @ pane.axes[2]) < _FACING and touching > _TOUCHING_SHARE * len(own_m) + 1:
            through = (before_m * behind_m < 0) & (abs(behind_m) > least_depths_m(real))
            shares = (before_m / (before_m - behind_m))[through, None]
            starts_m, ends_m = real.starts_m[through], real.ends_m[through]
            yield RealPlane(centre_m, normal, starts_m + shares * (ends_m - starts_m))


def _cells(pane: Pane, rays: Rays) -> Integers:
    """Those that the rays cross, and those beside them, since the rays are only a sample."""
    steps_m = PANE_CELL_M * np.c_[np.indices((3, 3)).reshape(2, -1).T - 1, np.zeros(9)]
    return np.unique(
        cell_keys((pane.crossings_m(rays)[:, None] + steps_m).reshape(-1, 3), PANE_CELL_M)
    )
