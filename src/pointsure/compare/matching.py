"""Distances from a scan to a reference, telling what the reference never saw from what is wrong.

A scan point is a *suspect* if its foot on the reference is far better explained by other scan
points: the reference saw those, and perhaps not this one. A lone suspect is an outlier, and so
an error. A crowd of them is a surface that the reference did not see, unless it is noise or a
doubled sheet.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.compare.references import Reference, Surface, dot, length
from pointsure.core.threads import run_in_chunks
from pointsure.spatial.index import PointIndex
from pointsure.spatial.nearest import visit_neighbourhoods
from pointsure.spatial.tree import Floats, Rows, Tree, snapped

Mask = NDArray[np.bool_]

MATCHED, UNSEEN, OUT_OF_REACH = 0, 1, 2

VOTERS = 100
_RIVALS = 8
_UNSEEN_SHARE, _LONE_SHARE = 0.4, 0.7
_DOUBLED_MAX_M = 0.08
"""A sheet this near the reference is taken for a doubled surface, not for a wall's far side."""
_BATCH_POINTS = 2**14


class Matches(NamedTuple):
    distance_m: Floats
    """To the foot, for unseen points too. NaN when out of reach."""
    status: NDArray[np.uint8]


def match(
    given: Tree, wanted: Mask, scan: PointIndex, reference: Reference, reach_m: float
) -> Matches:
    """Match the wanted points of ``given``, which also holds their ``VOTERS`` nearest neighbours.

    ``wanted`` and the result are in tree order, and the result is valid for wanted points only.
    """
    size = len(given)
    to_foot_m, distance_m = np.empty((size, 3), np.float32), np.empty(size)
    status, suspect, square_on = (
        np.empty(size, np.uint8),
        np.empty(size, bool),
        np.empty(size, bool),
    )

    def examine(start: int, stop: int) -> None:
        batch = slice(start, stop)
        points = given.xyz_at(batch)
        offset_m, ends = reference.feet(points, reach_m)
        to_foot_m[batch], distance_m[batch] = offset_m, length(offset_m)
        status[batch] = np.where(np.isnan(offset_m[:, 0]), OUT_OF_REACH, ends * UNSEEN)
        suspect[batch], square_on[batch] = _suspects(points, offset_m, scan, reference)

    def vote(centres: Rows, neighbours: Rows) -> None:
        crowded = np.count_nonzero(suspect[neighbours], axis=1) >= _UNSEEN_SHARE * voters
        centres, neighbours = centres[crowded], neighbours[crowded, ::3]
        # Over a doubled surface, every suspect has nearly the same offset to its foot.
        among = (suspect[neighbours] | (neighbours == centres[:, None]))[:, :, None]
        slip = to_foot_m[neighbours].var(1, where=among).sum(1)
        offsets_m = given.xyz_at(neighbours) - given.xyz_at(centres)[:, None]
        doubled = slip < 0.2 * offsets_m.var(1, where=among).sum(1)
        doubled &= square_on[neighbours].mean(1, where=among[:, :, 0]) > 0.5
        status[centres[~(doubled & (distance_m[centres] < _DOUBLED_MAX_M))]] = UNSEEN

    run_in_chunks(examine, size, _BATCH_POINTS)
    suspect |= status != MATCHED
    voters = min(VOTERS, size)
    if suspect.any():
        visit_neighbourhoods(given, voters, vote, wanted & (status == MATCHED))
    return Matches(distance_m, status)


def far_off(spots: Floats, scan: PointIndex, reference: Reference, reach_m: float) -> Mask:
    """Of points that are out of reach, mark those that would be errors were the reach longer.

    They stand square over the reference, and are lone outliers or all that the scan has there.
    """
    to_foot_m, ends = reference.feet(spots, np.inf)
    rivalled = _occupied(scan, spots, to_foot_m, _RIVALS, length(to_foot_m) / 2)
    around_m = np.nan_to_num(scan.nearest(spots, 2 * _RIVALS, np.inf))
    around = _moved(spots.repeat(2 * _RIVALS, 0), around_m.reshape(-1, 3))
    reached = np.isfinite(reference.feet(around, reach_m)[0][:, 0]).reshape(around_m.shape[:2])
    lone = reached.mean(1) >= _LONE_SHARE
    return ~ends & _square_on(to_foot_m, reference.surface(spots)) & (lone | ~rivalled)


def _suspects(
    points: Floats, to_foot_m: Floats, scan: PointIndex, reference: Reference
) -> tuple[Mask, Mask]:
    """Mark the suspects, and the points that stand square over the reference, not past its rim."""
    distance_m = length(to_foot_m)
    rows, rivalled = np.flatnonzero(distance_m > 0), np.zeros(len(points), bool)
    rivalled[rows] = _occupied(scan, points[rows], to_foot_m[rows], _RIVALS, distance_m[rows] / 2)
    rows = np.flatnonzero(rivalled | (distance_m > _DOUBLED_MAX_M))
    surface = reference.surface(points[rows])
    suspect, square_on = np.zeros(len(points), bool), np.ones(len(points), bool)
    square_on[rows] = _square_on(to_foot_m[rows], surface)
    # A point between those of a sparse reference lies on what the reference saw.
    suspect[rows] = (distance_m[rows] > surface.spacing_m) & (rivalled | ~square_on)[rows]
    rows = np.flatnonzero(suspect & square_on)
    suspect[rows] = ~_in_noise(points[rows], to_foot_m[rows], scan, reference)
    return suspect, square_on


def _square_on(to_foot_m: Floats, surface: Surface) -> Mask:
    sideways_m = length(np.cross(to_foot_m, surface.normal))
    return sideways_m <= surface.spacing_m + 0.25 * length(to_foot_m)


def _in_noise(points: Floats, to_foot_m: Floats, scan: PointIndex, reference: Reference) -> Mask:
    """Noise fills the way to the foot with points, and reaches as far on the other side.

    Clutter may do both by chance, but then the point lies in a sheet of its own, not in a haze.
    """
    distance_m = length(to_foot_m)
    images = _moved(points, 2 * to_foot_m)
    to_twin_m = scan.nearest(images, 1, distance_m / 2)[:, 0]
    twins = _moved(images, np.nan_to_num(to_twin_m))
    back_m = reference.feet(twins, 2 * distance_m.max(initial=1e-3))[0]
    mirrored = np.isfinite(to_twin_m[:, 0]) & (dot(back_m, to_foot_m) < -0.5 * distance_m**2)
    in_sheet = _occupied(scan, points, 0 * to_foot_m, _RIVALS, distance_m / 10)
    return mirrored & ~in_sheet & _occupied(scan, points, to_foot_m / 2, 1, distance_m / 3)


def _occupied(
    scan: PointIndex, points: Floats, offset_m: Floats, count: int, radius_m: Floats
) -> Mask:
    """Whether a ball, some way off each point, holds ``count`` scan points."""
    return np.isfinite(scan.nearest(_moved(points, offset_m), count, radius_m)[:, -1, 0])


def _moved(points: Floats, offset_m: Floats) -> Floats:
    return snapped(points + snapped(offset_m))  # In two steps, to round alike at any origin.
