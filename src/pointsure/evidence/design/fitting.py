"""Where one element was built, from the mean offsets of its facets.

A *pose* here is a motion of ``geometry.rigid`` about the element's centre. What stands in front
of the element may be furniture. What lies behind its face cannot be.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.geometry.groups import linked_groups
from pointsure.geometry.rigid import RigidFit, fit_motion
from pointsure.geometry.vectors import dot

_PRIOR = np.repeat([0.1, np.radians(1.5)], 3)
"""The usual size of a pose. It leaves at zero the moves that the faces seen do not show."""
_GUESSES = 48
_SURELY_MOVED_M, PERHAPS_MOVED_M = 0.15, 0.25
"""Up to these distances, a surface that covers a face is taken to be that face, or may be."""


class Observed(NamedTuple):
    """The facets of one element that have points."""

    offset_m: Floats
    sigma_m: Floats
    """The standard error of that mean."""
    slopes: Floats
    """(n, 6): what each part of a pose adds to the offset."""
    area_m2: Floats
    face: Integers
    face_area_m2: Floats
    """The open area of the whole face, seen or not."""
    place: Floats
    """(n, 3), in cells."""

    def pick(self, rows: Mask | Integers) -> "Observed":
        return Observed._make(each[rows] for each in self)


class Fit(NamedTuple):
    pose: Floats
    counted: Mask
    """The facets that show the element itself."""
    doubtful: Mask
    """Those that show either the element or something close in front of it."""
    deviation_m: Floats
    sigma_m: Floats
    """The best estimate of each facet's offset, and its standard error."""


def nearness_m(tolerance_m: float) -> float:
    """A surface that steps out further than this from an element is another object."""
    return max(0.04, 3 * tolerance_m)


def fit_element(seen: Observed, tolerance_m: float, solid: bool) -> Fit:
    near_m, limit_m = nearness_m(tolerance_m), tolerance_m / 2 + 2.5 * seen.sigma_m
    weights = 1 / (seen.sigma_m**2 + (tolerance_m / 6) ** 2)
    usable, doubtful = np.ones(len(weights), bool), np.zeros(len(weights), bool)
    counted = ~usable
    while usable.any():
        part = seen.pick(usable)
        pose = _best_pose(part, weights[usable], limit_m[usable], solid)
        miss_m = seen.offset_m - seen.slopes @ pose
        fits = usable & (abs(miss_m) < limit_m)
        # On a sheet, either side is the front.
        ahead_m, miss_m = (e if solid else abs(e) for e in (seen.offset_m, miss_m))
        covered = np.isin(seen.face, seen.face[fits])
        covered &= usable & ~np.isin(seen.face, seen.face[fits & (ahead_m <= near_m)])
        if not covered.any() or (fits & (ahead_m < -near_m / 2)).any():
            break
        # Whole faces stand forward, and nothing shows that the element has left its place.
        layer = fits & covered
        gap_m, layer_m2 = np.median(ahead_m[layer]), seen.area_m2[layer].sum()
        filled = (seen.area_m2 / seen.face_area_m2)[layer].sum() / len(set(seen.face[layer]))
        if seen.area_m2[fits].sum() >= 0.6 * seen.area_m2.sum():
            if filled >= 0.5 and gap_m <= max(_SURELY_MOVED_M, near_m):
                break
            doubtful |= layer & (gap_m <= PERHAPS_MOVED_M and (filled >= 0.5 or layer_m2 >= 4))
        usable &= ~(covered & (ahead_m > near_m))
    else:
        # No one move explains an element that is too large on every side.
        doubtful |= _filling(seen, abs(seen.offset_m) <= PERHAPS_MOVED_M)
        return Fit(np.zeros(6), counted, doubtful, seen.offset_m, seen.sigma_m)

    raised = usable & (miss_m >= limit_m)
    counted = usable & ~raised
    if raised.any():
        near = np.minimum(miss_m, ahead_m) < near_m
        bare = ~np.isin(seen.face, seen.face[counted])
        joined = _joined_smoothly(seen, miss_m, raised, counted, tolerance_m)
        counted |= raised & (joined | (near & bare))
        # A wall that is too thick looks like one that has a lining.
        lined = raised & bare & (ahead_m <= PERHAPS_MOVED_M)
        doubtful |= raised & ~counted & (near | _filling(seen, lined))
    return _estimate(seen, weights, counted, doubtful, near_m)


