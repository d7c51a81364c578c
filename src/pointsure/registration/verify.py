"""The tests that a pose must pass. Agreement is scored on probes that took no part in the search.

The limits were set on real and simulated trials, which the manual describes.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.core.errors import option
from pointsure.geometry.rigid import fit_poses, inverse, moved, separation_m, shift, turn_deg
from pointsure.geometry.spacing import spread_m
from pointsure.registration.fine import Fit
from pointsure.registration.sampling import CellSample
from pointsure.registration.search import Search
from pointsure.registration.structure import Staying, is_structure, what_stays

NO_SURFACE = "They show too little surface at any one scale. Check their units, and their points."

_LEAST_SHARE, _LEAST_MEETING, _LARGEST_GAP_CELLS = 0.55, 0.06, 0.25
_LEAST_AGREEMENT = {1: ([0.03, 0.06], [0.7, 0.8]), 3: ([0.04, 0.07], [0.7, 0.96])}
"""The share that must be in place to within so many cells, for median gaps in cells.

Rooms of one design fit loosely, and their furniture stands elsewhere. A poor scan of the same room
fits loosely too, but little of it is far out of place. Where the rest fits very closely, it is the
same room, and more of its furniture may have moved. Where less is in place, ``structure.py`` tells.
"""
_LEAST_IN_PLACE = 0.7
"""No pose is taken with less than this share in place to within a cell, whatever stays."""
_MUCH_MOVED = 0.88
"""Where nothing has moved, only edges and shadows conflict, and a larger share than this meets."""
_MORE_STRUCTURE, _CLEANER_STRUCTURE = 1.15, 0.1
"""One wall of a room is about so much of its structure. Shadows alone make less of a difference."""
_RIVAL_LIMITS = ([0.65, 0.85], [0.5, 0.8])
"""For shares that meet: the less a pose agrees, the smaller a part of its score makes a rival."""
_SHARE_NOISE, _RIVAL_MEETING = 0.02, 0.3
_LARGEST_SIGMA_RMS = 0.9
"""A pose whose standard error is as large as the noise is often off by more than the noise."""
_LARGEST_SLIDE_RMS, _EVEN = 2, 1.3
"""Faint relief holds a slide loosely, but a slide along a nearly smooth surface opens no gap.

That holds if the error over the whole scan is under so many times that in the overlap.
"""
_START_REACH = 0.3
"""How far a pose may lie from a start, as a share of the smaller cloud's spread."""


class Choice(NamedTuple):
    pose: Floats
    """From the scan's sample to the reference's."""
    cell_m: float
    agreement: float
    rival_score: float
    started: bool = False
    by_heading: bool = False
    """The start was too far off for more than its turn to be used."""


class Doubt(Exception):
    """Why a pose cannot be trusted, in sentences. ``no_fit`` is a reason to doubt the units.

    If the ``best`` pose fits and has only its ``rivals`` against it, a finer look may settle that.
    """

    def __init__(
        self,
        reason: str,
        no_fit: bool = False,
        best: Choice | None = None,
        rivals: Floats | None = None,
    ) -> None:
        super().__init__(reason)
        self.no_fit, self.best, self.rivals = no_fit, best, rivals


