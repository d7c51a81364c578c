"""Distances from a scan to a reference, telling what the reference never saw from what is wrong.

A scan point's *foot* is its nearest point on the reference. The point is a *suspect* if the
foot is far better explained by other scan points: the reference saw those, and perhaps not
this one. A lone suspect is an outlier, and so an error. A crowd of them is a surface that the
reference did not see, unless it is noise or a doubled sheet.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from pointsure.geometry.index import PointIndex
from pointsure.geometry.neighbourhoods import visit_neighbourhoods
from pointsure.geometry.tree import STEPS_PER_M, Floats, Rows, Tree

MATCHED, UNSEEN, OUT_OF_REACH = 0, 1, 2

VOTERS = 100
_RIVALS = 8
_UNSEEN_SHARE = 0.4
_PLANE_POINTS = 16
_SPACING_RANK = 6
_DOUBLED_MAX_M = 0.08
"""A sheet this near the reference is taken for a doubled surface, not for a wall's far side."""
_BATCH_POINTS = 2**17


class Surface(NamedTuple):
    """The reference near some spots."""

    normal: Floats
    signed_m: Floats
    """The spot's distance along the normal."""
    spacing_m: Floats


class Reference(Protocol):
    def feet(self, spots: Floats, reach_m: float) -> tuple[Floats, NDArray[np.bool_]]:
        """The offset in metres to each foot, or NaN; and whether the reference is known to end."""

    def surface(self, spots: Floats) -> Surface: ...


@dataclass(frozen=True)
class CloudReference:
    index: PointIndex

    def feet(self, spots: Floats, reach_m: float) -> tuple[Floats, NDArray[np.bool_]]:
        return self.index.nearest(spots, 1, reach_m)[:, 0], np.zeros(len(spots), bool)

    def surface(self, spots: Floats) -> Surface:
        """Fit a plane to the nearest points. Its normal faces up; on a wall, east-north-east."""
        near = self.index.nearest(spots, _PLANE_POINTS, np.inf)
        near = np.where(np.isnan(near), near[:, :1], near)
        centre = near.mean(1)
        centred = near - centre[:, None]
        values, vectors = np.linalg.eigh(centred.transpose(0, 2, 1) @ centred)
        normal = vectors[:, :, 0].copy()
        # Points in a line fix no plane, so measure straight across to them.
        line = values[:, 1] <= 1e-6 * values[:, 2]
        axis = vectors[line, :, 2] * (values[line, 2:] > 0)
        across = centre[line] - axis * _dot(centre[line], axis)[:, None]
        normal[line] = across / np.maximum(_length(across), 1e-12)[:, None]
        facing = np.where(abs(normal[:, 2]) > 0.4, normal[:, 2], normal[:, :2] @ [0.9, 0.44])
        normal[facing < 0] *= -1
        spacing_m = np.sort(_length(near - near[:, :1]), axis=1)[:, _SPACING_RANK]
        return Surface(normal, -_dot(centre, normal), spacing_m)


class Matches(NamedTuple):
    distance_m: Floats
    """To the foot, for unseen points too. NaN when out of reach."""
    status: NDArray[np.uint8]


def match(
    given: Tree, wanted: NDArray[np.bool_], scan: PointIndex, reference: Reference, reach_m: float
) -> Matches:
    """Match the wanted points of ``given``, which also holds their ``VOTERS`` nearest neighbours.

    ``wanted`` and the result are in tree order, and the result is valid for wanted points only.
    """
    points = given.points
    to_foot_m, suspect = np.empty((len(points), 3), np.float32), np.empty(len(points), bool)
    distance_m, status = np.empty(len(points)), np.empty(len(points), np.uint8)
    for start in range(0, len(points), _BATCH_POINTS):
        batch = slice(start, start + _BATCH_POINTS)
        offset_m, ends = reference.feet(points[batch], reach_m)
        to_foot_m[batch], distance_m[batch] = offset_m, _length(offset_m)
        status[batch] = np.where(np.isnan(offset_m[:, 0]), OUT_OF_REACH, ends * UNSEEN)
        suspect[batch] = _suspects(points[batch], offset_m, scan, reference)
    suspect |= status != MATCHED

    def vote(centres: Rows, neighbours: Rows) -> None:
        crowded = np.count_nonzero(suspect[neighbours], axis=1) >= _UNSEEN_SHARE * voters
        centres, neighbours = centres[crowded], neighbours[crowded, ::3]
        # Over a doubled surface, every point has nearly the same offset to its foot.
        slip = to_foot_m[neighbours].var(1).sum(1)
        spread = (points[neighbours, :3] - points[centres, None, :3]).var(1).sum(1) / STEPS_PER_M**2
        doubled = (slip < 0.15 * spread) & (distance_m[centres] < _DOUBLED_MAX_M)
        status[centres[~doubled]] = UNSEEN

    voters = min(VOTERS, len(points))
    if suspect.any():
        visit_neighbourhoods(given, voters, vote, wanted & (status == MATCHED))
    return Matches(distance_m, status)


def _suspects(
    points: Floats, to_foot_m: Floats, scan: PointIndex, reference: Reference
) -> NDArray[np.bool_]:
    distance_m = _length(to_foot_m)

    def moved(rows: Any, times: float) -> Floats:
        spots = points[rows]
        spots[:, :3] += np.rint(times * STEPS_PER_M * to_foot_m[rows])
        return spots

    def occupied(rows: Any, times: float, count: int) -> NDArray[np.bool_]:
        return np.isfinite(scan.nearest(moved(rows, times), count, distance_m[rows] / 2)[:, -1, 0])

    rows = np.flatnonzero(distance_m > 0)
    rows = rows[occupied(rows, 1, _RIVALS)]
    surface = reference.surface(points[rows])
    # A point between those of a sparse reference lies on what the reference saw.
    between = distance_m[rows] <= surface.spacing_m
    # Noise scatters to both sides of a surface, so its mirror image has scan points too.
    noise = abs(_dot(to_foot_m[rows], surface.normal)) > 0.85 * distance_m[rows]
    noise[noise] = occupied(rows[noise], 2, _RIVALS // 2)
    suspect = np.zeros(len(points), bool)
    suspect[rows[~between & ~noise]] = True
    return suspect


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("...i,...i->...", a, b)


def _length(vectors: Floats) -> Floats:
    return np.sqrt(_dot(vectors, vectors))
