"""Noticing that one cloud contains the other, to the rounding of their files.

Each cloud's rounding is read from its coordinates, so it is found in any format and unit, and
after any conversion. Points that coincide prove a copy only where chance cannot explain them:
two dense scans on one coarse grid share most of their points too.
"""

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.evidence.reference.averages import are_averages
from pointsure.evidence.reference.references import CloudReference
from pointsure.geometry.tree import snapped
from pointsure.geometry.vectors import length
from pointsure.stats.metrics import LEVEL

_NEIGHBOURS = 32
_FEW_POINTS, _SPARSE_POINTS = 20, 2
_EQUAL_SHARE = 0.99
_LEAST_ROUNDING_M = 1e-5
"""Coordinates that show no grid have still been through 32-bit floats."""


def is_copy(scan: CloudReference, reference: CloudReference, matched_m: Floats) -> bool:
    """``matched_m`` is a sample of the overlap, which shows two crops of one cloud for copies."""
    return (
        _contained(matched_m, scan, reference)
        or _contained(scan.sample_m, scan, reference)
        or _contained(reference.sample_m, reference, scan)
    )


def is_moved_copy(
    scan: CloudReference, reference: CloudReference, matched_m: Floats, within_m: float
) -> bool:
    """After a turn no grid shows. Then a point has its copy close by, and no other point."""
    for sample_m, whole in ((matched_m, reference), (reference.sample_m[:2000], scan)):
        first_m, second_m = np.linalg.norm(whole.index.nearest(sample_m, 2, np.inf), axis=2).T
        if np.mean(first_m <= within_m) >= LEVEL and np.median(second_m) > 3 * np.median(first_m):
            return True
    return False


def is_averaged(
    scan: CloudReference,
    reference: CloudReference,
    matched_m: Floats,
    within_m: float = 0.0,
    axes: Floats | None = None,
) -> bool:
    """Whether one cloud is the other, thinned to centroids or smoothed.

    After a registration, rounding and the pose's error together amount to ``within_m`` at most,
    and the columns of ``axes`` are those of the reference's own frame.
    """
    steps_m = _step_m(scan.sample_m) + _step_m(reference.sample_m)
    # Most points move by less than half of what rounding may do.
    rounding_m = max(float(length(steps_m)) / 4, within_m / 2, _LEAST_ROUNDING_M)
    frames = [np.eye(3)] if axes is None else [np.eye(3), axes]
    closest_m = snapped(matched_m + reference.offsets(matched_m, np.inf))
    # A point that is closest to many counts once, and the order stays a random one.
    closest_m = closest_m[np.sort(np.unique(closest_m, axis=0, return_index=True)[1])]
    if are_averages(closest_m, reference, scan, rounding_m, frames):
        return True
    return are_averages(matched_m, scan, reference, rounding_m, frames)


def _contained(sample_m: Floats, part: CloudReference, whole: CloudReference) -> bool:
    """Whether a sample of ``part`` is made of points of ``whole``."""
    own_step_m, step_m = _step_m(part.sample_m), _step_m(whole.sample_m)
    # The least rounding is that of 32-bit floats, whose step grows with the coordinate.
    least_m = np.clip(abs(sample_m).max(0) * 2.0**-24, 1e-6, 1e-4)

    def count(offsets_m: Floats, width_m: Floats | float) -> NDArray[np.intp]:
        """Count the points that lie strictly inside a box round each point of the sample."""
        return (abs(offsets_m) < np.maximum(0.4999 * width_m, least_m)).all(2).sum(1)

    rounding_m = own_step_m + step_m
    if (
        np.mean(count(whole.index.nearest(sample_m[:200], _NEIGHBOURS, np.inf), rounding_m) > 0)
        < 0.8
    ):
        return False
    offsets_m = whole.index.nearest(sample_m, _NEIGHBOURS, np.inf)
    coinciding = count(offsets_m, rounding_m)
    sparse = coinciding[count(offsets_m, 3 * rounding_m) <= _SPARSE_POINTS]
    if len(sparse) >= _FEW_POINTS and min(np.mean(sparse > 0), np.mean(coinciding > 0)) >= LEVEL:
        return True
    if own_step_m.max() < step_m.max() / 2:
        return False
    # Where points fill the cells of the grid, only a copy has as many of them in each cell.
    own = count(part.index.nearest(sample_m, _NEIGHBOURS, np.inf), 0)
    equal = (count(offsets_m, own_step_m - step_m) <= own) & (own <= coinciding)
    telling = (own > 1) | (count(offsets_m, 0) > 0)
    return bool(len(own) >= _FEW_POINTS and telling.mean() > 0.5 and equal.mean() >= _EQUAL_SHARE)


def _step_m(sample_m: Floats) -> Floats:
    """Return the grid step along each axis: the least gap between two values."""
    gaps_m = [np.diff(np.unique(values)) for values in sample_m.T]
    steps_m = np.array([each.min(initial=np.inf) for each in gaps_m])
    # The few heights of a flat floor show no step of their own.
    shown = np.array([len(each) >= _FEW_POINTS for each in gaps_m])
    return np.where(shown, steps_m, steps_m.min() if shown.any() else 0.0)
