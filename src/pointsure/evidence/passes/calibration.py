"""The usual noise of a scan and of each of its tracks, and the cells that measure it."""

import math
from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats, Rows
from pointsure.evidence.passes.noise import CELL_NOISES, NOISE_POINTS, Search, find_noise
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_medians
from pointsure.geometry.hashing import chosen
from pointsure.geometry.spacing import rounded_side_m, side_holding_m

LEAST_NOISE_M = 1e-6
_TRIAL_POINTS = 100_000


@dataclass(frozen=True, eq=False)
class UsualNoise:
    scan_m: float
    """NaN if the scan has no flat spots."""
    tracks_m: Floats
    search: Search
    """For the whole cloud, at its full density."""


def find_usual_noise(
    xyz_m: Floats, moves_m: Floats, tracks: Rows, groups: Rows, count: int, density: float
) -> UsualNoise:
    """Measure a sample, which holds ``density`` of the points, of a scan with ``count`` tracks."""
    own_m = side_holding_m(xyz_m, tracks, 1.5 * NOISE_POINTS, each=True)
    rows = np.flatnonzero(chosen(tilted_keys(xyz_m, 8 * own_m), _TRIAL_POINTS / len(xyz_m), 2))
    rows = rows if len(rows) > _TRIAL_POINTS / 2 else np.arange(len(xyz_m))
    xyz_m, moves_m, tracks, groups = xyz_m[rows], moves_m[rows], tracks[rows], groups[rows]

    def medians_m(usual_m: Floats, search: Search) -> tuple[float, Floats]:
        found = find_noise(xyz_m, moves_m, tracks, groups, usual_m, search, share=0.5)
        flat = ~np.isnan(found.normal[:, 0])
        if flat.mean() < 0.01:
            return math.nan, np.full(count, np.nan)
        noise_m, own = found.noise_m[flat].astype(float).clip(LEAST_NOISE_M), tracks[flat]
        scan_m = float(np.median(noise_m))
        return scan_m, np.nan_to_num(
            group_medians(own, noise_m, count, 5 * NOISE_POINTS), nan=scan_m
        )

    # At first no noise is usual, so each cell must prove that its scatter is not shape.
    for factor in (4, 64):
        scan_m, tracks_m = medians_m(
            np.zeros(count), Search(factor * own_m, own_m / 4, NOISE_POINTS)
        )
        if not math.isnan(scan_m):
            break
    else:
        return UsualNoise(scan_m, tracks_m, Search(4 * own_m, own_m, NOISE_POINTS))
    again = medians_m(tracks_m, _search(own_m, scan_m))
    scan_m, tracks_m = (scan_m, tracks_m) if math.isnan(again[0]) else again
    return UsualNoise(scan_m, tracks_m, _search(rounded_side_m(own_m * math.sqrt(density)), scan_m))


def _search(own_m: float, noise_m: float) -> Search:
    """The largest cell is also a tile's halo, so in a very dense scan it is kept small."""
    least_m = rounded_side_m(CELL_NOISES * noise_m)
    largest_m = max(4 * own_m, min(4 * least_m, 16 * own_m), 2 * least_m)
    return Search(largest_m, max(least_m, own_m / 16), NOISE_POINTS)
