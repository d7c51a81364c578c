"""Two parallel sheets that may be the faces of one wall or slab, and no drift at all."""

from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.evidence.passes.motion import Bodies
from pointsure.evidence.passes.solving.agreement import LEAST_TIES, Comparison
from pointsure.evidence.passes.ties import ONE_SIDED
from pointsure.geometry.planes import PARALLEL

_THINNEST_SLAB_M, _THINNEST_WALL_M = 0.07, 0.03
"""Nothing that stands by itself is thinner. The second is the leaf of a door."""
_NEARLY_ALL = 0.9


class Sheets(NamedTuple):
    centre_m: Floats
    normal: Floats
    half_m: float
    """Both lie within this of the plane."""
    pass_number: int

    def hold(self, xyz_m: Floats) -> Mask:
        return abs((xyz_m - self.centre_m) @ self.normal) < self.half_m


def lone_sheets(found: Comparison, pass_of: Rows, bodies: Bodies, blind: Mask) -> list[Sheets]:
    """Find the passes whose move closes wide gaps in one plane, and no others.

    True drift would open the gaps of parallel surfaces elsewhere too. ``blind`` marks the windows
    whose scanner is not known. For the others, the ties have told the sides apart already.
    """
    planes, gaps = found.ties
    normals, centres_m = planes.normal[gaps.plane], planes.centre_m[gaps.plane]
    thinnest_m = np.where(abs(normals[:, 2]) > 0.5, _THINNEST_SLAB_M, _THINNEST_WALL_M)
    closed_m = abs(found.before_m) - abs(found.after_m)
    opened = np.flatnonzero(closed_m > np.maximum(thinnest_m / 3, 3 * found.sigma_m))
    sheets: list[Sheets] = []
    for number in np.unique(pass_of[blind]).tolist():
        ends = pass_of[gaps.first[opened]] == number, pass_of[gaps.second[opened]] == number
        if len(rows := opened[ends[0] != ends[1]]) < LEAST_TIES:
            continue
        normal = np.linalg.eigh(normals[rows].T @ normals[rows])[1][:, -1]
        centre_m, gap_m = np.median(centres_m[rows], axis=0), np.median(closed_m[rows])
        heights_m = (centres_m[rows] - centre_m) @ normal
        centre_m, heights_m = (
            centre_m + np.median(heights_m) * normal,
            heights_m - np.median(heights_m),
        )
        on_it = (abs(heights_m) < gap_m) & (abs(normals[rows] @ normal) > PARALLEL)
        if on_it.mean() < _NEARLY_ALL or gap_m < np.median(thinnest_m[rows]):
            continue
        windows = np.c_[gaps.first[rows], gaps.second[rows]]
        spreads_m = np.sqrt(normal @ bodies.covariance_m2 @ normal) + gap_m
        sides = ((bodies.centre_m - centre_m) @ normal / spreads_m)[windows]
        if np.median(sides.prod(1)) < (2 * ONE_SIDED) ** 2:  # Else both stood on one side of it.
            sheets.append(Sheets(centre_m, normal, 2 * float(gap_m), number))
    return sheets
