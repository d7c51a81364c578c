"""Finding the stable ground where much of a site changed, by not much more than its error.

No single place then stands out, and a level that is learned from all of them hides the change. But
the stable ground is still the *quiet* part, where wide patches have little change. Error that is
smooth has quiet patches too, wherever it passes through zero. So the quiet part is believed only
if the rest is of another kind: its change is much more uneven, as after earthworks, or few patches
lie between the two, as after a lift; or if much of the site is known to have moved.
"""

from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.index import nearest_neighbours, nearest_points
from pointsure.geometry.tree import build_tree

_FEWEST_POINTS, _USED_POINTS, _PATCHES = 1000, 4000, 1000
_SMOOTH_SHARE, _NEIGHBOURS = 0.6, 13
_PATCH_SHARE, _NEAR_SHARE = 0.05, 0.005
"""Of the site. A patch is wide enough for most error to average out, and fits in a third of it."""
_QUIET, _LOUD, _LOUDEST = 0.1, 0.67, 0.85
"""Quantiles of the patches. With a third to two thirds changed, these lie on either side."""
_MOST_SIGMAS = 3
"""One gross change must not make all the patches round it loud."""
_CONTRAST, _UNEVENNESS = 2.2, 2.0
"""Loud over quiet. The first is under 2 in real scans that did not move. The second is under 1.9
in those, and for a smooth random error of any width."""
_CHANGING_SHARE = 0.1
"""If so much of a site surely moved, the loud part of the rest is taken for its fringes."""
_VALLEY = 0.6
"""Patches halfway between quiet and loud are at most this common, if there are two kinds."""


class Quiet(NamedTuple):
    ground: Mask | None = None
    """The stable points, if the others have changed."""
    judged: Mask | None = None
    """Those of them that were seen to be quiet. A bush among them may have grown."""
    doubtful: bool = False
    """Some parts differ much more than others, but smoothly, as error may."""


def find_quiet(xyz_m: Floats, ratios: Floats, roughness: Floats, stood_out: float) -> Quiet:
    """Take a sample in a random order, with each point's change in standard errors.

    ``stood_out`` is the share of the site that surely moved, and is no longer in the sample.
    """
    changing = stood_out > _CHANGING_SHARE
    # Bushes and railings blur the contrast. But the stable ground may itself be the rough part.
    smooth = roughness <= np.quantile(roughness, _SMOOTH_SHARE)
    quiet = _among(xyz_m, ratios, smooth, changing)
    return _among(xyz_m, ratios, np.ones_like(smooth), changing) if quiet.ground is None else quiet


def _among(all_m: Floats, ratios: Floats, judged: Mask, changing: bool) -> Quiet:
    xyz_m, ratios = all_m[judged], ratios[judged]
    if len(xyz_m) < _FEWEST_POINTS:
        return Quiet()
    ratios = np.median(ratios[nearest_neighbours(xyz_m, _NEIGHBOURS)[:_USED_POINTS]], axis=1)
    centres_m = xyz_m[:_PATCHES]
    tree = build_tree(xyz_m[:_USED_POINTS])
    patches = nearest_points(tree, centres_m, round(_PATCH_SHARE * len(ratios)))[1]
    near = patches[:, : round(_NEAR_SHARE * len(ratios)) + 1]
    sizes = abs(ratios).clip(0, _MOST_SIGMAS)
    wide, narrow = sizes[patches].mean(1), sizes[near].mean(1)
    quiet, loud, loudest = np.quantile(wide, [_QUIET, _LOUD, _LOUDEST])

    steps = abs(ratios[near] - ratios[near[:, :1]])[:, near.shape[1] // 2 :].mean(1)
    calm, rough = wide <= np.quantile(wide, 2 * _QUIET), wide >= np.median(wide)
    uneven = steps[rough].mean() > _UNEVENNESS * steps[calm].mean()
    for size, other_kind in (loud, uneven or changing), (loudest, False):
        if size > _CONTRAST * quiet and (other_kind or _has_valley(wide, quiet, size)):
            stable = wide <= np.sqrt(quiet * size)
            # A quiet patch may reach over the edge of what changed, unless that was left out.
            stable &= changing | (narrow <= (quiet + size) / 2)
            ground = stable[nearest_points(build_tree(centres_m), all_m)[1][:, 0]]
            return Quiet(ground, ground & judged)
    return Quiet(doubtful=bool(loud > _CONTRAST * quiet))


def _has_valley(sizes: Floats, low: float, high: float) -> bool:
    at_low, between, at_high = (
        np.mean(abs(sizes - each) < (high - low) / 4) for each in (low, (low + high) / 2, high)
    )
    return bool(between < _VALLEY * min(at_low, at_high))
