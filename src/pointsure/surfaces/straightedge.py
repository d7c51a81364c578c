"""The largest gap under a straightedge, and the range in which it lies.

Laid so that its largest gap is least, a straightedge touches a profile in two places with the gap
between them, or in one with equal gaps to each side. So that gap is the largest distance of any
place from the chord between two others. Each such distance has a known standard error.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import ndtri

from pointsure.core.arrays import Floats, Integers, Mask, Singles
from pointsure.core.jit import lean_kernel
from pointsure.stats.metrics import LEVEL, ONE_SIDED
from pointsure.surfaces.curls import Curl
from pointsure.surfaces.grids import COUNT
from pointsure.surfaces.relief import Patches, Relief

WIDEST_PATCH = 0.25
"""Of the straightedge. Wider patches smooth too much away to show that a surface is flat."""

_DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1), (2, 1), (2, -1), (1, 2), (1, -2))
_ARMS = 7
_CHANCES = (600.0, 100.0, 60.0)
"""For each size of patch, how many separate chances one gives noise to look like a gap. They were
set on simulated perfect surfaces, for one in twenty to show a gap."""
_TO_SHOW = 6
"""A patch of fewer points shows no gap, since all of them may lie on the edge of something."""
_TO_MEDIAN = 0.6
"""The largest of many errors is usually so many standard errors under its 95th percentile."""
_QUIET_M, _USABLE, _NEARLY_ALL = 3e-4, (1.3, 1.8, 2.5), 0.99
"""Patches are fine enough if their standard error is under the first. Those are used that have
under so many times the median: the fewest that cover nearly all of the surface."""
_EDGE_ROOM = 1.25
"""A board may be so many times as high as its edge reads, since it tilts and the cells blur it."""
_CHORD = math.sqrt(1.5)
"""The standard error of a distance from a chord, in those of a patch."""


class Gap(NamedTuple):
    size_m: float
    u95_m: float
    at_m: Floats | None
    """On the surface's grid."""
    finest_m: float
    patch_m: float
    measured_share: float
    step_m: float
    """The highest sharp edge on it. The range holds the gap both with and without such things."""
    curl_m: float
    """The height of a curled edge, if that sets the top of the range."""


