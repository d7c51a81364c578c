"""The *loose* points of a tile: those that lie apart from the rest, and so may be strays.

A gap is wide only beside the spacing of the solids nearby. So a far wall that is sparse has none.
"""

import numpy as np

from pointsure.cleaning.solids import (
    BATCH,
    DENSE,
    GROUP,
    NEAR_SOLIDS,
    RING,
    UPRIGHT,
    Solids,
    edge_on,
    sheet_normals,
)
from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.cloud import Fields
from pointsure.core.threads import map_in_threads
from pointsure.geometry.cells import cell_keys
from pointsure.geometry.groups import group_maxima
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.index import (
    PointIndex,
    nearest_points,
    surely_crowded,
    visit_neighbourhoods,
)
from pointsure.geometry.patch import Patch
from pointsure.geometry.planes import planes_around
from pointsure.geometry.radius import points_in_cylinder
from pointsure.geometry.rays import Scanner
from pointsure.geometry.vectors import dot, length, unit

LOOSE, ALONE, SURE = range(3)
"""It only helps to show a wire; it is a stray unless it is on a wire; it is a stray."""

_FEW = 3
"""A point with fewer others near it is alone."""
_ALONE_SPACINGS, _ALONE_ANGLE = 8.0, 0.03
"""A point is alone if its gap is over so many spacings, and this share of the way to a solid."""
_FAR_M, _FAR_SPACINGS = 2.0, 20.0
"""Beyond both, nothing that hangs on a cable or stands on a thin pole is likely."""
_GROUP_GAP = 3.0
"""The gap round a group is so many times as wide as the group."""
_SPARSE, _SPARSE_RING = 2.0, 1.6 * RING
"""Low points and mixed pixels are looked for where the gaps to the third and the twelfth
neighbour are over so many spacings."""
_COVERED, _GROUND_SLOPE, _CANOPY_SPACINGS = 0.1, 0.25, 60.0
"""The sine at which neighbours lie above a point. Hidden ground may slope
away by so much, and lie so many spacings under its canopy."""
_LOW_BALL, _LOW_BALL_M, _LOW_SHARE = 4.0, 4.0, 0.3
"""A ball of so many gaps, and at least so large, must fit under a low point, with this share of
the gap to spare. So what hangs under a ceiling is no low point."""
_BEAM_SPACINGS, _MIXED_BEAMS, _MIXED_M, _SQUARELY = 1.5, 100.0, 2.0, 0.2
"""A beam is taken to be so wide, and to mix surfaces up to so many widths or metres apart."""
_EDGE_BEAMS = 3.0
"""The edge that a beam grazed has its neighbours within so many widths."""


