"""Where the first 3D view is cut, and from which side it looks, so that it shows what was found."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.geometry.groups import group_maxima
from pointsure.geometry.hashing import number_keys
from pointsure.reporting.pictures.sample import ViewSample

YAW, PITCH = 0.42, 0.8
_ROOF_CELLS = 32
_UNDER_THE_ROOF = 0.9
"""The share of a site's height at which a cut still takes its roof off."""
_ENOUGH = 0.4
"""A subject shows if this share of it does. So half of a wall is enough."""
_NEARLY = 0.95
"""A view is as good as the best if it shows this much of what that does."""
_SCREENING_POINTS, _FEWEST_PROBES, _MOST_PROBES = 40_000, 20, 1000


def camera(yaw: float) -> Floats:
    """Rows: to the right, upwards, and towards the eye."""
    (sy, sp), (cy, cp) = np.sin([yaw, PITCH]), np.cos([yaw, PITCH])
    return np.array([[cy, sy, 0], [-sy * sp, cy * sp, cp], [sy * cp, -cy * cp, sp]])


def opening(
    sample: ViewSample, subjects: Sequence[Floats], gap_m: float
) -> tuple[float | None, float]:
    """Return the height of the cut, if there is one, and the yaw.

    ``subjects`` are (2, 3) boxes, each of which counts for more than all that follow it.
    ``gap_m`` is the usual gap between the points.
    """
    usual_z = _roof_cut(sample)
    if not subjects:
        return usual_z, YAW
    low_z, high_z = sample.box[:, 2]
    headroom = gap_m / sample.view.metres_per_unit[2]
    open_z = low_z + _UNDER_THE_ROOF * (high_z - low_z)
    tops_z = sorted(box[1, 2] + headroom for box in subjects)
    others_z = sorted({min(top_z, most_z) for top_z in tops_z for most_z in (open_z, high_z)})
    cuts_z = [usual_z, *(math.ceil(100 * z) / 100 for z in others_z if z < high_z), None]
    views = list(product(dict.fromkeys(cuts_z), (YAW + n * math.pi / 2 for n in (0, -1, 1, 2))))

    sight, weights, scores = _Sight(sample, subjects, gap_m), 0.4 ** np.arange(len(subjects)), []
    for view in views:
        scores.append(np.average(np.minimum(sight.shares(*view) / _ENOUGH, 1), weights=weights))
        if scores[-1] >= _NEARLY:
            return view
    return views[int(np.argmax(np.array(scores) >= _NEARLY * max(scores)))]


class _Sight:
    def __init__(self, sample: ViewSample, subjects: Sequence[Floats], gap_m: float) -> None:
        screens = sample.even.xyz[:_SCREENING_POINTS]
        probes = [_probes(sample.view.xyz, box) for box in subjects]
        self._xyz = np.concatenate([screens, *probes])
        self._owners = np.repeat(range(len(probes) + 1), [len(screens), *map(len, probes)])
        cell_m = gap_m * math.sqrt(len(sample.even) / len(screens))
        self._cells = (self._xyz - sample.box.mean(0)) * sample.view.metres_per_unit / cell_m

    def shares(self, cut_z: float | None, yaw: float) -> Floats:
        """How much of each subject is neither cut away nor behind other points."""
        kept = self._xyz[:, 2] <= (np.inf if cut_z is None else cut_z)
        if not kept.any():
            return np.zeros(self._owners[-1])
        places, owners = self._cells[kept] @ camera(yaw).T, self._owners[kept]
        cells, distinct = number_keys(np.floor(places[:, :2]).astype(np.int64))
        nearest = group_maxima(cells, np.where(owners, -np.inf, places[:, 2]), len(distinct))
        # A slanted surface fills some depth within one cell.
        seen = places[:, 2] >= nearest[cells] - 3
        totals = np.bincount(self._owners)
        return (np.bincount(owners, seen, len(totals)) / totals)[1:]


def _probes(xyz: Floats, box: Floats) -> Floats:
    """What vanished has no points, so places all over its box stand for it."""
    own = xyz[((xyz >= box[0]) & (xyz <= box[1])).all(1)]
    if len(own) >= _FEWEST_PROBES:
        return own[:_MOST_PROBES]
    return np.array(list(product(*np.linspace(box[0], box[1], 3).T)))


def _roof_cut(sample: ViewSample) -> float | None:
    """A site is roofed if most of its plan has points both near the top and near the bottom."""
    low, high = sample.box
    places = (sample.even.xyz[:100_000] - low) / np.maximum(high - low, 1e-9)
    places = places[((places >= 0) & (places <= 1)).all(1)]
    cells = (places[:, :2] * _ROOF_CELLS).astype(np.intp) @ [1, _ROOF_CELLS + 1]
    upper, lower = np.unique(cells[places[:, 2] > 0.6]), np.unique(cells[places[:, 2] < 0.4])
    if len(np.intersect1d(upper, lower)) <= 0.6 * len(np.unique(cells)):
        return None
    return round(float(low[2] + 0.5 * (high[2] - low[2])), 2)