class _Scale:
    """What patches of one size show."""

    def __init__(
        self, patches: Patches, shared_m: float, chances: float, straightedge_m: float
    ) -> None:
        self.patches, self._straightedge_m = patches, straightedge_m
        self._chords = chords(round(straightedge_m / patches.step_m, 3))
        self.sigmas_m = np.sqrt(patches.noise_m2 + shared_m**2 * patches.loudness)
        self._variances_m2 = self.sigmas_m**2 + patches.off_centre_m2
        known = ~np.isnan(self.sigmas_m)
        self.factor = self.worst_factor = _factor(chances * known.sum())
        lows_m = self.largest_m(-self.factor, patches.sums[..., COUNT] >= _TO_SHOW)
        self._lows_m = lows_m
        self.has_chords = bool(known.any()) and len(self._chords) > 0
        self.worst = np.unravel_index(lows_m.argmax(), lows_m.shape)
        self.least_m, errors_m = float(lows_m[self.worst]), _CHORD * self.sigmas_m
        self.error_m = float(np.nan_to_num(errors_m[self.worst]))
        if self.least_m > 0:  # Only the places that may have so large a gap can overstate it.
            rivals = np.sum(lows_m + self.factor * errors_m >= self.least_m)
            self.worst_factor = min(_factor(chances * rivals), self.factor)
            self.least_m += (self.factor - self.worst_factor) * self.error_m

    @property
    def kept(self) -> float:
        """The share of its height that a bump keeps, if it is half as wide as the straightedge."""
        return 1 / (1 + (2 * math.pi * self.patches.width_m / self._straightedge_m) ** 2 / 5)

    def bare(self, fittings_m: Floats, cell_m: float) -> tuple[float, Floats]:
        """The least gap, and its place, if boards may add so much to the gap in each cell."""
        step_m = self.patches.step_m
        rows, columns = (
            (round(step_m / cell_m) * np.arange(count)).clip(0, most - 1)
            for count, most in zip(self._lows_m.shape, fittings_m.shape, strict=True)
        )
        lows_m = self._lows_m - fittings_m[np.ix_(rows, columns)]
        worst = np.unravel_index(lows_m.argmax(), lows_m.shape)
        least_m = self.least_m if lows_m[worst] == self._lows_m[self.worst] else lows_m[worst]
        return float(least_m), np.multiply(worst, step_m)

    def largest_m(self, factor: float, used: Mask) -> Floats:
        heights_m = np.where(used, self.patches.heights_m, np.nan)
        return largest_distances_m(heights_m, self._variances_m2, self._chords, factor)

    def covered_share(self, used: Mask, relief: Relief) -> float:
        """Of the surface's scanned cells, those in a patch that is used."""
        covered, cells = (
            ndimage.maximum_filter(used, 2)[1:, 1:],
            round(self.patches.step_m / relief.cell_m),
        )
        rows, columns = np.nonzero(relief.scanned)
        return float(covered[rows // cells, columns // cells].mean())


def find_gap(
    relief: Relief,
    patches: Sequence[Patches],
    shared_m: Sequence[float],
    straightedge_m: float,
    rounding_m: float,
    curl: Curl | None,
) -> Gap | None:
    """Return None if it has too few points. ``shared_m`` is for each size of patch.

    Averaging never widens a gap, so every size of patch may show that one is there. That none is
    larger must be shown by fine patches, with an allowance for what even those smooth away.
    """
    scales = [
        _Scale(*each, straightedge_m) for each in zip(patches, shared_m, _CHANCES, strict=True)
    ]
    scales = [each for each in scales if each.has_chords]
    if not scales:
        return None
    main, used = _choose(scales, relief, straightedge_m)
    surest = max(scales, key=lambda each: each.least_m)
    most_m = main.largest_m(ONE_SIDED, used).max() / main.kept
    if not np.isfinite(most_m):
        return None
    if surest.least_m > 0:  # A narrow fault shows only in finer patches, and may be in a thin part.
        doubt_m = (surest.worst_factor + ONE_SIDED) * surest.error_m
        most_m = max(most_m, (surest.least_m + doubt_m) / max(surest.kept, main.kept))
    curl_m = 0.0
    if curl and curl.most_gap_m > most_m:  # It is carried on to the edge, so it proves no gap.
        curl_m, most_m = curl
    reach = math.ceil(straightedge_m / relief.cell_m)
    fittings_m = _EDGE_ROOM * ndimage.maximum_filter(relief.steps_m, 2 * reach + 1)
    least_m, at_m = max((e.bare(fittings_m, relief.cell_m) for e in scales), key=lambda e: e[0])
    least_m, most_m = least_m - rounding_m, most_m + rounding_m
    size_m = (least_m + most_m) / 2
    if least_m <= 0:  # The range starts at zero, and the estimate is what noise leaves of it.
        size_m = np.clip(least_m + _TO_MEDIAN * surest.error_m, 0, most_m / 2)
    sigma_m = _CHORD * float(np.quantile(main.sigmas_m[used], 0.9))
    return Gap(
        size_m=float(size_m),
        u95_m=float(most_m - size_m),
        at_m=at_m if least_m > 0 else None,
        finest_m=(main.factor + 1) * sigma_m / main.kept + rounding_m,
        patch_m=main.patches.width_m,
        measured_share=main.covered_share(used, relief),
        step_m=float(relief.steps_m.max()),
        curl_m=curl_m,
    )


def _factor(chances: float) -> float:
    """So many standard errors are passed by one of so many chances, once in twenty times."""
    return float(-ndtri((1 - LEVEL) / 2 / max(chances, 1)))


def _choose(scales: list[_Scale], relief: Relief, straightedge_m: float) -> tuple[_Scale, Mask]:
    """Return the size of patch to measure with, and which of its patches to use.

    That is the finest that is quiet, or else the second, unless most of those have too few points.
    """
    for scale in scales:
        usual_m = float(np.nanmedian(scale.sigmas_m))
        for times in _USABLE:
            used = scale.sigmas_m <= max(times * usual_m, _QUIET_M)
            if (share := scale.covered_share(used, relief)) >= _NEARLY_ALL:
                break
        width_m = scale.patches.width_m
        is_last = (
            scale.patches.step_m > relief.cell_m or 2 * width_m > WIDEST_PATCH * straightedge_m
        )
        is_quiet = np.quantile(scale.sigmas_m[used], 0.9) <= _QUIET_M
        if (share >= LEVEL and is_quiet) or (is_last and share >= 0.5):
            break
    return scale, used


@cache
def chords(steps: float) -> Integers:
    """Return (n, 4): the step of a direction, and how many of them lead to each end of a chord.

    The straightedge is so many ``steps`` of the grid long. No two patches of a chord overlap.
    """
    found = []
    for across, up in _DIRECTIONS:
        least, most = 2 // max(abs(across), abs(up)), int(1.02 * steps / math.hypot(across, up))
        if most >= 2 * least:
            arms = {round(each) for each in np.geomspace(least, most - least, _ARMS)} | {most // 2}
            arms |= {most - each for each in arms}
            found += [
                (across, up, a, b) for a in sorted(arms) for b in sorted(arms) if a + b <= most
            ]
    return np.array(found, np.int64).reshape(-1, 4)


def largest_distances_m(
    heights_m: Floats, variances_m2: Floats, arms: Integers, factor: float
) -> Floats:
    """For each cell, its largest distance from a chord, plus ``factor`` standard errors of that.

    A cell on no chord, such as one that is NaN, gets minus infinity.
    """
    reach = int((abs(arms[:, :2]) * arms[:, 2:].max(1, initial=0)[:, None]).max(initial=0))
    padded = [
        np.pad(e.astype(np.float32), reach, constant_values=np.nan)
        for e in (heights_m, variances_m2)
    ]
    found, known = np.full(heights_m.shape, -np.inf, np.float32), ~np.isnan(heights_m)
    runs = np.c_[known.argmax(1), known.any(1) * (known.shape[1] - known[:, ::-1].argmax(1))]
    _raise_to_chords(padded[0], padded[1], runs, arms, reach, np.float32(factor), found)
    return found.astype(float)


@lean_kernel
def _raise_to_chords(
    heights_m: Singles,
    variances_m2: Singles,
    runs: Integers,
    arms: Integers,
    reach: int,
    factor: np.float32,
    found: Singles,
) -> None:
    for row in range(len(found)):
        start, count = runs[row, 0], runs[row, 1] - runs[row, 0]
        x, y, highs = row + reach, start + reach, found[row, start:]
        for chord in range(len(arms)):
            across, up, back, on = arms[chord, 0], arms[chord, 1], arms[chord, 2], arms[chord, 3]
            early, late = np.float32(on / (back + on)), np.float32(back / (back + on))
            xa, ya, xb, yb = x - back * across, y - back * up, x + on * across, y + on * up
            middle, first, last = heights_m[x, y:], heights_m[xa, ya:], heights_m[xb, yb:]
            own, before, after = variances_m2[x, y:], variances_m2[xa, ya:], variances_m2[xb, yb:]
            for i in range(count):
                sigma = np.sqrt(own[i] + early * early * before[i] + late * late * after[i])
                size = abs(middle[i] - early * first[i] - late * last[i]) + factor * sigma
                highs[i] = size if size > highs[i] else highs[i]
