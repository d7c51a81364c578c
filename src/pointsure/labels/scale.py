"""The size of voxel or block that suits a set of clouds, from their spacing and extent."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.geometry.index import PointIndex
from pointsure.geometry.spacing import box_sides_m, radius_holding_m
from pointsure.geometry.tree import Tree, build_tree, snapped
from pointsure.labels.settings import SegmenterSettings

FINEST_M = 0.07
"""On a dense scan, finer voxels would leave the network too little of the surroundings."""
VOXELS_IN_BLOCK = 16
VOXELS_IN_UNIT = 64
_NEIGHBOURS, _SAMPLE, _CLOUDS = 10, 2000, 32


def checked_xyz_m(cloud: Cloud) -> Floats:
    if not len(cloud):
        raise InputError(f"{cloud.name} has no points. Export it again, with its points.")
    if not np.isfinite(xyz_m := cloud.xyz_m).all():
        raise InputError(f"{cloud.name} has coordinates that are NaN or infinite. Remove them.")
    # As tiles hold them, so that a point on a voxel's border falls the same way in both.
    return snapped(xyz_m)


def tree_spacing_m(tree: Tree) -> float:
    """Return the median distance to the 10th neighbour: a voxel that wide holds three points."""
    sample_m = tree.xyz_at(np.s_[:: 1 + len(tree) // _SAMPLE])
    return radius_holding_m(PointIndex.of(tree), sample_m, _NEIGHBOURS + 1)


def typical_spacing_m(clouds_m: Sequence[Floats]) -> float:
    some = clouds_m[:: 1 + len(clouds_m) // _CLOUDS]
    return float(np.median([tree_spacing_m(build_tree(xyz_m)) for xyz_m in some]))


def extent_m(xyz_m: Floats) -> float:
    """Return the longest side of the box around the points, without their strays."""
    return float(box_sides_m(xyz_m).max())


def with_scale(
    settings: SegmenterSettings, clouds_m: Sequence[Floats], spacing_m: float
) -> SegmenterSettings:
    """Fill in the side of a voxel or of a block, unless it is given."""
    if settings.whole_shapes or voxel_side_m(settings):
        return settings
    some = clouds_m[:: 1 + len(clouds_m) // _CLOUDS]
    extent = float(np.median([extent_m(xyz_m) for xyz_m in some]))
    side_m = max(spacing_m, min(FINEST_M, extent / 40), 1e-4)
    side_m = round(side_m, 1 - math.floor(math.log10(side_m)))
    if settings.backbone == "voxel":
        return replace(settings, voxel_m=side_m)
    return replace(settings, block_m=VOXELS_IN_BLOCK * side_m)


def voxel_side_m(settings: SegmenterSettings) -> float | None:
    """Return the voxel's side, or its like for a block. Whole shapes have no scale."""
    if settings.whole_shapes:
        return None
    if settings.backbone == "voxel":
        return settings.voxel_m
    return settings.block_m and settings.block_m / VOXELS_IN_BLOCK


def isolation_gap_m(settings: SegmenterSettings, spacing_m: float) -> float:
    """Return the gap that parts a point from a surface: two voxels of the size that suits it."""
    return 2 * max(spacing_m, min(FINEST_M, voxel_side_m(settings) or 0))


def unit_side_m(settings: SegmenterSettings) -> float | None:
    """Return the side of the blocks to hold out: about as far as the network sees."""
    side_m = voxel_side_m(settings)
    return side_m and VOXELS_IN_UNIT * side_m
