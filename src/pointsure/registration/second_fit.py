"""Choosing between two poses that each fit their own part of the surfaces closely.

Where ground was stripped evenly, or a wall was moved with its furniture, the moved part fits as
well as the part that stayed. Robust weights follow the larger one and hide the other. Size does not
tell which has stayed. But one surface moves more easily than several that stand behind each other,
such as the ground and the roofs above it.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.index import nearest_neighbours
from pointsure.geometry.planes import ROUGHLY_PARALLEL
from pointsure.geometry.rigid import moved, shift, turned
from pointsure.geometry.vectors import dot, length
from pointsure.registration import icp
from pointsure.registration.fine import AROUND_CELLS, Fit
from pointsure.registration.rivals import main_axes
from pointsure.registration.surface import Probes
from pointsure.registration.uncertainty import hidden_covariance
from pointsure.registration.verify import Doubt, miss_m, pick_words, place_words

_CLOSE_WIDTHS = 0.6
"""A probe fits if it is within so many robust widths: 2.4 standard deviations."""
_LEAST_PROBES, _SOME_PROBES, _STEPS = 20, 1200, 6
_COMPARABLE = 0.4
"""A part with this share of the other's area is a rival. A third of a site has half."""
_LEAST_LAYER = 0.02
"""Surfaces with under this share of a part's area may fit by chance."""
_FACING = 0.5
"""A surface shows a move if the cosine between its normal and the move is over this."""
_TIGHT_WIDTHS, _APART_WIDTHS = 0.22, 3
"""A second fit has a smaller median gap, or lies further off. Otherwise it is the flank of a bend.

In robust widths, noise has a median gap of 0.17, and gaps that are spread evenly have 0.3.
"""
_SURELY, _PERHAPS, _LAYER_PROBES = 0.7, 0.5, 5
"""One probe is behind another if this share of the way runs along their normals."""
_ROUGH_STEPS, _ROUGH_CELLS = 0.25, 0.5
"""A probe fits roughly within this share of the step between the poses, and of a cell."""
_LAYER_CELLS, _SHEET_SLOPE = 2, 0.3
"""One surface keeps within so many cells of its tangent plane, plus this share of the way."""
_SHEET_IN_PLAN, _SHEET_IN_HEIGHT = 0.6, 0.2
"""Several surfaces overrule one only if the largest of them has this share of its area.

Furniture may be pushed all alike, so in plan that takes a wall. Things are seldom lifted alike.
"""
_SMALL_WIDTHS, _SMALL_SIGMAS = 3, 2
"""Poses within so many robust widths or standard errors are one, with a larger uncertainty."""
_CLEARER_PICKS = 2
"""Picked pairs decide if they miss one pose by so many times as much as the other."""


@dataclass(frozen=True, eq=False)
class _Part:
    """The surfaces that fit at one pose and not at the other, as a sample of their probes."""

    pose: Floats
    xyz_m: Floats
    normals: Floats
    """They point the way from the first pose to the second."""
    area: float
    """In probes, less those that fit by chance."""
    cell_m: float
    rough: "_Part | None" = None
    """The same with what fits only roughly, as a thin column does, whose edges the cells blur."""

    def _heights(self, other: "_Part") -> tuple[Floats, Floats]:
        """(n, m): how far the other's probes are in front of these, and from these."""
        heights_m = self.normals @ other.xyz_m.T - dot(self.normals, self.xyz_m)[:, None]
        return heights_m, cdist(self.xyz_m, other.xyz_m)

    def stands_off(self, other: "_Part", least_share: float) -> bool:
        """Whether a layer of it lies in front of a layer of the other, or behind."""
        (ours_m, ways_m), theirs_m = self._heights(other), -other._heights(self)[0].T
        least_m = np.maximum(least_share * ways_m, _LAYER_CELLS * self.cell_m)
        parallel = self.normals @ other.normals.T > ROUGHLY_PARALLEL
        for sign in (1, -1):
            behind = parallel & (np.minimum(sign * ours_m, sign * theirs_m) > least_m)
            if min((behind.sum(axis) >= 3).sum() for axis in (0, 1)) >= _LAYER_PROBES:
                return True
        return False

    @property
    def is_one_surface(self) -> bool:
        rough = self.rough or self
        return not rough.stands_off(rough, _PERHAPS)

    @property
    def faces_up(self) -> bool:
        return bool(np.median(abs(self.normals[:, 2])) > ROUGHLY_PARALLEL)

    def overrules(self, other: "_Part") -> bool:
        if not (other.is_one_surface and self.stands_off(self, _SURELY)):
            return False
        heights_m, ways_m = self._heights(self)
        sheet = (abs(heights_m) < _LAYER_CELLS * self.cell_m + _SHEET_SLOPE * ways_m).mean(1).max()
        least = _SHEET_IN_HEIGHT if self.faces_up else _SHEET_IN_PLAN
        return bool(sheet * self.area >= least * other.area)

    def rivals(self, other: "_Part") -> bool:
        """A few roofs are also a rival to bare ground, since all of that may have been stripped."""
        if self.area >= _COMPARABLE * other.area:
            return True
        is_roof = self.faces_up and self.area >= _LEAST_LAYER * other.area
        return is_roof and other.is_one_surface and self.stands_off(other, _SURELY)


