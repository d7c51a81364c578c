"""Closing loops: finding the stretches that saw one place, and what brings them together.

A closure is verified as a registration is. The rays of both must bear it out, and it counts only
in the directions in which no rival fits about as well.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.evidence.passes.looks import Looks
from pointsure.evidence.passes.wide.fitting import (
    LEAST_DISCS,
    LEAST_MET,
    PROBES,
    Fit,
    Piece,
    fit_nearby,
    fit_to,
    narrowing_m,
    scores_of,
    try_poses,
)
from pointsure.evidence.passes.wide.following import follow
from pointsure.evidence.passes.wide.network import Link, solve_network
from pointsure.geometry.groups import group_means, linked_groups
from pointsure.geometry.rigid import as_poses, moved, separation_m, turn_deg
from pointsure.geometry.spacing import spread_m
from pointsure.registration import icp, rivals
from pointsure.registration.surface import CellSurface, Probes

REACH_M, REACH_DEG = 10.0, 40.0
"""No stretch is looked for further than this from where it lies."""

_FEWEST_STRETCHES, _LONGEST_STRETCH = 16, 8
_PARTNERS, _ROUNDS = 3, 4
"""In each round, a stretch is tried with so many of the nearest that it has no link to yet."""
_PIECE_DISCS, _VOTERS = 3000, 300
_HEADINGS_DEG = (0, -7, 7, -14, 14, -21, 21, -30, 30)
_GAIN, _LEAST_HOLDING = 4.0, 12
"""A closure needs more evidence than a step does: in support, and in discs for each direction."""
_STEPS_IN_DOUBT = 3.0
_STARTS, _FINALISTS = 24, 8
_RIVAL_SCORE, _APART_MARGINS = 0.8, 4.0


class RoughPoses(NamedTuple):
    poses: Floats
    """(looks, 4, 4). Those of one body may still hold any common motion."""
    bodies: Rows
    """A number that each look shares with all that it was fitted to, directly or not."""
    loose_m: Floats
    """For a look that lost the rest of a drifting scan, how far off it may be; else 0."""


def find_rough_poses(looks: Looks, walk_of: Rows, fixed: Mask) -> RoughPoses:
    poses, links, lost, step_m = follow(looks, walk_of, fixed)
    # Where every step drifts, so does the one at which the walk was lost, clash or no clash.
    blind_m = _STEPS_IN_DOUBT * step_m if step_m > _APART_MARGINS * looks.margin_m else 0.0
    stretches, places_m = _stretches(lost), looks.middles_m
    poses = solve_network(links, poses, places_m, fixed) if fixed.any() else poses
    joined = {(n - 1, n) for n, own in enumerate(stretches) if n and not lost[own[0]]}
    for _ in range(_ROUNDS):
        count = len(links)
        for pair in _near_pairs(looks, stretches, poses, joined):
            one, other = (
                Piece.of(looks, stretches[n], poses[stretches[n]], _PIECE_DISCS) for n in pair
            )
            if not (fit := _close(looks, one, other, blind_m * (pair[1] - pair[0] == 1))):
                continue
            fit = fit.without(_barely_held(fit, looks.margin_m))
            a, b = (int(each.looks[len(each.looks) // 2]) for each in (one, other))
            both = np.array([poses[a], fit.pose @ poses[b]])
            links.append(Link.of(a, b, both, fit.centre_m, fit.root))
            joined.add(pair)
            if separation_m(fit.pose, np.eye(4), other.discs.centres_m) > 2 * looks.margin_m:
                poses = solve_network(links, poses, places_m, fixed)
        if len(links) == count:
            break
        before, poses = poses, solve_network(links, poses, places_m, fixed)
        if abs(moved(poses - before, places_m[:, None])).max() < looks.margin_m:
            break
    first, second = np.reshape([*joined], (-1, 2)).T.astype(np.int32)
    bodies = linked_groups(first, second, len(stretches)).repeat([len(own) for own in stretches])
    return RoughPoses(poses, bodies, blind_m * (bodies != np.bincount(bodies).argmax()))


def _stretches(lost: Mask) -> list[Rows]:
    """Cut the walk where it was lost, and into parts so short that following left them rigid."""
    size = min(max(len(lost) // _FEWEST_STRETCHES, 1), _LONGEST_STRETCH)
    ends = np.r_[0, np.flatnonzero(lost), len(lost)]
    runs = (np.arange(*each, dtype=np.int32) for each in pairwise(ends))
    return [part for run in runs for part in np.array_split(run, -(-len(run) // size))]


def _near_pairs(
    looks: Looks, stretches: list[Rows], poses: Floats, joined: set[tuple[int, int]]
) -> list[tuple[int, int]]:
    """Those nearest in the walk come first, since least drift has built up between them."""
    owners = np.repeat(np.arange(len(stretches)), [len(own) for own in stretches])
    placed_m = moved(poses, looks.middles_m[:, None])[:, 0]
    *middles_m, ranges_m = group_means(owners, np.c_[placed_m, looks.ranges_m], len(stretches)).T
    apart_m = cdist(*[np.transpose(middles_m)] * 2)
    apart_m[apart_m > REACH_M + ranges_m + ranges_m[:, None]] = np.inf
    for first, second in joined | {(n, n) for n in range(len(stretches))}:
        apart_m[first, second] = apart_m[second, first] = np.inf
    pairs = {
        (min(own, other), max(own, other))
        for own, row in enumerate(apart_m)
        for other in np.argsort(row, kind="stable")[:_PARTNERS].tolist()
        if np.isfinite(row[other])
    }
    return sorted(pairs, key=lambda pair: (pair[1] - pair[0], pair))


def _close(looks: Looks, one: Piece, other: Piece, blind_m: float) -> Fit | None:
    """Fit ``other`` to ``one``. Unless the two clash as they lie, look only ``blind_m`` further.

    Two rooms of one design do not clash, and must not be taken for the same room.
    """
    near, clashes = fit_nearby(looks, one, other, one, _GAIN)
    if near or not (clashes or blind_m) or min(len(one), len(other)) < LEAST_DISCS:
        return near
    probes, surface, margin_m = other.probes(PROBES), one.surface(), looks.margin_m
    widths_m = narrowing_m(3 * margin_m, margin_m)
    fits = [
        fit_to(probes, surface, each, widths_m, margin_m)
        for each in _starts(one, other, surface, REACH_M if clashes else blind_m)
    ]
    if not (fits := [each for each in fits if each.met >= LEAST_MET]):
        return None
    poses = np.array([each.pose for each in fits])
    tests = try_poses(looks, one, other, poses)
    scores, spots = scores_of(tests), tests.refuted.sum(1) / tests.confirmed.sum(1).clip(1)
    # A pose that overlaps less is still a rival if less speaks against it.
    best = scores.argmax()
    standing = (scores > _RIVAL_SCORE * scores[best]) | ((scores > 0) & (spots < spots[best] / 2))
    nearest = np.argsort(separation_m(poses, np.eye(4), probes.xyz_m))
    rivalling = [fits[n] for n in nearest if standing[n]]
    return _beyond_rivals(rivalling, probes.xyz_m, margin_m) if rivalling else None


def _starts(one: Piece, other: Piece, surface: CellSurface, reach_m: float) -> Floats:
    """For some turns, the shifts that bring most surfaces together, each roughly fitted."""
    voters, targets = (
        Probes.of(own, np.arange(min(len(own.xyz_m), _PIECE_DISCS))).drawn(count)
        for own, count in ((other.surface(), _VOTERS), (surface, 5 * _VOTERS))
    )
    cell_m = max(3 * one.margin_m, spread_m(voters.xyz_m) / 25)
    found = [rivals.best_shifts(voters, targets, turn, cell_m) for turn in _turns(one, other)]
    poses, votes = (np.concatenate(each) for each in zip(*found, strict=True))
    votes[separation_m(poses, np.eye(4), voters.xyz_m) > reach_m] = 0
    poses = poses[np.argsort(-votes, kind="stable")[: min(_STARTS, np.count_nonzero(votes))]]
    if not len(poses):
        return poses
    poses = icp.refine(voters, surface, poses, np.geomspace(2 * cell_m, 2 * one.margin_m, 8))
    met = icp.pair(voters, surface, poses, 2 * one.margin_m).weights.sum(1)
    apart_m = _APART_MARGINS * one.margin_m
    poses = poses[rivals.best_distinct(poses, met, voters.xyz_m, apart_m, _FINALISTS)]
    return poses[[turn_deg(each) < REACH_DEG for each in poses]]


def _turns(one: Piece, other: Piece) -> Iterator[Floats]:
    """The least turn that lines up the main directions of the two, and then some headings."""
    ours, theirs = (rivals.main_axes(each.discs.normals[:_VOTERS]) for each in (one, other))
    turns = ours @ rivals.SQUARE_TURNS @ theirs.T
    yield turns[np.trace(turns, axis1=1, axis2=2).argmax()]
    for heading in np.radians(_HEADINGS_DEG):
        yield as_poses(np.r_[np.zeros(5), heading], np.zeros(3))[:3, :3]


def _beyond_rivals(standing: list[Fit], xyz_m: Floats, margin_m: float) -> Fit | None:
    """Keep of the first fit what its rivals agree on: bays repeat along a building, not across."""
    best, middle_m = standing[0], xyz_m.mean(0)
    steps_m = []
    for rival in standing[1:]:
        step_m = (moved(rival.pose, middle_m) - moved(best.pose, middle_m))[0]
        if separation_m(rival.pose, best.pose, xyz_m) ** 2 > step_m @ step_m + 9 * margin_m**2:
            return None  # They differ by a turn.
        steps_m.append(step_m)
    _, sizes_m, ways = np.linalg.svd(np.reshape([*steps_m, np.zeros(3)], (-1, 3)), False)
    return best.without(ways[sizes_m > _APART_MARGINS * margin_m])


def _barely_held(fit: Fit, margin_m: float) -> Floats:
    """The shifts that only a few discs fix. Distant stretches may see different things there."""
    _, sizes, ways = np.linalg.svd(fit.root[:, :3])
    return ways[(sizes * margin_m) ** 2 < _LEAST_HOLDING]