class _Scores:
    """Poses of the smaller cloud, all judged by the noise that the first one shows."""

    def __init__(self, search: Search, poses: Floats) -> None:
        self.search, self.poses, cell_m = search, poses, search.cell_m
        found = search.agreement(poses, search.small.checking, search.large.checking)
        gaps_m = found.ways[0].gaps_m[0, found.ways[0].covered[0]]
        gaps_m = gaps_m[gaps_m < cell_m]
        self.gap_cells = float(np.median(gaps_m)) / cell_m if len(gaps_m) else 1.0
        tolerance_m = np.clip(4.5 * self.gap_cells, 0.1, 1) * cell_m
        self.meeting = found.meeting(tolerance_m) / search.small.checking.weights.sum()
        self.shares, scores = found.share(tolerance_m), found.score(tolerance_m)
        self.in_place = {n: float(found.rough_share(n * cell_m)[0]) for n in _LEAST_AGREEMENT}
        self.ratios = scores / max(scores[0], 1e-300)
        structure = found.ways[0]._replace(
            weights=found.ways[0].weights * is_structure(search.small.checking, cell_m)
        )
        self._structure = structure.meeting(tolerance_m), structure.conflicting(tolerance_m)

    @cached_property
    def staying(self) -> Staying:
        return what_stays(self.search, self.poses[0])

    @property
    def fits(self) -> bool:
        enough = self.meeting[0] >= _LEAST_MEETING and self.gap_cells <= _LARGEST_GAP_CELLS
        agrees = all(
            self.in_place[cells] >= np.interp(self.gap_cells, *limits)
            for cells, limits in _LEAST_AGREEMENT.items()
        )
        if not (enough and self.shares[0] >= _LEAST_SHARE):
            return False
        return agrees or (self.in_place[1] >= _LEAST_IN_PLACE and self.staying.shows_one_place)

    @cached_property
    def standing(self) -> Floats:
        """The poses that the first does not beat clearly, itself included.

        A smaller overlap does not beat a pose that nothing contradicts: the two ends of an empty
        room overlap most when one is laid wrongly on the other.
        """
        close = self.ratios >= np.interp(self.shares[0], *_RIVAL_LIMITS)
        clean = self.shares >= self.shares[0] - _SHARE_NOISE
        stands = close | (clean & (self.meeting >= _RIVAL_MEETING * self.meeting[0]))
        more, cleaner = self._better_structure
        # Moved furniture lowers the best pose's score, and a bare rival then comes close to it.
        if stands[1:].any() and self.shares[0] < _MUCH_MOVED and self.staying.shows_one_place:
            for row in np.flatnonzero(stands & ~more)[1:]:
                stands[row] = not self.staying.refutes(what_stays(self.search, self.poses[row]))
        return self.poses[stands | (more & cleaner)]

    @property
    def _better_structure(self) -> tuple[Mask, Mask]:
        """Mark the poses at which more of the structure meets, and at which less of it conflicts.

        Furniture that was moved all together may outweigh a wall, but it cannot overrule one.
        """
        meeting, conflicting = self._structure
        shares = meeting / np.maximum(meeting + conflicting, 1e-300)
        return meeting > _MORE_STRUCTURE * meeting[0], shares > shares[0] + _CLEANER_STRUCTURE

    def choice(self, pose: Floats | None = None) -> Choice:
        search, rival = self.search, float(self.ratios[1:].max(initial=0))
        pose = search.flipped(self.poses[0] if pose is None else pose)
        return Choice(pose, search.cell_m, self.in_place[1], rival)

    def versus(self, other: Floats) -> str:
        apart_m = self.search.apart_m(other, self.poses[0])
        turn = turn_deg(inverse(self.poses[0]) @ other)
        away = f"{apart_m:.3g} m away"
        return f"{away} and turned by {turn:.0f}°" if turn >= 1 else away

    def require_no_rival(self, choice: Choice) -> Choice:
        if len(standing := self.standing) > 1:
            raise Doubt(
                f"The best pose has a rival, {self.versus(standing[1])}, that fits about as well. "
                "The cause may be a symmetric room, a corridor, a small overlap or two different "
                f"places. {pick_words()}",
                no_fit=self.shares[0] < _RIVAL_LIMITS[0][1],
                best=choice,
                rivals=self.search.flipped(standing[1:]),
            )
        return choice


def choose(search: Search, poses: Floats) -> Choice:
    scores = _Scores(search, poses)
    if not scores.fits:
        raise Doubt(
            "Even at the best one, too few of their surfaces agree. Check that both show the same "
            f"place, in the stated units. If they do, the overlap is too small or much has moved. "
            f"{pick_words()}",
            no_fit=True,
            best=scores.choice(),
        )
    return scores.require_no_rival(scores.choice())


def choose_near(
    search: Search,
    finalists: Floats,
    start: Floats,
    picked_m: tuple[Floats, Floats] | None,
    slack_m: float = 0.0,
) -> Choice:
    """A start settles a tie with a distant pose. It does not excuse a poor fit.

    Rounding may have shifted the start by ``slack_m``. If that is far, only its turn is used.
    """
    size_m = spread_m(search.small.fitting.xyz_m)
    reach_m = max(_START_REACH * size_m, 6 * search.cell_m)
    by_heading = slack_m > reach_m
    poses = finalists[:0] if by_heading else search.around(start, finalists, reach_m + slack_m)
    scores = _Scores(search, poses) if len(poses) else None
    if picked_m is None and not (scores and scores.fits):
        poses, by_heading = _turned_like(search, finalists, start, reach_m), True
        # A start that does not even bring the clouds together says nothing of their heading.
        near = len(poses) and search.apart_m(poses[0], start) < size_m + reach_m + slack_m
        if not (near and (scores := _Scores(search, poses)).fits):
            return choose(search, finalists)
    # Picked pairs are evidence of their own, so more of the place may have changed.
    if not scores or scores.meeting[0] < _LEAST_MEETING / 2 or scores.shares[0] < 0.5:
        raise Doubt(
            "Where the picked pairs put the scan, too few of the surfaces agree. "
            "Check the pairs, and that the scan's coordinates come first."
        )
    far = finalists[search.apart_m(finalists, poses[0] if by_heading else start) >= reach_m]
    best = _Scores(search, np.r_[far[:1], poses[:1]])
    if len(far) and best.fits and len(best.standing) == 1 and np.diff(best.shares) < -0.05:
        if by_heading:
            return choose(search, finalists)
        raise Doubt(
            f"The start leads to a pose, but another, {best.versus(poses[0])}, fits clearly "
            "better. Check the start, or leave it out."
        )
    if picked_m is None:
        choice = scores.choice()._replace(started=True, by_heading=by_heading)
        return scores.require_no_rival(choice)
    nearest = min(scores.standing, key=lambda pose: miss_m(search.flipped(pose), *picked_m))
    return scores.choice(nearest)._replace(started=True)