def on_what_stayed(
    fit: Fit, search_cell_m: float, origin_m: Floats, picked_m: tuple[Floats, Floats] | None = None
) -> Fit | None:
    """Keep the fit, take a second one that overrules it, or raise a ``Doubt``.

    ``origin_m`` is that of the reference's sample. Return None if too little is left.
    """
    for start, probes in _starts(fit, AROUND_CELLS * search_cell_m):
        first_m = max(min(float(fit.apart_m(start)) / 3, search_cell_m), fit.width_m)
        widths_m = np.geomspace(first_m, fit.width_m, _STEPS)
        pose = icp.refine(probes, fit.reference, start, widths_m)
        if not (parts := _parts(fit, pose)):
            continue
        ours, theirs, only_ours = parts
        if not theirs.rivals(ours):
            continue
        keep, switch = ours.overrules(theirs), theirs.overrules(ours)
        if picked_m:
            ours_m, theirs_m = (miss_m(each.pose, *picked_m) for each in (ours, theirs))
            if max(ours_m, theirs_m) > _CLEARER_PICKS * min(ours_m, theirs_m):
                keep, switch = ours_m < theirs_m, theirs_m < ours_m
        if switch:
            if not (other := fit.again(fit.around.select(~only_ours), pose)):
                return None
            return on_what_stayed(replace(other, overruled=True), search_cell_m, origin_m, picked_m)
        if keep:
            fit = replace(fit, overruled=True)
        else:
            fit = _covering(fit, ours, theirs, origin_m, bool(picked_m))
    return fit


def _covering(fit: Fit, ours: _Part, theirs: _Part, origin_m: Floats, picked: bool) -> Fit:
    """Let the uncertainty cover both poses, if they are close or the pairs cannot tell them."""
    apart_m, motion = float(fit.apart_m(theirs.pose)), fit.motion_to(theirs.pose)
    sigma_m = fit.sigma_m(fit.covariance() + hidden_covariance(fit), fit.pairs.xyz_m)
    if not picked and apart_m > max(_SMALL_WIDTHS * fit.width_m, _SMALL_SIGMAS * sigma_m):
        one, other = (place_words(_middle_m(each.xyz_m) + origin_m) for each in (ours, theirs))
        raise Doubt(
            f"Two parts of the scan fit at poses that are {1000 * apart_m:,.0f} mm apart, and "
            f"nothing shows which has moved. One is {one}, and the other is {other}. "
            f"{pick_words()} Pick only places that have not moved."
        )
    if fit.undecided is not None and length(fit.undecided) > length(motion):
        return fit
    return replace(fit, undecided=motion)


