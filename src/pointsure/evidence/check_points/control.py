"""The one rigid motion that brings a scan onto its control points."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from pointsure.evidence.check_points.placing import Placement
from pointsure.evidence.check_points.residuals import Residuals, find_blunders, measure
from pointsure.evidence.check_points.site import Site
from pointsure.geometry.index import PointIndex
from pointsure.geometry.tree import Floats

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


def fit_control(index: PointIndex, site: Site, placement: Placement) -> ControlFit:
    """Measure, solve and measure again, since a point that is far off meets another place."""
    survey, centre_m = placement.survey, site.weights @ site.xyz_m
    # Each column of ``unit`` is a motion that moves the site by 1 m, RMS.
    moves = _moves(site.xyz_m - centre_m)
    sizes, axes = np.linalg.eigh(np.einsum("n,nia,nib->ab", site.weights, moves, moves))
    unit = axes / np.sqrt(sizes.clip(1e-9 * sizes.max())) @ axes.T

    before = found = measure(index, site, placement)
    matrix_m, blunders, fixed = np.eye(4), np.zeros(len(survey.ids), bool), np.empty((0, 6))
    for _ in range(_ROUNDS):
        if not found.measured.any():
            break
        rows, directions = _observations(found)
        arms_m = (found.survey.xyz_m + found.vectors_m)[rows] - centre_m
        design = np.einsum("ni,nia->na", directions, _moves(arms_m))
        gaps_m = np.einsum("ni,ni->n", directions, found.vectors_m[rows])
        motion, fixed, blunders = _solve(design @ unit, -gaps_m, rows, found.noise_m)
        shift_m, turn = np.split(unit @ motion, 2)
        step = np.eye(4)
        step[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
        step[:3, 3] = centre_m + shift_m - step[:3, :3] @ centre_m
        matrix_m = matrix_m @ step
        # To move the survey back is to move the scan on.
        back_m = (survey.xyz_m - matrix_m[:3, 3]) @ matrix_m[:3, :3]
        found = measure(index, site, Placement(replace(survey, xyz_m=back_m), 0))
    free = [name for name, held in zip(MOTIONS, (fixed**2).sum(0), strict=True) if held < 0.5]
    return ControlFit(matrix_m, free, before, replace(found, survey=survey), blunders)


def _observations(found: Residuals) -> tuple[NDArray[np.intp], Floats]:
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
        fixed = _fixed_motions(design[kept])
        terms, own_m, points = design[kept] @ fixed.T, gaps_m[kept], rows[kept]
        motion = (solver := np.linalg.pinv(terms)) @ own_m
        # A point pulls the fit towards itself, so the worst is tested against a fit without it.
        pulls = np.einsum("ij,ji->i", terms, solver).clip(max=0.99)
        worst = np.argmax(abs(own_m - terms @ motion) / np.sqrt(1 - pulls))
        others = points != points[worst]
        weights = terms @ np.linalg.pinv(terms[others])
        # That fit clings to its own points, and is unsure far from them. This evens the errors out.
        variances = 1 + np.where(others, -1, 1) * (weights**2).sum(1)
        misfits_m = (own_m - weights @ own_m[others]) / np.sqrt(variances.clip(0.01))
        if others.sum() < len(fixed) + 2 or not find_blunders(misfits_m, noise_m[points])[worst]:
            return motion @ fixed, fixed, blunders
        blunders[points[worst]] = True


def _fixed_motions(design: Floats) -> Floats:
    """Return them as rows. A turn counts only as far as no shift would do the same."""
    left, gains, shifts = np.linalg.svd(design[:, :3], full_matrices=False)
    left, shifts = left[:, gains > 1 / _MOST_GAIN], shifts[gains > 1 / _MOST_GAIN]
    rest = design[:, 3:] - left @ (left.T @ design[:, 3:])
    _, gains, turns = np.linalg.svd(rest, full_matrices=False)
    return block_diag(shifts, turns[gains > 1 / _MOST_GAIN]).reshape(-1, 6)


def _moves(arms_m: Floats) -> Floats:
    """(n, 3, 6): how each of three shifts and three small turns moves each point."""
    turns = np.cross(np.eye(3), arms_m[:, None]).transpose(0, 2, 1)
    return np.concatenate([np.broadcast_to(np.eye(3), turns.shape), turns], axis=2)
