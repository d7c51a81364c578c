"""Candidate poses from places that look alike, in any orientation.

Nearly all matches are wrong. But one right match leaves only the turn about its normal open, and
the other right ones agree on that turn. So each match in turn is put to the vote of all others.
"""

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.jit import kernel
from pointsure.geometry.rigid import fit_poses, moved
from pointsure.geometry.vectors import dot
from pointsure.registration.descriptors import Described, describe
from pointsure.registration.rivals import best_distinct
from pointsure.registration.surface import CellSurface

MATCHES, MOST_PLACES = 2500, 20_000
TURNS = 24

_SEEDS, _POSES = 150, 12
_SLACK_CELLS, _SLACK_COSINE = 1.5, 0.25
_LEAST_MATCHES = 4


def propose(small: CellSurface, large: CellSurface, random: np.random.Generator) -> Floats:
    """Return (h, 4, 4) poses that may bring the smaller surface onto the larger."""
    ours, theirs = describe(small, MATCHES, random), describe(large, MOST_PLACES, random)
    if min(len(ours.xyz_m), len(theirs.xyz_m)) < _LEAST_MATCHES:
        return np.empty((0, 4, 4))
    alike, slack_m = _most_alike(ours, theirs), _SLACK_CELLS * small.cell_m
    from_m, to_m = ours.xyz_m, theirs.xyz_m[alike]
    matches = np.ascontiguousarray(np.c_[from_m, to_m].T)
    frames = np.stack([ours.frames, theirs.frames[alike]], axis=1)

    votes = _vote(matches, frames, np.arange(len(alike)), slack_m, np.empty((0, 0)))
    seeds = np.argsort(-votes, kind="stable")[:_SEEDS]
    agreeing = np.zeros((len(seeds), len(alike)))
    _vote(matches, frames, seeds, slack_m, agreeing)
    for _ in range(2):
        poses = fit_poses(from_m, to_m, agreeing)
        misses_m = moved(poses, from_m) - to_m
        agreeing = (dot(misses_m, misses_m) < (1.5 * slack_m) ** 2).astype(float)
    counts = agreeing.sum(1)
    poses, counts = poses[counts >= _LEAST_MATCHES], counts[counts >= _LEAST_MATCHES]
    return poses[best_distinct(poses, counts, from_m, 2 * slack_m, _POSES)]


def _most_alike(ours: Described, theirs: Described) -> NDArray[np.intp]:
    both = np.concatenate([ours.descriptors, theirs.descriptors])
    mean, spread = both.mean(0), both.std(0) + np.float32(1e-6)
    one, other = (ours.descriptors - mean) / spread, (theirs.descriptors - mean) / spread
    halves = (other * other).sum(1) / 2
    parts = np.array_split(one, len(one) // 128 + 1)
    return np.concatenate([(part @ other.T - halves).argmax(1) for part in parts])


@kernel
def _vote(
    matches: Floats, frames: Floats, seeds: NDArray[np.intp], slack_m: float, agreeing: Floats
) -> NDArray[np.int64]:
    """Count the votes for each seed's best turn. Mark the voters in ``agreeing``, if it has rows.

    ``matches`` is (6, n), both ends of each match, and ``frames`` is (n, 2, 3, 3).
    """
    count = matches.shape[1]
    votes, tally = np.zeros(len(seeds), np.int64), np.empty(TURNS, np.int64)
    lengths, turns, seen = np.empty((2, count)), np.empty(count, np.int64), np.empty((2, 4))
    for number, seed in enumerate(seeds):
        for side in range(2):
            x, y, z = matches[3 * side], matches[3 * side + 1], matches[3 * side + 2]
            x0, y0, z0 = x[seed], y[seed], z[seed]
            for other in range(count):
                squared = (x[other] - x0) ** 2 + (y[other] - y0) ** 2 + (z[other] - z0) ** 2
                lengths[side, other] = np.sqrt(squared)
        tally[:], turns[:] = 0, -2
        for other in range(count):
            length = lengths[0, other]
            # Close neighbours match alike whether they are right or not.
            if abs(length - lengths[1, other]) > slack_m or length < 2 * slack_m:
                continue
            seen[:] = 0
            for side in range(2):
                for axis in range(3):
                    arm = matches[3 * side + axis, other] - matches[3 * side + axis, seed]
                    for row in range(3):
                        seen[side, row] += arm * frames[seed, side, row, axis]
                    seen[side, 3] += frames[seed, side, 2, axis] * frames[other, side, 2, axis]
            level = abs(seen[0, 2] - seen[1, 2]) < slack_m + 0.1 * length
            if level and abs(seen[0, 3] - seen[1, 3]) < _SLACK_COSINE:
                sine = seen[0, 0] * seen[1, 1] - seen[0, 1] * seen[1, 0]
                angle = np.arctan2(sine, seen[0, 0] * seen[1, 0] + seen[0, 1] * seen[1, 1])
                turns[other] = int((angle / (2 * np.pi) + 1) * TURNS) % TURNS
                tally[turns[other]] += 1
        best = 0
        for turn in range(TURNS):
            if tally[turn] + tally[(turn + 1) % TURNS] > votes[number]:
                best, votes[number] = turn, tally[turn] + tally[(turn + 1) % TURNS]
        if len(agreeing):
            for other in range(count):
                voted = turns[other] == best or turns[other] == (best + 1) % TURNS
                agreeing[number, other] = voted or other == seed
    return votes