def _starts(fit: Fit, reach_m: float) -> list[tuple[Floats, Probes]]:
    """For each main direction, the commonest shift of the probes that are left out of the fit.

    With it come probes for refining it, which lack those that would pull it back.
    """
    probes, close_m = fit.around, _CLOSE_WIDTHS * fit.width_m
    pairs, found = icp.pair(probes, fit.reference, fit.pose, reach_m / 3), []
    out = (pairs.weights > 0) & (abs(pairs.heights_m) > close_m)
    axes = main_axes(fit.pairs.other_normals[:400]).T
    for axis in (sign * axis for axis, sign in product(axes, (1, -1))):
        cosines = pairs.normals @ axis
        facing = abs(cosines) > _FACING
        rows = np.flatnonzero(facing & out & (pairs.heights_m * cosines < 0))
        if len(rows) < max(_LEAST_PROBES, _LEAST_LAYER * facing.sum()):
            continue
        shifts_m = np.sort(-pairs.heights_m[rows] / cosines[rows])
        ends = np.searchsorted(shifts_m, shifts_m + 2 * close_m)
        first = int(np.argmax(ends - np.arange(len(ends))))
        start = shift(np.median(shifts_m[first : ends[first]]) * axis) @ fit.pose
        some = np.r_[rows[:_SOME_PROBES], np.flatnonzero(~facing)[:_SOME_PROBES]]
        found.append((start, probes.select(some)))
    return found


def _parts(fit: Fit, pose: Floats) -> tuple[_Part, _Part, Mask] | None:
    """What fits at the fit's pose, what fits only at the other, and a mark on the first's probes.

    Surfaces that the two poses put in the same place belong to neither.
    """
    probes, poses = fit.around, np.array([fit.pose, pose])
    pairs = icp.pair(probes, fit.reference, poses, fit.width_m)
    gaps = np.where(pairs.weights > 0, abs(pairs.heights_m), np.inf) / (_CLOSE_WIDTHS * fit.width_m)
    xyz_m, normals = moved(fit.pose, probes.xyz_m), turned(fit.pose, probes.normals)
    moves_m = moved(pose, probes.xyz_m) - xyz_m
    steps_m = dot(moves_m, normals)
    differs = abs(steps_m) > np.maximum(fit.width_m, _FACING * length(moves_m))
    ours, theirs = differs & (gaps[0] < 1), differs & (gaps[1] < 1) & (gaps[0] >= 1)
    # A heap or a bend has as many probes just beside any pose as on it.
    beside = (differs & (gaps.min(0) >= 1) & (gaps < 2)).sum(1)
    areas = np.array([ours.sum(), theirs.sum()]) - beside
    if areas.min() < _LEAST_PROBES:
        return None
    is_tight = np.median(abs(pairs.heights_m[1, theirs])) < _TIGHT_WIDTHS * fit.width_m
    if not (is_tight or np.median(abs(steps_m[theirs])) > _APART_WIDTHS * fit.width_m):
        return None
    normals, some = normals * np.sign(steps_m)[:, None], np.s_[:_SOME_PROBES]

    def part(side: int, rows: Mask) -> _Part:
        area, cell_m = float(areas[side]), fit.reference.cell_m
        return _Part(poses[side], xyz_m[rows][some], normals[rows][some], area, cell_m)

    rough = _fits_roughly(fit, poses, steps_m, differs)
    one, other = (
        replace(part(side, rows), rough=part(side, rows | rough[side]))
        for side, rows in enumerate((ours, theirs))
    )
    return one, other, ours


def _fits_roughly(fit: Fit, poses: Floats, steps_m: Floats, differs: Mask) -> Mask:
    """(2, n): whether a probe is near a place that faces its way, flat or not, at one pose only.

    A blurred edge does that by chance, so most of the probe's neighbours must say the same.
    """
    cell_m, normals = fit.reference.cell_m, turned(poses, fit.around.normals)
    near = fit.reference.closest(moved(poses, fit.around.xyz_m), 2 * cell_m)
    limits_m = np.minimum(_ROUGH_STEPS * abs(steps_m), _ROUGH_CELLS * cell_m)
    faces = abs(dot(normals, near.normals)) > ROUGHLY_PARALLEL
    within = length(near.offsets_m) < 2 * cell_m
    fits = differs & faces & within & (abs(dot(near.offsets_m, normals)) < limits_m)
    fits &= ~fits[::-1]
    if len(voters := np.flatnonzero(fits.any(0))):
        neighbours = voters[nearest_neighbours(fit.around.xyz_m[voters], _LAYER_PROBES)]
        fits[:, voters] &= fits[:, neighbours].mean(2) > 0.5
    return fits


def _middle_m(xyz_m: Floats) -> Floats:
    """The place that is nearest to the median of them all."""
    return xyz_m[length(xyz_m - np.median(xyz_m, axis=0)).argmin()]
