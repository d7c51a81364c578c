"""Which points a second, independent pass saw too."""

import numpy as np

from pointsure.core.arrays import Floats, Mask, Rows, Singles
from pointsure.geometry.groups import group_means
from pointsure.geometry.hashing import number_pairs
from pointsure.geometry.vectors import dot, length

_TRIED, _LEAST_POINTS = 4, 2
"""A point is tried against the fullest few visits to its cell that have so many points."""
_NOISES, _TILT = 4.0, 0.05
"""It is on their surface within so many noises, and this share of its distance from their mean."""


def confirmed(
    xyz_m: Floats, cells: Rows, visits: Rows, normals: Singles, noise_m: Floats, apart: int
) -> Mask:
    """Mark the mended (n, 3) points on whose surface another visit to their cell lies.

    Two visits are independent if their numbers are ``apart``, or further. At an edge there is no
    normal, and another visit to the edges in the cell is enough. A visit of -1 is none.
    """
    rows, found = np.flatnonzero(visits >= 0), np.zeros(len(cells), bool)
    if not len(rows):
        return found
    xyz_m, normals, own = xyz_m[rows], np.nan_to_num(normals[rows]), visits[rows]
    facings = np.where(normals.any(1), abs(normals).argmax(1), 3).astype(np.int32)
    faces = number_pairs(cells[rows], facings)[0]
    parts, face_of, visit_of = number_pairs(faces, own)
    counts, means_m = np.bincount(parts), group_means(parts, xyz_m, len(face_of))
    order = np.lexsort((visit_of, -counts, face_of))
    starts, sizes = np.searchsorted(face_of[order], faces), np.bincount(face_of)[faces]
    for rank in range(_TRIED):
        left = np.flatnonzero(~found[rows] & (sizes > rank))
        other = order[starts[left] + rank]
        offsets_m = means_m[other] - xyz_m[left]
        margins_m = _NOISES * noise_m[rows[left]] + _TILT * length(offsets_m)
        independent = (abs(visit_of[other] - own[left]) >= apart) & (counts[other] >= _LEAST_POINTS)
        found[rows[left]] = independent & (abs(dot(offsets_m, normals[left])) < margins_m)
    return found
