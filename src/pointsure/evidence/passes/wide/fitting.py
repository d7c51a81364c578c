"""Fitting the discs of some looks to those of others, in the directions that their surfaces fix."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pointsure.core.arrays import Floats, Rows
from pointsure.evidence.passes.looks import Looks, Tests
from pointsure.geometry.rays import Discs
from pointsure.geometry.rigid import as_poses, inverse, slopes_along, turned
from pointsure.geometry.spacing import spread_m
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot
from pointsure.registration import icp
from pointsure.registration.surface import CellSurface, Probes

LEAST_DISCS = 30
LEAST_MET = 0.08
"""Pieces that share less of their surface only touch."""
PROBES = 700

_TESTED_LOOKS = 3
_LEAST_CONFIRMED, _MOST_REFUTED = 30, 0.1
_REACHES = 0.04, 0.15, 0.4
"""The widths from which a fit starts, as shares of the piece's spread. They are tried in turn."""
_SPOTLESS = 0.01
"""A wider reach is not tried if the refuted share is so small."""
_LEAST_FACING, _CHANCE = 2.5, 4.0
"""A motion is fixed if it is resisted as by so many discs, and by so many times more than the
noise of the normals could."""
_FELT = 0.02
"""A shift that a fit resists by under this share of its firmest only leaks from the others."""
_WORTH_DISCS = 300
"""Errors of neighbouring discs are alike, so more than this tell no more."""


class Fit(NamedTuple):
    pose: Floats
    centre_m: Floats
    root: Floats
    """(6, 6): its square is the information on a motion about the centre, in margins."""
    met: float
    """The share of the discs that found a surface."""

    @property
    def is_firm(self) -> bool:
        """Whether no direction is free."""
        return bool(np.linalg.matrix_rank(self.root) == 6)

    def without(self, shifts: Floats) -> "Fit":
        """The same fit, saying nothing at all of these (k, 3) shifts."""
        if not len(shifts):
            return self
        kept = np.eye(6)
        kept[:3, :3] -= shifts.T @ shifts
        felt, sizes, _ = np.linalg.svd(self.root[:, :3] @ shifts.T, False)
        felt = felt[:, sizes > _FELT * np.linalg.norm(self.root[:, :3], 2)]
        return self._replace(root=(self.root - felt @ felt.T @ self.root) @ kept)