def find_loose(solids: Solids, scanner: Scanner, patch: Patch) -> Fields:
    """List a tile's loose points, and count all its points in wide cells. It needs no halo."""
    tree, xyz_m = patch.tree, patch.tree.xyz_at(np.s_[:])
    spacings_m, ways_m = solids.near(xyz_m)
    limits_m = np.minimum(_SPARSE_RING * spacings_m, _FAR_M)
    crowded = surely_crowded(tree, GROUP + 1, limits_m)
    rings_m = np.where(crowded, limits_m, np.inf)

    def measure(centres: Rows, neighbours: Rows) -> None:
        rings_m[centres] = length(xyz_m[neighbours[:, -1]] - xyz_m[centres])

    if len(tree) > GROUP:
        visit_neighbourhoods(tree, GROUP + 1, measure, ~crowded)
    # At the rim of a tile a ring is too wide, but never too narrow.
    wanted = np.flatnonzero(rings_m > limits_m)
    fields = {name: values[patch.order[wanted]] for name, values in patch.fields.items()}
    scanner_m = scanner.of_points(fields, len(wanted))

    def judge(some: Integers) -> Integers:
        rows = wanted[some]
        given = xyz_m[rows], spacings_m[rows], ways_m[rows], scanner_m[some]
        return _states(patch.whole, solids, *given)

    batches = np.array_split(np.arange(len(wanted)), len(wanted) // BATCH + 1)
    states = np.concatenate(map_in_threads(judge, batches, share=0.5))
    loose = wanted[states >= 0]
    cells, keys = number_keys(cell_keys(xyz_m, solids.island_cell_m))
    listed = {"xyz_m": xyz_m[loose], "spacing_m": spacings_m[loose], "state": states[states >= 0]}
    # A heap of equal points, such as the zeros that stand for no return, is no thing.
    return listed | {"cells": keys, "counts": np.bincount(cells, rings_m > 0)}


def _states(
    whole: PointIndex,
    solids: Solids,
    xyz_m: Floats,
    spacings_m: Floats,
    ways_m: Floats,
    scanner_m: Floats,
) -> Integers:
    """How sure it is that each point is a stray, or -1 if it is not even loose."""
    around_m = np.nan_to_num(whole.nearest(xyz_m, GROUP + 1, np.inf))
    gaps_m, normals = length(around_m), sheet_normals(around_m)
    on_sheet = normals.any(1)
    limits_m = np.maximum(_ALONE_SPACINGS * spacings_m, _ALONE_ANGLE * ways_m)
    far_m = max(_FAR_M, _FAR_SPACINGS * solids.usual_m)
    round_group_m = (gaps_m[:, 1:] * (gaps_m[:, 1:] > _GROUP_GAP * gaps_m[:, :-1])).max(1)
    alone = ((gaps_m[:, _FEW] > limits_m) & ~on_sheet) | (round_group_m > far_m)

    sparse = (gaps_m[:, [_FEW, -1]] > np.outer(spacings_m, [_SPARSE, _SPARSE_RING])).all(1)
    covered = np.flatnonzero(
        ((sparse & (abs(normals[:, 2]) < UPRIGHT)) | alone)
        & (unit(around_m.mean(1))[:, 2] > _COVERED)
    )
    low, may_be_ground = _beneath(
        whole, solids, xyz_m[covered], around_m[covered], spacings_m[covered]
    )
    alone[covered[may_be_ground]] = False
    alone |= round_group_m > max(_FAR_M, _CANOPY_SPACINGS * solids.usual_m)

    states = np.where(alone, ALONE, np.where(gaps_m[:, -1] > limits_m, LOOSE, -1))
    rows = np.flatnonzero(sparse & edge_on(normals, xyz_m, scanner_m))
    states[rows[_are_mixed(whole, xyz_m[rows], spacings_m[rows], scanner_m[rows])]] = SURE
    states[covered[low]] = SURE
    return states


def _beneath(
    whole: PointIndex, solids: Solids, xyz_m: Floats, around_m: Floats, spacings_m: Floats
) -> tuple[Mask, Mask]:
    """Of points that have others above them, mark the low points, and those that may be ground.

    The few returns from the ground under a canopy are alone too, and are the most wanted of all.
    """
    ups, gaps_m = unit(around_m[:, _FEW:].mean(1)), length(around_m[:, _FEW])
    above = planes_around(whole, xyz_m + around_m[:, -1])
    buried = above.flat & (above.variances_m2[:, 0] < (DENSE * spacings_m) ** 2)
    if solids.floors:
        floors_m = PointIndex.of(solids.floors).nearest(xyz_m, NEAR_SOLIDS, np.inf)
        least_m = gaps_m[:, None] / 2 + _GROUND_SLOPE * length(floors_m[..., :2])
        buried |= (floors_m[..., 2] > least_m).all(1)
    radii_m, lowest = np.maximum(_LOW_BALL * gaps_m, _LOW_BALL_M), np.zeros(len(xyz_m), bool)
    for up in np.array([0.0, 0.0, 1.0]), ups:
        ways_m = nearest_points(solids.tree, xyz_m - radii_m[:, None] * up)[0][:, 0]
        lowest |= ways_m > radii_m + _LOW_SHARE * gaps_m
    aloft = unit(PointIndex.of(solids.tree).nearest(xyz_m, 1, np.inf)[:, 0])[:, 2] < -UPRIGHT
    return buried & lowest & (ups[:, 2] > UPRIGHT), ~(buried | aloft)


def _are_mixed(whole: PointIndex, xyz_m: Floats, spacings_m: Floats, scanner_m: Floats) -> Mask:
    """Mark the points whose beam had grazed an edge, and would have gone on to a surface."""
    ways, mixed = unit(xyz_m - scanner_m), np.zeros(len(xyz_m), bool)
    widths_m = np.exp2(np.round(2 * np.log2(_BEAM_SPACINGS * spacings_m)) / 2)
    for width_m in np.unique(widths_m):
        rows, depth_m = np.flatnonzero(widths_m == width_m), min(_MIXED_BEAMS * width_m, _MIXED_M)
        near = points_in_cylinder(whole, xyz_m[rows], ways[rows], width_m, depth_m)
        owners = np.repeat(np.arange(len(rows)), np.diff(near.starts))
        along_m = dot(near.offsets_m, ways[rows][owners])
        before_m, behind_m = group_maxima(owners, np.c_[-along_m, along_m], len(rows)).T
        between = np.minimum(before_m, behind_m) > _SPARSE * width_m
        rows, before_m, behind_m = rows[between], before_m[between], behind_m[between]
        edge = planes_around(whole, xyz_m[rows] - before_m[:, None] * ways[rows])
        back = planes_around(whole, xyz_m[rows] + behind_m[:, None] * ways[rows])
        solid = edge.variances_m2.sum(1) < (_EDGE_BEAMS * width_m) ** 2
        solid &= edge.flat | (edge.scatter_m < width_m / 3)
        mixed[rows] = solid & back.flat & (abs(dot(back.normals, ways[rows])) > _SQUARELY)
    return mixed
