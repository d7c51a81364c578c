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

    Two visits are independent if their numbers are ``apart``, or further. A point with no normal
    follows the others of its cell, and one with a visit of -1 is not marked.
    """
    flat, found = (
        np.flatnonzero(~np.isnan(normals[:, 0]) & (visits >= 0)),
        np.zeros(len(cells), bool),
    )
    if not len(flat):
        return found
    xyz_m, normals, own = xyz_m[flat], normals[flat], visits[flat]
    faces = number_pairs(cells[flat], abs(normals).argmax(1).astype(np.int32))[0]
    parts, face_of, visit_of = number_pairs(faces, own)
    counts, means_m = np.bincount(parts), group_means(parts, xyz_m, len(face_of))
    order = np.lexsort((visit_of, -counts, face_of))
    starts, sizes = np.searchsorted(face_of[order], faces), np.bincount(face_of)[faces]
    for rank in range(_TRIED):
        rows = np.flatnonzero(~found[flat] & (sizes > rank))
        other = order[starts[rows] + rank]
        offsets_m = means_m[other] - xyz_m[rows]
        on_it = abs(dot(offsets_m, normals[rows])) < _NOISES * noise_m[flat[rows]] + _TILT * length(
            offsets_m
        )
        independent = (abs(visit_of[other] - own[rows]) >= apart) & (counts[other] >= _LEAST_POINTS)
        found[flat[rows]] = on_it & independent
    shares = group_means(cells[flat], found[flat].astype(float), cells.max() + 1)
    rest = np.setdiff1d(np.flatnonzero(visits >= 0), flat, assume_unique=True)
    found[rest] = shares[cells[rest]] > 0.5
    return found