def _turned_like(search: Search, finalists: Floats, start: Floats, reach_m: float) -> Floats:
    """The best distinct poses that are turned as the start is, however far they are shifted."""
    middle_m = search.small.fitting.xyz_m.mean(0)

    def shifted_to(poses: Floats) -> Floats:
        return shift((moved(poses, middle_m) - moved(start, middle_m))[:, 0]) @ start

    poses = np.r_[finalists, search.around(shifted_to(finalists[:1])[0], finalists, reach_m)]
    turns_m = separation_m(poses - shifted_to(poses), 0 * start, search.small.fitting.xyz_m)
    return search.best(poses[turns_m < reach_m], 2000) if (turns_m < reach_m).any() else poses[:0]


def require_firm(
    fit: Fit | None,
    scan: CellSample,
    origin_m: Floats,
    choice: Choice,
    free: bool = False,
    only_overlap: bool = False,
) -> Fit:
    """Refuse a fit that the surfaces hold loosely. With ``free``, they need not hold it all.

    ``origin_m`` is that of the reference's sample.
    """
    rms_m = fit.residuals(scan.held_out_m)[0] if fit else np.nan
    if not fit or np.isnan(rms_m):
        raise Doubt("Too little surface is common to both. Give clouds that overlap more.")
    if len(fit.free) and not free and fit.left_out_m:
        raise Doubt(
            "In one direction, the pose rests on one thing that may have moved, "
            f"{place_words(fit.left_out_m[0] + origin_m)}. Without that, the scan can slide or "
            f"turn. {pick_words()}"
        )
    if len(fit.free) and not free:
        raise Doubt(
            "The common surfaces let the scan slide or turn, as a floor, a corridor or a smooth "
            f"pipe does. {pick_words()}"
        )
    places_m = fit.pairs.xyz_m if only_overlap else moved(fit.pose, scan.held_out_m)
    covariance = fit.covariance()
    sigma_m = fit.sigma_m(covariance, places_m)
    everywhere = sigma_m < _EVEN * fit.sigma_m(covariance, fit.pairs.xyz_m)
    largest = _LARGEST_SLIDE_RMS if everywhere and fit.faint_relief else _LARGEST_SIGMA_RMS
    if not sigma_m <= max(largest * rms_m, choice.cell_m / 100):
        raise Doubt(
            f"The best pose is uncertain by {1000 * sigma_m:.3g} mm, which is too much beside the "
            f"clouds' noise of {1000 * rms_m:.3g} mm. Give a reference that overlaps more of the "
            "scan, or crop the scan to the overlap."
        )
    return fit


def require_near_pairs(pose: Floats, scan_m: Floats, reference_m: Floats, cell_m: float) -> None:
    own = fit_poses(scan_m, reference_m, np.ones((1, len(scan_m))))[0]
    found_m = miss_m(pose, scan_m, reference_m)
    if found_m > max(5 * miss_m(own, scan_m, reference_m), 3 * cell_m, spread_m(scan_m) / 10):
        raise Doubt(
            f"The surfaces fit only {found_m:.3g} m from where the picked pairs put the scan. "
            "Pick them again."
        )


def miss_m(pose: Floats, scan_m: Floats, reference_m: Floats) -> float:
    """The RMS distance between the two points of each pair."""
    return float(np.sqrt(((moved(pose, scan_m) - reference_m) ** 2).sum(1).mean()))


def place_words(xyz_m: Floats) -> str:
    return f"round {', '.join(f'{each:.2f}' for each in xyz_m)} m in the reference"


def pick_words() -> str:
    return f"Pick three places in both clouds, and give them with {option('picked_pairs')}."
