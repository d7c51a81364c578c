"""The one rigid motion that brings a scan onto its control points."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from pointsure.core.arrays import Floats
from pointsure.evidence.check_points.placing import Placement
from pointsure.evidence.check_points.residuals import Residuals, find_blunders, measure
from pointsure.evidence.check_points.site import Site
from pointsure.geometry.index import PointIndex
from pointsure.geometry.rigid import (
    SHIFT,
    TURN,
    as_poses,
    fit_motion,
    slopes_along,
    slopes_in_space,
)
from pointsure.geometry.vectors import dot

MOTIONS = ("east", "north", "height", "tilt about x", "tilt about y", "heading")

_ROUNDS = 3
_MOST_GAIN = 4.0
"""A motion stays free if fixing it would move the site by over this many times a point's error."""


@dataclass(frozen=True, eq=False)
class ControlFit:
    matrix_m: Floats
    free: list[str]
    """The motions that the points do not fix. The matrix holds none of them."""
    before: Residuals
    after: Residuals
    blunders: NDArray[np.bool_]
    """These take no part in the fit."""
    centre_m: Floats
    fixed: Floats
    """(k, 6): the motions about that centre that the points fix. Each moves the site by 1 m."""


def fit_control(index: PointIndex, site: Site, placement: Placement) -> ControlFit:
    """Measure, solve and measure again, since a point that is far off meets another place."""
    survey, centre_m = placement.survey, site.weights @ site.xyz_m
    # Each column of ``unit`` is a motion that moves the site by 1 m, RMS.
    moves = slopes_in_space(site.xyz_m - centre_m)
    sizes, axes = np.linalg.eigh(np.einsum("n,nia,nib->ab", site.weights, moves, moves))
    unit = axes / np.sqrt(sizes.clip(1e-9 * sizes.max())) @ axes.T

    before = found = measure(index, site, placement)
    matrix_m, blunders, fixed = np.eye(4), np.zeros(len(survey.ids), bool), np.empty((0, 6))
    for _ in range(_ROUNDS):
        if not found.measured.any():
            break
        rows, directions = observations(found)
        arms_m = (found.survey.xyz_m + found.vectors_m)[rows] - centre_m
        design = slopes_along(arms_m, directions)
        gaps_m = dot(directions, found.vectors_m[rows])
        motion, fixed, blunders = _solve(design @ unit, -gaps_m, rows, found.noise_m)
        matrix_m = matrix_m @ as_poses(unit @ motion, centre_m)
        # To move the survey back is to move the scan on.
        back_m = (survey.xyz_m - matrix_m[:3, 3]) @ matrix_m[:3, :3]
        found = measure(index, site, Placement(replace(survey, xyz_m=back_m), 0))
    free = [name for name, held in zip(MOTIONS, (fixed**2).sum(0), strict=True) if held < 0.5]
    after = replace(found, survey=survey)
    return ControlFit(matrix_m, free, before, after, blunders, centre_m, fixed @ unit.T)


def observations(found: Residuals) -> tuple[NDArray[np.intp], Floats]:
    """A point on a surface gives one direction, and a picked pair gives three."""
    single = np.flatnonzero(found.measured & ~found.survey.paired)
    pairs = np.flatnonzero(found.measured & found.survey.paired)
    # On ground, only the height counts: gentle slopes would fix the plan very badly.
    directions = np.r_[found.axes[single], np.tile(np.eye(3), (len(pairs), 1))]
    return np.r_[single, pairs.repeat(3)], directions


def _solve(
    design: Floats, gaps_m: Floats, rows: NDArray[np.intp], noise_m: Floats
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    """Return the motion, the motions that are fixed, and the points that were left out."""
    blunders = np.zeros(len(noise_m), bool)
    while True:
        kept = ~blunders[rows]
        fixed = _fixed_motions(design[kept], gaps_m[kept])
        terms, own_m, points = design[kept] @ fixed.T, gaps_m[kept], rows[kept]
        fit = fit_motion(terms, own_m)
        # A point pulls the fit towards itself, so the worst is tested against a fit without it.
        pulls = dot(terms @ fit.covariance, terms).clip(max=0.99)
        worst = np.argmax(abs(own_m - terms @ fit.motion) / np.sqrt(1 - pulls))
        others = points != points[worst]
        weights = terms @ fit_motion(terms[others], own_m[others]).covariance @ terms[others].T
        # That fit clings to its own points, and is unsure far from them. This evens the errors out.
        variances = 1 + np.where(others, -1, 1) * (weights**2).sum(1)
        misfits_m = (own_m - weights @ own_m[others]) / np.sqrt(variances.clip(0.01))
        if others.sum() < len(fixed) + 2 or not find_blunders(misfits_m, noise_m[points])[worst]:
            return fit.motion @ fixed, fixed, blunders
        blunders[points[worst]] = True


def _fixed_motions(design: Floats, gaps_m: Floats) -> Floats:
    """Return them as rows. A turn counts only as far as no shift would do the same."""
    by_shift, by_turn = design[:, SHIFT], design[:, TURN]
    shifts = fit_motion(by_shift, gaps_m, least_gain=1 / _MOST_GAIN)
    rest = by_turn - by_shift @ shifts.covariance @ (by_shift.T @ by_turn)
    turns = fit_motion(rest, gaps_m, least_gain=1 / _MOST_GAIN)
    return block_diag(shifts.fixed, turns.fixed).reshape(-1, 6)
