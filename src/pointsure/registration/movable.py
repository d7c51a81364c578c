"""Keeping a pose from resting on one thing that may have moved.

The walls of a corridor let a scan slide, so its one cabinet decides where it stops. The fit is then
as close as any, wherever the cabinet stood. A second thing that agrees is evidence, and so is a
part of the building.
"""

from dataclasses import replace

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.planes import PARALLEL
from pointsure.geometry.spacing import spread_m
from pointsure.geometry.vectors import length
from pointsure.registration.fine import Fit
from pointsure.registration.rivals import main_axes
from pointsure.registration.uncertainty import hidden_covariance

_MOST_THINGS = 3
"""So many things may each disagree with the rest in turn."""
_DECIDING_SHARE = 0.5
"""A part decides a motion if it gives over this share of the resistance to it."""
_SEEDS = 10
_LARGEST_RADII, _LARGEST_SPREAD_M = 0.4, 6.5
"""What spreads further is no furniture, but the subject of the scan, or larger than a lorry."""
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
    for _ in range(_MOST_THINGS):
        if (thing := _deciding_thing(fit)) is None:
            break
        centre_m, radius_m = thing
        if not (rest := fit.without(centre_m, radius_m)):
            return None
        if len(rest.free) <= len(fit.free) and _confirms(rest, fit):
            return replace(fit, unconfirmed=fit.motion_to(rest.pose))
        fit = replace(rest, left_out_m=(*fit.left_out_m, centre_m))
    return fit


def _confirms(rest: Fit, fit: Fit) -> bool:
    apart_m, (least, most) = fit.apart_m(rest.pose), _AGREEING_WIDTHS
    sigma_m = rest.sigma_m(rest.covariance() + hidden_covariance(rest), rest.pairs.xyz_m)
    return bool(
        apart_m < np.clip(_AGREEING_SIGMAS * sigma_m, least * fit.width_m, most * fit.width_m)
    )


def _deciding_thing(fit: Fit) -> tuple[Floats, float] | None:
    """The centre and the radius of a ball round it. The largest part is tried first, since the two
    ends of one cabinet must not vouch for each other.
    """
    xyz_m, (ours, theirs) = fit.pairs.xyz_m, fit.resistance()
    if not ours.size:
        return None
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
                return centre_m, radius_m
    return None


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
