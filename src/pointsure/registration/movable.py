"""Keeping a pose from resting on one thing that may have moved.

The walls of a corridor let a scan slide, so its one cabinet decides where it stops. The fit is then
as close as any, wherever the cabinet stood. A second thing that agrees is evidence, and so is a
part of the building.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.index import nearest_neighbours, nearest_points
from pointsure.geometry.planes import PARALLEL
from pointsure.geometry.regions import grow_regions
from pointsure.geometry.spacing import spread_m
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import length
from pointsure.registration.fine import Fit
from pointsure.registration.rivals import main_axes
from pointsure.registration.structure import is_structure
from pointsure.registration.surface import Probes
from pointsure.registration.uncertainty import hidden_covariance

_MOST_THINGS = 4
"""So many things are held against the rest in turn."""
_DECIDING_SHARE = 0.5
"""A part decides a motion if it gives over this share of the resistance to it."""
_SEEDS = 10
_LARGEST_RADII, _LARGEST_SPREAD_M = 0.4, 6.5
"""What spreads further is no furniture, but the subject of the scan, or a vehicle."""
_GAUGE_M = 5.5
"""What goes by road or rail is less wide and high than this, and so are two containers."""
_SUBJECT_SHARE = 1 / 3
"""A vehicle that has over this share of the overlap is the subject of the scan."""
_LONGEST_M = 4.0
"""Narrow faces that stand up to so far behind each other may be the ends of one piece."""
_MARGIN_CELLS = 4
"""So far from an edge, the normals of the next face still lean."""
_EDGE_CELLS = 3
"""A face's last probes lie up to so far from the floor or the wall that it meets."""
_WALL_SHARE = 0.1
"""Of the surface round a thing, a floor, a ceiling or a wall has at least this share."""
_AGREEING_SIGMAS, _AGREEING_WIDTHS = 3, (0.5, 3)
"""The rest confirms a thing to within so many of its standard errors, kept between so many robust
widths. What they still differ by joins the pose's uncertainty.
"""


def without_sole_support(fit: Fit) -> Fit | None:
    """Fit again without a movable thing that decides a motion, unless the rest confirms it.

    If nothing else resists that motion, it is free in the new fit. ``left_out_m`` says where the
    things are. Return None if too little is left.
    """
    confirmed: list[tuple[Floats, float]] = []
    for _ in range(_MOST_THINGS):
        things = chain(_deciding_vehicles(fit), _deciding_things(fit))
        # A thing that is confirmed says nothing of another, which decides another motion.
        if not (thing := next((each for each in things if _is_new(each[0], confirmed)), None)):
            break
        if not (rest := fit.without(*thing)):
            return None
        if len(rest.free) > len(fit.free) or not _confirms(rest, fit):
            fit = replace(rest, left_out_m=(*fit.left_out_m, thing[0].mean(0)))
            continue
        confirmed.append((thing[0].mean(0), thing[1]))
        motions = [each for each in (fit.unconfirmed, _difference(rest, fit)) if each is not None]
        fit = replace(fit, unconfirmed=max(motions, key=lambda each: float(length(each))))
    return fit


def _is_new(centres_m: Floats, known: list[tuple[Floats, float]]) -> bool:
    return all(length(centres_m.mean(0) - centre_m) > radius_m for centre_m, radius_m in known)


def _difference(rest: Fit, fit: Fit) -> Floats:
    """The motion from the fit to the rest's pose, but for what either could slide anyway."""
    motion = fit.motion_to(rest.pose)
    return motion - fit.free @ motion @ fit.free


def _confirms(rest: Fit, fit: Fit) -> bool:
    motion, (least, most) = _difference(rest, fit), _AGREEING_WIDTHS
    apart_m = fit.sigma_m(np.outer(motion, motion), fit.pairs.xyz_m)
    sigma_m = rest.sigma_m(rest.covariance() + hidden_covariance(rest), rest.pairs.xyz_m)
    return bool(
        apart_m < np.clip(_AGREEING_SIGMAS * sigma_m, least * fit.width_m, most * fit.width_m)
    )


