"""The noise that neighbouring points share. Averaging does not remove it, and it looks like shape.

Where two halves of the passes saw a surface, it is what they disagree on. Elsewhere it is the
waviness that covers a whole surface, as far as that is alike on the scan's other surfaces.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from pointsure.core.arrays import Floats
from pointsure.core.threads import map_in_threads
from pointsure.stats.metrics import robust_sigma
from pointsure.surfaces.grids import COUNT, FOURTHS, SUM
from pointsure.surfaces.relief import LEAST_POINTS, Patches, Relief, blocks

_LEAST_PATCHES, _LEAST_OVERLAP = 30, 0.25
"""The halves must share so many patches, and this share of all."""
_LAG_SHARE = 0.25
"""Waviness is measured over this share of the straightedge, to each side."""
_OWN_LIMIT, _LEAST_SURFACES = 2.0, 3
"""A surface may have so many times the usual shared noise. More is its shape."""
_FAULT = 3.7
"""What is so many standard errors out is a fault of the surface. Its flanks are no noise either."""
_BLOCK_M, _LEAST_FOR_SHAPE, _SURE = 1.0, 8, 4.0


class SharedNoise(NamedTuple):
    sigmas_m: list[float]
    """For each size of patch."""
    from_passes: bool
    doubling_m: float
    """Half the distance between two sheets of it, if passes that nothing tells apart left them."""


def find_shared_noise(reliefs: Sequence[Relief], straightedge_m: float) -> list[SharedNoise]:
    if not reliefs:
        return []

    def variances_m2(relief: Relief) -> list[tuple[float, float]]:
        return [(_waviness_m2(p, straightedge_m), _between_halves_m2(p)) for p in relief.patches()]

    waves_m2, halves_m2 = np.moveaxis(np.array(map_in_threads(variances_m2, reliefs)), -1, 0)
    found = []
    for relief, own_m2, between_m2 in zip(reliefs, waves_m2, halves_m2, strict=True):
        from_passes, sigmas_m = not np.isnan(between_m2[:2]).all(), list[float]()
        for level, all_m2 in enumerate(waves_m2.T):
            # Wide patches may be too few, and then they take what the finer ones show.
            known_m2 = between_m2[: level + 1][~np.isnan(between_m2[: level + 1])]
            if from_passes and len(known_m2):
                variance_m2 = float(known_m2[-1])
            else:
                variance_m2 = _as_far_as_alike_m2(own_m2[level], all_m2, relief.noise_m)
            sigmas_m.append(math.sqrt(max(variance_m2, 0)))
        doubling_m = max(relief.sheet_m / 2, 0.0 if from_passes else _doubling_m(relief))
        found.append(SharedNoise(sigmas_m, from_passes, doubling_m))
    return found


def _as_far_as_alike_m2(own_m2: float, all_m2: Floats, noise_m: float) -> float:
    """With too few surfaces to compare, it may be as large as the noise of single points."""
    known_m2 = all_m2[~np.isnan(all_m2)]
    if len(known_m2) < _LEAST_SURFACES:
        return float(np.clip(np.nan_to_num(own_m2), 0, noise_m**2))
    usual_m2 = max(float(np.median(known_m2)), 0)
    return float(np.clip(np.nan_to_num(own_m2), usual_m2, _OWN_LIMIT**2 * usual_m2))


def _between_halves_m2(patches: Patches) -> float:
    counts, sums_m, _, second, second_m = np.moveaxis(patches.sums, -1, 0)
    both = (second >= LEAST_POINTS) & (counts - second >= LEAST_POINTS)
    if both.sum() < max(_LEAST_PATCHES, _LEAST_OVERLAP * np.count_nonzero(counts >= LEAST_POINTS)):
        return math.nan
    counts, sums_m, second, second_m = (each[both] for each in (counts, sums_m, second, second_m))
    gaps_m = second_m / second - (sums_m - second_m) / (counts - second)
    noise_m2 = patches.noise_m2[both] * counts * (1 / second + 1 / (counts - second))
    return _excess_m2(gaps_m, noise_m2) / 2


def _waviness_m2(patches: Patches, straightedge_m: float) -> float:
    """From each patch to the mean of one on either side. A bow gives them all the same."""
    lag, parts = max(math.ceil(_LAG_SHARE * straightedge_m / patches.step_m), 2), []
    middle, before, after = np.s_[lag:-lag], np.s_[: -2 * lag], np.s_[2 * lag :]
    for axes in (0, 1), (1, 0):
        heights_m, noise_m2 = patches.heights_m.transpose(axes), patches.noise_m2.transpose(axes)
        bends_m = heights_m[middle] - (heights_m[before] + heights_m[after]) / 2
        if (known := ~np.isnan(bends_m)).any():
            bends_m -= np.median(bends_m[known])
            variances_m2 = noise_m2[middle] + (noise_m2[before] + noise_m2[after]) / 4
            scores = np.nan_to_num(abs(bends_m) / np.sqrt(variances_m2))
            faults = scores > _FAULT * max(robust_sigma(scores[known]), 1)
            clear = known & ~ndimage.maximum_filter(faults, (3 * lag + 1, lag + 2))
            kept = clear if 2 * clear.sum() > known.sum() else known & ~faults
            parts.append([bends_m[kept], variances_m2[kept]])
    if sum(len(each[0]) for each in parts) < _LEAST_PATCHES:
        return math.nan
    return _excess_m2(*np.concatenate(parts, axis=1)) / 1.5


def _excess_m2(values_m: Floats, noise_m2: Floats) -> float:
    """The variance that values have beyond their noise. By chance, it may be under zero."""
    excess_m2 = 0.0
    for _ in range(3):
        weights = (noise_m2 + max(excess_m2, 0)) ** -2
        excess_m2 = float(np.average(values_m**2 - noise_m2, weights=weights))
    return excess_m2


def _doubling_m(relief: Relief) -> float:
    """Two sheets, each a distance d from their middle, take 2 d⁴ from the fourth cumulant."""
    sums = blocks(relief.sums[..., : FOURTHS + 1], 2)
    enough = sums[..., COUNT] >= _LEAST_FOR_SHAPE
    n, (mean, second, third, fourth) = (
        sums[enough, COUNT],
        (sums[enough, SUM:] / sums[enough, :SUM]).T,
    )
    variance_m2 = (second - mean**2).clip(1e-12)
    central_m4 = fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4
    kurtosis = (n - 1) / ((n - 2) * (n - 3)) * ((n + 1) * (central_m4 / variance_m2**2 - 3) + 6)
    weights = (n - 3) * (n - 2) * (n + 3) * (n + 5) / (24 * n * (n - 1) ** 2) * (variance_m2 > 1e-9)
    pooled = np.zeros((*enough.shape, 3))
    pooled[enough] = weights[:, None] * np.c_[np.ones(len(n)), kurtosis, variance_m2]
    totals, kurtoses, variances_m2 = (
        blocks(pooled, max(round(_BLOCK_M / 2 / relief.cell_m), 1)).reshape(-1, 3).T
    )
    doubled = kurtoses < -_SURE * np.sqrt(totals)
    if doubled.sum() < 2:
        return 0.0
    shares = (-kurtoses[doubled] / totals[doubled] / 2) ** 0.25
    return float(np.quantile(shares * np.sqrt(variances_m2[doubled] / totals[doubled]), 0.75))
