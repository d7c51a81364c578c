"""Descriptions of local shape that no rigid motion changes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pointsure.core.arrays import Complexes, Floats
from pointsure.core.jit import kernel
from pointsure.core.notices import check_cancelled
from pointsure.geometry.index import PointIndex
from pointsure.geometry.radius import planes_in_radius
from pointsure.geometry.vectors import dot
from pointsure.registration.surface import CellSurface

RADIUS_CELLS = 5.0
RINGS, ORDERS = 4, 4

_LEAST_POINTS = 20
_BATCH = 4096


class Described(NamedTuple):
    xyz_m: Floats
    frames: Floats
    """(n, 3, 3): two tangents and the normal, as rows. Most neighbours lie above the place."""
    descriptors: NDArray[np.float32]


def describe(surface: CellSurface, most: int, random: np.random.Generator) -> Described:
    """Describe up to ``most`` places, from the half of the surface that is least like a plane.

    In rings round a place, two things are expanded in angular harmonics: the height over its
    plane, and how the normals lean. Unlike a histogram, they keep roughness that is only a small
    share of the radius.
    """
    index, radius_m = PointIndex.of(surface.tree), RADIUS_CELLS * surface.cell_m
    xyz_m = surface.xyz_m[surface.tree.order]
    xyz_m = xyz_m[np.sort(random.permutation(len(xyz_m))[: 2 * most])]
    wide, narrow = (planes_in_radius(index, xyz_m, share * radius_m) for share in (1, 0.5))
    relief = np.where(wide.counts >= _LEAST_POINTS, wide.variances_m2[:, 2], -1)
    kept = (relief >= max(np.median(relief), 0)) & np.isfinite(narrow.normals[:, 0])
    xyz_m, normals = xyz_m[kept], narrow.normals[kept]
    normals[dot(wide.centroid_m[kept], normals) < 0] *= -1
    frames = _frames(normals)
    return Described(xyz_m, frames, _invariants(harmonics(surface, xyz_m, frames)))


def harmonics(surface: CellSurface, xyz_m: Floats, frames: Floats) -> Complexes:
    """(n, 2, RINGS, ORDERS). Order 0 is a ring's mean, and the others are taken about it."""
    sums, radius_m = (
        np.zeros((len(xyz_m), 3, RINGS, ORDERS), complex),
        RADIUS_CELLS * surface.cell_m,
    )
    # This tree lists pairs unsorted, which is several times faster than nearest first.
    others, places = KDTree(surface.xyz_m / radius_m, balanced_tree=False), xyz_m / radius_m
    for start in range(0, len(xyz_m), _BATCH):
        check_cancelled()
        part = slice(start, start + _BATCH)
        near = KDTree(places[part]).sparse_distance_matrix(others, 1, output_type="ndarray")
        pairs = np.c_[near["i"] + start, near["j"]]
        _add_waves(pairs, places, frames, others.data, surface.normals, sums)
    waves = sums / sums[:, :1, :, :1].real.clip(1e-9)
    found = waves[:, 1:]
    found[..., 1:] -= found[..., :1] * waves[:, :1, :, 1:]
    return found


def _frames(normals: Floats) -> Floats:
    first = np.cross(normals, np.eye(3)[abs(normals).argmin(1)])
    first /= np.linalg.norm(first, axis=1, keepdims=True)
    return np.stack([first, np.cross(normals, first), normals], axis=1)


def _invariants(found: Complexes) -> NDArray[np.float32]:
    """A turn about the normal changes the phases, but not their differences from ring to ring."""
    waves = found[..., 1:]
    links = waves[:, 0, 1:] * waves[:, 0, :-1].conj()
    links /= np.sqrt(abs(links)) + 1e-12
    parts = found[..., 0].real, abs(waves), links.real, links.imag
    columns = [part.reshape(len(part), int(np.prod(part.shape[1:]))) for part in parts]
    return np.hstack(columns).astype(np.float32)


@kernel
def _add_waves(
    pairs: NDArray[np.int64],
    places: Floats,
    frames: Floats,
    others: Floats,
    normals: Floats,
    sums: Complexes,
) -> None:
    """Sum each neighbour's waves: as they are, times its height, and times its lean."""
    for row in range(len(pairs)):
        place, other = pairs[row, 0], pairs[row, 1]
        x = y = height = cosine = 0.0
        for axis in range(3):
            arm = others[other, axis] - places[place, axis]
            x += arm * frames[place, 0, axis]
            y += arm * frames[place, 1, axis]
            height += arm * frames[place, 2, axis]
            cosine += normals[other, axis] * frames[place, 2, axis]
        turn = complex(x, y) * (1 / np.sqrt(x * x + y * y + 1e-18))
        lean = np.sqrt(max(1 - cosine * cosine, 0.0))
        # Each point is shared between the two nearest rings, and fades out at the rim.
        position = np.sqrt(x * x + y * y + height * height) * (RINGS + 1) - 1
        for ring in range(max(int(position), 0), min(int(position) + 2, RINGS)):
            wave = complex(max(1 - abs(position - ring), 0.0))
            for order in range(ORDERS):
                sums[place, 0, ring, order] += wave
                sums[place, 1, ring, order] += wave * height
                sums[place, 2, ring, order] += wave * lean
                wave *= turn
