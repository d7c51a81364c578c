"""The *solids*: a sample of the points on real surfaces, which gives the spacing to expect."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.core.cloud import Fields
from pointsure.core.threads import map_in_threads
from pointsure.evidence.probes import pick
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.index import (
    nearest_neighbours,
    nearest_points,
)
from pointsure.geometry.patch import Patch
from pointsure.geometry.planes import fit_planes
from pointsure.geometry.rays import Scanner
from pointsure.geometry.samples import drawn, in_lot_order
from pointsure.geometry.spacing import rounded_side_m
from pointsure.geometry.tree import Tree, build_tree
from pointsure.geometry.vectors import dot, length, unit

GROUP = 12
"""A group of more points is a thing, unless it flies high above everything."""
RING = math.sqrt(GROUP / math.pi)
"""On a surface, a point's twelfth neighbour lies so many spacings away."""
DENSE, NEAR_SOLIDS = 2.0, 5
"""A point that is on no sheet is solid if its spacing is under so many of the usual."""
UPRIGHT = 0.7
BATCH = 2**13

_CELL_SPACINGS, _EDGE_ON = 8.0, 0.05
_ISLAND_M, _ISLAND_SPACINGS = 2.0, 10.0


def draw_solids(scanner: Scanner, share: float, patch: Patch) -> Fields:
    """Draw a share of a tile's points, with the spacing round each."""
    positions = np.flatnonzero(drawn(patch.tree, share))
    xyz_m, fields = patch.tree.xyz_at(positions), pick(patch.fields, patch.order[positions])

    def measure(some_m: Floats) -> tuple[Floats, Floats]:
        around_m = np.nan_to_num(patch.whole.nearest(some_m, GROUP + 1, np.inf))
        return length(around_m[:, -1]) / RING, sheet_normals(around_m)

    parts = map_in_threads(measure, np.array_split(xyz_m, len(xyz_m) // BATCH + 1))
    spacings_m, normals = map(np.concatenate, zip(*parts, strict=True))
    normals[edge_on(normals, xyz_m, scanner.of_points(fields, len(xyz_m)))] = 0
    return {"xyz_m": xyz_m, "spacing_m": spacings_m, "normal": normals}


@dataclass(frozen=True, eq=False)
class Solids:
    tree: Tree
    spacings_m: Floats
    usual_m: float
    floors: Tree | None
    """Those that lie on level sheets."""

    @classmethod
    def of(cls, sample: Fields) -> Self | None:
        """Take what ``draw_solids`` gave. None if it shows no spacing, as in a tiny cloud."""
        rows = in_lot_order(sample["xyz_m"])
        if not len(rows := rows[sample["spacing_m"][rows] > 0]):
            return None
        usual_m = float(np.median(sample["spacing_m"][rows]))
        spacings_m = sample["spacing_m"][rows]
        # A few strays and a far patch of ground may lie in one plane, but its points are closer.
        near_m = np.median(
            spacings_m[nearest_neighbours(sample["xyz_m"][rows], 2 * NEAR_SOLIDS)], 1
        )
        on_sheet = sample["normal"][rows].any(1) & (spacings_m <= DENSE * near_m)
        rows = rows[on_sheet | (spacings_m <= DENSE * usual_m)]
        xyz_m, level = sample["xyz_m"][rows], abs(sample["normal"][rows, 2]) > UPRIGHT
        # A few leaves lie in a plane by chance.
        level &= level[nearest_neighbours(xyz_m, NEAR_SOLIDS)].all(1)
        floors = build_tree(xyz_m[level]) if level.any() else None
        return cls(build_tree(xyz_m), sample["spacing_m"][rows], usual_m, floors)

    @property
    def island_cell_m(self) -> float:
        return rounded_side_m(max(_ISLAND_M, _ISLAND_SPACINGS * self.usual_m))

    def near(self, xyz_m: Floats) -> tuple[Floats, Floats]:
        """Return the spacing of the solids nearest to each place, and the way to the first."""
        side_m = rounded_side_m(_CELL_SPACINGS * self.usual_m)
        cells, indices = number_keys(cell_indices(xyz_m, side_m))
        count = min(NEAR_SOLIDS, len(self.tree))
        ways_m, rows = nearest_points(self.tree, (indices + 0.5) * side_m, count)
        return np.median(self.spacings_m[rows], axis=1)[cells], ways_m[cells, 0]


def edge_on(normals: Floats, xyz_m: Floats, scanner_m: Floats) -> Mask:
    """Mixed pixels along an edge form a veil, which is a sheet that the scanner sees edge-on."""
    return abs(dot(normals, unit(xyz_m - scanner_m))) < _EDGE_ON


def sheet_normals(around_m: Floats) -> Floats:
    """The normal of each point that lies among its neighbours and in their plane, or zeros."""
    planes = fit_planes(around_m[:, 1:])
    width_m = np.sqrt(planes.variances_m2[:, 1])
    in_plane = abs(dot(planes.centroid_m, planes.normals)) < 3 * planes.scatter_m + width_m / 10
    on_sheet = planes.flat & in_plane & (length(planes.centroid_m) < 3 * width_m)
    return np.where(on_sheet[:, None], planes.normals, 0)