@dataclass(frozen=True, eq=False)
class Piece:
    """The discs of some looks, each moved by its pose."""

    discs: Discs
    looks: Rows
    poses: Floats
    margin_m: float

    @classmethod
    def of(cls, looks: Looks, members: Rows, poses: Floats, most: int) -> Self:
        """Take about ``most`` discs, of which any first ones are an even sample too."""
        rows, places = looks.first_discs(members, -(-most // len(members)))
        order = np.argsort(rows - looks.starts[members][places], kind="stable")
        discs = looks.discs.select(looks.by_turns[rows[order]]).moved(poses[places[order]])
        return cls(discs, members, poses, looks.margin_m)

    def __len__(self) -> int:
        return len(self.discs.radii_m)

    def probes(self, most: int) -> Probes:
        centres_m, normals, _ = self.discs.select(np.s_[:most])
        return Probes(centres_m, normals, np.ones(len(normals)))

    def surface(self) -> CellSurface:
        centres_m, normals, radii_m = self.discs
        cell_m, flat = 2 * float(np.quantile(radii_m, 0.75)), np.ones(len(self), bool)
        return CellSurface(cell_m, centres_m, normals, flat, build_tree(centres_m))


def narrowing_m(from_m: float, margin_m: float) -> Floats:
    """The widths of the robust weights, step by step."""
    from_m = max(from_m, 2 * margin_m)
    return np.geomspace(from_m, 0.7 * margin_m, 3 + round(1.2 * math.log2(from_m / margin_m)))


def fit_nearby(
    looks: Looks, one: Piece, other: Piece, tested: Piece, gain: float
) -> tuple[Fit | None, bool]:
    """Find the least move of ``other`` onto ``one`` that the rays of ``tested`` bear out.

    A wider move must ``gain`` so much support. If there is none, also say whether the two clash
    as they lie.
    """
    if min(len(one), len(other)) < LEAST_DISCS:
        return None, False
    probes, surface, best, best_score = other.probes(PROBES), one.surface(), None, -gain
    for reach in _REACHES:
        widths_m = narrowing_m(reach * spread_m(probes.xyz_m), looks.margin_m)
        fit = fit_to(probes, surface, np.eye(4), widths_m, looks.margin_m)
        tests = try_poses(looks, tested, other, fit.pose[None])
        score = scores_of(tests)[0]
        if score and fit.met >= LEAST_MET and score > best_score + gain:
            best, best_score = fit, score
            if fit.is_firm and tests.refuted.sum() <= _SPOTLESS * tests.confirmed.sum():
                break
    return best, not best and bool(try_poses(looks, tested, other, np.eye(4)[None]).clash[0])


def try_poses(looks: Looks, one: Piece, other: Piece, poses: Floats) -> Tests:
    """Test some looks of one piece against some of the other, for each of its (h, 4, 4) poses."""
    ours, theirs = (
        np.unique(np.linspace(0, len(each.looks) - 1, _TESTED_LOOKS).astype(int))
        for each in (one, other)
    )
    trial, a, b = (each.ravel() for each in np.meshgrid(range(len(poses)), ours, theirs))
    onto = inverse(one.poses[a]) @ poses[trial] @ other.poses[b]
    most = PROBES // (len(ours) * len(theirs))
    return looks.compare(one.looks[a], other.looks[b], most, onto, 1.5).summed(trial, len(poses))


def scores_of(tests: Tests) -> Floats:
    """0 for a pose that the rays do not bear out."""
    confirmed, refuted = tests.confirmed.sum(1), tests.refuted.sum(1)
    sound = ~tests.clash & (confirmed >= _LEAST_CONFIRMED) & (refuted <= _MOST_REFUTED * confirmed)
    return sound * tests.support.clip(1)


def fit_to(
    probes: Probes, surface: CellSurface, pose: Floats, widths_m: Floats, margin_m: float
) -> Fit:
    """Take one step for each width. Along a free direction, the pose stays as it is."""
    radius_m = spread_m(probes.xyz_m)
    for width_m in widths_m:
        pairs = icp.pair(probes, surface, pose, width_m)
        # The two faces of a wall look opposite ways.
        weights = pairs.weights * (dot(turned(pose, probes.normals), pairs.other_normals) > 0)
        centre_m = weights @ pairs.xyz_m / max(weights.sum(), 1e-300)
        ours, theirs = (
            slopes_along(pairs.xyz_m - centre_m, normals, radius_m)
            for normals in (pairs.own_normals, pairs.other_normals)
        )
        # The noise of the two sets of normals is independent, so it drops out of their product.
        shared = ours.T @ (theirs * weights[:, None])
        sizes, ways = np.linalg.eigh((shared + shared.T) / 2)
        unshared = np.sqrt(weights @ ((ours - theirs) @ ways) ** 4)
        fixed = sizes > np.maximum(_LEAST_FACING, _CHANCE * unshared)
        sizes, ways = sizes[fixed], ways[:, fixed]
        pull = -(weights * pairs.heights_m) @ (ours + theirs) / 2
        pose = as_poses(ways @ (pull @ ways / sizes), centre_m, radius_m) @ pose
    root = np.zeros((6, 6))
    root[: len(sizes)] = np.sqrt(np.minimum(sizes, _WORTH_DISCS))[:, None] * ways.T / margin_m
    return Fit(pose, centre_m, root * np.repeat([1, radius_m], 3), float(weights.mean()))
