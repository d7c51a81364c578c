"""The normals that core points bring with them, and whether their signs can be trusted."""

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import NORMALS, Fields
from pointsure.engine.cutting import TiledCloud
from pointsure.geometry.index import nearest_neighbours
from pointsure.geometry.planes import PARALLEL
from pointsure.geometry.samples import SAMPLE_POINTS, drawn, in_lot_order
from pointsure.geometry.vectors import dot, length, unit

_NEIGHBOURS, _IN_PLANE = 5, 0.3
"""A neighbour lies on the same surface if the way to it rises by less than this sine."""
_MIXED_SHARE = 0.01
"""Oriented normals oppose their neighbours only here and there, as at the edge of a thin board."""


def own_normals(fields: Fields, size: int) -> Floats:
    """Return unit normals, or NaN for the points that have none."""
    if not all(name in fields for name in NORMALS):
        return np.full((size, 3), np.nan)
    normals = np.stack([fields[name] for name in NORMALS], 1).astype(float)
    with np.errstate(invalid="ignore"):
        return normals / length(normals)[:, None]


def survey_normals(core: TiledCloud) -> tuple[bool, bool]:
    """Say whether any point lacks a normal, and whether those on one surface face both ways."""
    lacking, parts = False, [np.empty((0, 6))]
    for number, tile in enumerate(zip(core.tiles.fields, core.tiles.sizes, strict=True)):
        normals = own_normals(*tile)
        known = np.isfinite(normals[:, 0])
        lacking |= not known.all()
        if known.any():
            tree = core.tiles.tree(number)
            sample = drawn(tree, SAMPLE_POINTS / core.point_count) & known[tree.order]
            parts.append(np.c_[tree.xyz_at(sample), normals[tree.order[sample]]])
    rows = np.concatenate(parts)
    if len(rows) < 2:
        return lacking, False
    xyz_m, normals = np.hsplit(rows[in_lot_order(rows[:, :3])], 2)
    near = nearest_neighbours(xyz_m, _NEIGHBOURS)[:, 1:]
    rises = dot(unit(xyz_m[near] - xyz_m[:, None]), normals[:, None])
    cosines = dot(normals[near], normals[:, None])[abs(rises) < _IN_PLANE]
    return lacking, bool(np.sum(cosines < -PARALLEL) > _MIXED_SHARE * np.sum(cosines > PARALLEL))