def _deciding_things(fit: Fit) -> Iterator[tuple[Floats, float]]:
    """The centre and the radius of a ball round each. The largest part is tried first, since the
    two ends of one cabinet must not vouch for each other.
    """
    xyz_m, (ours, theirs) = fit.pairs.xyz_m, fit.resistance()
    if not ours.size:
        return
    strongest = np.argsort(-(ours * theirs).sum(1))[: 20 * _SEEDS : 20]
    largest_m = min(_LARGEST_RADII * fit.radius_m, _LARGEST_SPREAD_M)
    for reach_m in (max(2 * largest_m, _LONGEST_M), largest_m, largest_m / 2):
        for seed_m in xyz_m[strongest]:
            if (held := _decided_by(length(xyz_m - seed_m) < reach_m, ours, theirs)) is None:
                continue
            # Noise resists a little everywhere. The faces that hold the motion resist strongly.
            faces = held > np.average(held, weights=held.clip(0)) / 3
            if not _is_small(faces_m := xyz_m[faces], fit.pairs.normals[faces], largest_m):
                continue
            centre_m = faces_m.mean(0)
            radius_m = float(np.quantile(length(faces_m - centre_m), 0.98))
            radius_m = 1.1 * radius_m + _MARGIN_CELLS * fit.reference.cell_m
            away_m = length(xyz_m - centre_m)
            alone = _decided_by(away_m < radius_m, ours, theirs) is not None
            if alone and not _is_built_in(fit, faces_m, away_m < 2 * radius_m):
                yield centre_m[None], radius_m


def _deciding_vehicles(fit: Fit) -> Iterator[tuple[Floats, float]]:
    """The centres and the radius of small balls that cover a container, a lorry or a train.

    Its ends are far apart, so it is known for one thing by the sides that join them.
    """
    pairs, (ours, theirs) = fit.pairs, fit.resistance()
    if not ours.size:
        return
    xyz_m, normals = pairs.xyz_m, pairs.other_normals
    spacing_m = np.median(length(xyz_m[nearest_neighbours(xyz_m, 3)[:, 2]] - xyz_m))
    link_m = _EDGE_CELLS * max(fit.reference.cell_m, float(spacing_m))
    probes = Probes(xyz_m, normals, pairs.weights).by_planes(fit.reference.cell_m)
    things = _things(xyz_m, is_structure(probes, fit.reference.cell_m), link_m)
    sizes = np.bincount(things + 1)[1:]
    for number in np.flatnonzero((sizes > _SEEDS) & (sizes < _SUBJECT_SHARE * len(xyz_m))):
        part = things == number
        if (held := _decided_by(part, ours, theirs)) is None:
            continue
        *across_m, along_m = np.sort(np.ptp(xyz_m[part] @ main_axes(normals[part][:400]), axis=0))
        if along_m < _LONGEST_M or not link_m / 2 < across_m[0] <= across_m[1] < _GAUGE_M:
            continue
        faces_m = xyz_m[held > np.average(held, weights=held.clip(0)) / 3]
        around = ~part & (length(xyz_m - xyz_m[part].mean(0)) < along_m)
        if not (around.any() and _is_built_in(fit, faces_m, around)):
            yield xyz_m[part], 2 * link_m


def _things(xyz_m: Floats, structure: Mask, link_m: float) -> Integers:
    """Number the connected things. The structure gets -1, with the corners that run along it."""
    things = np.full(len(xyz_m), -1)
    loose = nearest_points(build_tree(xyz_m[structure]), xyz_m, 1, link_m / 2)[1][:, 0] < 0
    if loose.any():
        cells, places = np.unique(cell_indices(xyz_m[loose], link_m), axis=0, return_inverse=True)
        things[loose] = grow_regions(cells, corners=True)[places]
    return things


def _decided_by(part: Mask, ours: Floats, theirs: Floats) -> Floats | None:
    """If the part decides a motion, each of its pairs' share in that, and 0 for the others."""
    products = ours[part].T @ theirs[part]
    shares, motions = np.linalg.eigh((products + products.T) / 2)
    if shares[-1] <= _DECIDING_SHARE:
        return None
    return (ours @ motions[:, -1]) * (theirs @ motions[:, -1]) * part


def _is_small(faces_m: Floats, normals: Floats, largest_m: float) -> bool:
    axes = np.linalg.eigh(normals.T @ normals)[1]
    *across_m, along_m = (faces_m @ axes).std(0)
    is_narrow = np.linalg.norm(across_m) < largest_m and along_m < _LONGEST_M / 2
    return bool(is_narrow or spread_m(faces_m) < largest_m)


def _is_built_in(fit: Fit, faces_m: Floats, around: Mask) -> bool:
    """Whether it reaches from floor to ceiling or from wall to wall, as a column or an end does."""
    xyz_m, normals = fit.pairs.xyz_m[around], fit.pairs.other_normals[around]
    margin_m = _EDGE_CELLS * fit.reference.cell_m
    for axis in main_axes(normals[:400]).T:
        levels_m = xyz_m[abs(normals @ axis) > PARALLEL] @ axis
        low_m, high_m = np.quantile(faces_m @ axis, [0, 1])
        ends = (abs(levels_m - end_m) < margin_m for end_m in (low_m, high_m))
        if high_m - low_m > 3 * margin_m and min(map(np.sum, ends)) > _WALL_SHARE * len(xyz_m):
            return True
    return False
