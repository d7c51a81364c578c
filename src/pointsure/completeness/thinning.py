"""Thinning a scan to one point in each cell, tile by tile."""

from functools import partial

import numpy as np

from pointsure.completeness.spacing import look_nearby
from pointsure.core.cloud import Fields
from pointsure.engine.inputs import CLASSES
from pointsure.engine.runner import Work
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_maxima
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.patch import Patch
from pointsure.geometry.rays import Scanner
from pointsure.geometry.samples import coordinate_hash, even_sample
from pointsure.geometry.spacing import extent_m, rounded_side_m
from pointsure.geometry.tree import build_tree

CELLS_IN_HOLE = 4
"""A hole must be so many cells wide to be found for certain."""
CELL_SHARE = 2 / 3
"""A surface has this share of a tilted cell's face for each cell that it cuts."""
WATER_CLASS = 9
"""As LAS numbers it."""

_SIDE_M = 0.5 / CELLS_IN_HOLE
_CELLS_ACROSS = 40
"""A small thing gets smaller cells."""
_LEAST_SIDE_M = 1e-4
_SPACINGS_IN_CELL = 1.4
"""In a sparse scan, smaller cells would thin nothing."""
_MOST_PLACES, _PROBES = 2_000_000, 4000
"""The first bounds the memory to about a gigabyte."""


def choose_side_m(work: Work) -> tuple[float, bool]:
    """Also return whether the cells had to be widened, for their number to be bounded."""
    index = work.cloud.index
    probes_m = even_sample(index, _PROBES)
    spacings_m = np.nan_to_num(look_nearby(index, probes_m).spacing_m)
    side_m = min(_SIDE_M, extent_m(probes_m) / _CELLS_ACROSS)
    dense_m = float(np.quantile(spacings_m, 0.25))
    wanted_m = side_m = rounded_side_m(max(side_m, _SPACINGS_IN_CELL * dense_m, _LEAST_SIDE_M))

    def place_count(side_m: float) -> float:
        kept = spacings_m**2 / (spacings_m**2 + CELL_SHARE * side_m**2)
        return work.cloud.point_count * float(kept.mean())

    while place_count(side_m) > _MOST_PLACES:
        side_m = rounded_side_m(1.2 * side_m)
    return side_m, side_m > wanted_m


def thin(work: Work, side_m: float, scanner: Scanner) -> Fields:
    """Return the point with the least lot in each cell, in an order that keeps near ones together.

    Each has ``xyz_m``, its cell's ``keys`` and ``counts``, ``water``, and ``scanner_m`` if known.
    """
    parts = work.apply("Thinning", "places", partial(_thin_patch, side_m, scanner)).joined()
    rows, parts["counts"] = _one_for_each_key(parts["keys"], parts["xyz_m"], parts["counts"])
    order = np.argsort(parts["keys"][rows])
    order = order[build_tree(parts["xyz_m"][rows[order]]).order]
    return {name: each[order if name == "counts" else rows[order]] for name, each in parts.items()}


def _thin_patch(side_m: float, scanner: Scanner, patch: Patch) -> Fields:
    xyz_m = np.ascontiguousarray(patch.tree.xyz_at(slice(None)))
    keys = tilted_keys(xyz_m, side_m)
    positions, counts = _one_for_each_key(keys, xyz_m, None)
    rows = patch.order[positions]
    fields = {name: values[rows] for name, values in patch.fields.items()}
    water = fields.get(CLASSES, np.zeros(len(rows))) == WATER_CLASS
    found = {"xyz_m": xyz_m[positions], "keys": keys[positions], "counts": counts, "water": water}
    return found | ({"scanner_m": scanner.of_points(fields, len(rows))} if scanner.is_known else {})


def _one_for_each_key(
    keys: np.ndarray, xyz_m: np.ndarray, counts: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    cells, distinct = number_keys(keys)
    ranks = -coordinate_hash(xyz_m)
    firsts = np.flatnonzero(ranks == group_maxima(cells, ranks, len(distinct))[cells])
    rows = np.empty(len(distinct), np.intp)
    rows[cells[firsts]] = firsts
    return rows, np.bincount(cells, counts).astype(np.float32)