def _filling(seen: Observed, rows: Mask) -> Mask:
    """Keep the rows that, together, cover most of their face."""
    return rows & (
        np.bincount(seen.face, rows * seen.area_m2 / seen.face_area_m2)[seen.face] >= 0.7
    )


def _solve(seen: Observed, weights: Floats) -> RigidFit:
    """Fit a pose for each row of weights."""
    return fit_motion(seen.slopes, seen.offset_m, weights, prior=_PRIOR)


def _best_pose(seen: Observed, weights: Floats, limit_m: Floats, solid: bool) -> Floats:
    """Of the design's own pose and those through a few facets each, take what explains the most."""
    in_place = abs(seen.offset_m) < limit_m
    if in_place.all():
        return _solve(seen, weights).motion
    chosen, random = np.zeros((_GUESSES, len(weights)), bool), np.random.default_rng(0)
    for row in range(2, _GUESSES):
        chosen[row, random.integers(len(weights), size=1 + row % 6)] = True
    chosen[0], chosen[1] = in_place, True
    for _ in range(3):
        poses = _solve(seen, weights * chosen).motion
        miss_m = seen.offset_m - poses @ seen.slopes.T
        chosen = abs(miss_m) < limit_m
    against = ((miss_m <= -limit_m) & solid) | (in_place & ~chosen)
    return poses[((chosen - 3.0 * against) @ seen.area_m2).argmax()]


def _joined_smoothly(
    seen: Observed, miss_m: Floats, raised: Mask, counted: Mask, tolerance_m: float
) -> Mask:
    """Mark the raised areas that rise out of the element with no step, as a bulge does."""
    one, other = KDTree(np.c_[seen.place, 9 * seen.face]).query_pairs(1.3, output_type="ndarray").T
    one, other = np.r_[one, other], np.r_[other, one]
    step_m = tolerance_m * 0.6 + np.hypot(seen.sigma_m[one], seen.sigma_m[other])
    smooth = abs(miss_m[one] - miss_m[other]) < step_m
    links, size = raised[one] & raised[other] & smooth, len(miss_m)
    areas = linked_groups(one[links], other[links], size)
    # Its rim is where it meets anything else, so that a half-covered facet makes no ramp.
    rim = raised[one] & (areas[one] != areas[other])
    votes = np.where(smooth & counted[other], 1, -1)
    return np.bincount(areas[one[rim]], votes[rim], size)[areas] > 0


def _estimate(seen: Observed, weights: Floats, counted: Mask, doubtful: Mask, near_m: float) -> Fit:
    """Fit the pose, and keep as much of each facet's own miss as its noise does not explain."""
    noise_m2, total = seen.sigma_m**2, weights @ counted + 1e-9
    # The pose that suits most facets would take a column that is too thick for one that moved.
    pose = _solve(seen, counted * weights).motion
    for _ in range(3):
        miss_m = seen.offset_m - seen.slopes @ pose
        # An element of the wrong size or shape fixes its pose less well.
        shape_m2 = np.maximum((counted * weights) @ (miss_m**2 - noise_m2) / total, 0)
        robust = counted / (1 / weights + shape_m2) / (1 + (miss_m / near_m) ** 4)
        fit = _solve(seen, robust)
        pose = fit.motion
    rigid_m, rigid_m2 = seen.slopes @ pose, dot(seen.slopes @ fit.covariance, seen.slopes)
    miss_m = seen.offset_m - rigid_m
    kept = np.where(counted, shape_m2 / (shape_m2 + noise_m2), 1)
    sigma_m = np.sqrt((1 - kept) ** 2 * rigid_m2 + kept * noise_m2)
    return Fit(pose, counted, doubtful, rigid_m + kept * miss_m, sigma_m)
