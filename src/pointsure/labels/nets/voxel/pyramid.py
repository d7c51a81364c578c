"""What the voxel network sees: features of voxels, and a graph on each coarser level.

Lengths are in voxels, and the inputs do not depend on the cloud's heading.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Mask, Singles
from pointsure.core.threads import map_in_threads, run_in_chunks
from pointsure.geometry.features import Recipe, visit_features
from pointsure.geometry.patch import Patch
from pointsure.labels.averages import average
from pointsure.labels.grid import cell_means, slab_limits, window_limits
from pointsure.labels.nets.voxel import surfaces
from pointsure.labels.nets.voxel.levels import (
    LEVEL_SIDES,
    LINK_INPUTS,
    PyramidLevel,
    build_levels,
    offsets,
    pillar_level,
    voxel_level,
)

ShapeFeatures = Literal["surfaces", "neighbourhoods"]
"""How a voxel's shape is described. Training takes ``surfaces``, which also gives its extent."""

CHANNEL_GROUPS = 4
"""The last features are the channels, and then their contrasts with three surroundings."""
WINDOW_WIDTHS = (1, 4, 16)
HALO_VOXELS = 64
STRAY_GAP = 2.5
"""A voxel whose fourth neighbour is more than this many voxels away sets no ground or ceiling."""

POINT_INPUTS = LINK_INPUTS + 2
_NEIGHBOURHOOD_SHAPES = (
    "linearity",
    "planarity",
    "scattering",
    "verticality",
    *(
        f"k{k}_{name}"
        for k in (10, 30, 100)
        for name in ("plane_distance_m", "roughness_m", "roundness", "off_centre", "level")
    ),
)
_HEIGHT_INPUTS = 2 * len(WINDOW_WIDTHS) + 2

_CHUNK = 4096


@dataclass(frozen=True)
class VoxelLayout:
    """What decides the network's inputs and layers."""

    channels: int
    lit: int
    """The first channels, which change with the light."""
    shape_features: ShapeFeatures = "surfaces"

    @property
    def shape_inputs(self) -> int:
        if self.shape_features == "surfaces":
            return surfaces.INPUTS
        return len(_NEIGHBOURHOOD_SHAPES)

    @property
    def inputs(self) -> int:
        geometry = self.shape_inputs + _HEIGHT_INPUTS + LINK_INPUTS + 2 * len(LEVEL_SIDES)
        return geometry + CHANNEL_GROUPS * self.channels


@dataclass
class Pyramid:
    levels: list[PyramidLevel]
    ground: Floats
    """The lowest z near each voxel, in a narrow and a wider window."""
    channels: Singles
    voxels: PyramidLevel
    pillars: PyramidLevel

    def point_inputs(self, voxel: Integers, xyz: Floats, channels: Singles) -> Singles:
        """Describe points by their place in their voxel, their height and their channels."""
        points = np.empty((len(xyz), POINT_INPUTS + channels.shape[1]), np.float32)
        level = self.levels[0]
        # ``take`` copies rows several times faster than indexing does.
        centres = level.finer.take(voxel, 0)
        normals = level.normals.take(level.parent.take(voxel), 0)
        offsets(xyz, np.arange(len(xyz)), centres, normals, 1.0, points)
        points[:, LINK_INPUTS:POINT_INPUTS] = _asinh(
            4 * (xyz[:, 2] - self.ground.take(voxel, 0).T)
        ).T
        points[:, POINT_INPUTS:] = channels
        return points

    def surroundings(self, voxel: Integers) -> tuple[Integers, Singles]:
        """Return the cell of each of these voxels' neighbours, and how each differs from it."""
        near = self.voxels.neighbours.take(voxel, 0)
        gaps = 2 * abs(self.channels.take(near, 0) - self.channels.take(voxel, 0)[:, None])
        return self.levels[0].parent.take(near), np.concatenate([self.voxels.edges(voxel), gaps], 2)


def build_pyramid(
    voxels: Floats, channels: Floats, cell_m: float, layout: VoxelLayout
) -> tuple[Pyramid, Singles]:
    """Describe voxels, given their centroids in units of ``cell_m`` and their mean channels."""
    features = np.empty((len(voxels), layout.inputs), np.float32)
    shape, heights, rest = np.split(features, np.cumsum([layout.shape_inputs, _HEIGHT_INPUTS]), 1)
    levels, singles = build_levels(voxels), channels.astype(np.float32)
    finest, pillars = voxel_level(levels), pillar_level(levels)
    if layout.shape_features == "surfaces":
        surfaces.describe(finest, levels, singles[:, : layout.lit], features)
        stray = _strays(finest)
    else:
        stray = _neighbourhood_shapes(voxels, cell_m, shape)
    ground = _heights(voxels, stray, heights)
    smooth = [average(level.centres, level.neighbours) for level in levels]
    ancestor, around = np.arange(len(voxels)), {}
    for depth, level in enumerate(levels[:3]):
        ancestor = level.parent[ancestor]
        if depth != 1:
            means = cell_means(channels, ancestor, len(level.centres))
            around[depth] = average(means, level.neighbours)

    def fill(start: int, stop: int) -> None:
        own, cell = slice(start, stop), np.arange(start, stop)
        columns, contrasts = [*levels[0].links(own).T], []
        for depth, level in enumerate(levels):
            cell = level.parent.take(cell)
            normals = level.normals.take(cell, 0)
            relief = np.einsum("ij,ij->i", voxels[own] - smooth[depth].take(cell, 0), normals)
            columns += [_asinh(4 * relief), np.abs(normals[:, 2])]
            if depth in around:
                contrasts += [*(channels[own] - around[depth].take(cell, 0)).T]
        contrasts += [*(singles[own] - average(singles, finest.neighbours[own])).T]
        rest[own] = np.array([*columns, *channels[own].T, *contrasts], np.float32).T

    run_in_chunks(fill, len(voxels), _CHUNK)
    return Pyramid(levels, ground, singles, finest, pillars), features


def _strays(voxels: PyramidLevel) -> Mask:
    fourth = voxels.centres.take(voxels.neighbours[:, 4], 0) - voxels.centres
    gap2 = np.einsum("ij,ij->i", fourth, fourth)
    return (gap2 > STRAY_GAP**2) | (gap2 == 0)


def _asinh(values: Floats | Singles) -> Singles:
    """NumPy's own runs in SIMD lanes only with AVX-512."""
    size = np.abs(values, dtype=np.float32, order="C")
    return np.copysign(np.log(size + np.sqrt(size * size + 1)), values, dtype=np.float32)


def _heights(voxels: Floats, stray: Mask, out: Singles) -> Floats:
    """Write each voxel's heights over the ground and under the ceiling. Return the ground."""
    tasks = [partial(slab_limits, voxels, WINDOW_WIDTHS[-1])]
    tasks += [partial(window_limits, voxels, width, ~stray) for width in WINDOW_WIDTHS]
    (floor, ceiling), *windows = map_in_threads(lambda task: task(), tasks)
    ground = np.empty((len(voxels), 2))

    def fill(start: int, stop: int) -> None:
        own = slice(start, stop)
        z = voxels[own, 2]
        lows = [np.maximum(low[own], floor[own]) for low, _ in windows]
        highs = [np.minimum(high[own], ceiling[own]) for _, high in windows]
        pairs = zip(lows, highs, strict=True)
        gaps = np.array([gap for low, high in pairs for gap in (z - low, high - z)], np.float32)
        out[own] = np.r_[_asinh(gaps), gaps[-2:].clip(-16, HALO_VOXELS) / 16].T
        ground[own, 0], ground[own, 1] = lows[:2]

    run_in_chunks(fill, len(voxels), _CHUNK)
    return ground


def _neighbourhood_shapes(voxels: Floats, cell_m: float, out: Singles) -> Mask:
    """Write the shapes of each voxel's neighbourhoods, and return which voxels are strays."""
    recipe, stray = Recipe("full", grid=False), np.empty(len(voxels), bool)
    columns = [recipe.names.index(name) for name in _NEIGHBOURHOOD_SHAPES]
    lengths = [name.endswith("_m") for name in _NEIGHBOURHOOD_SHAPES]

    def keep(rows: NDArray[np.int32], features: Singles) -> None:
        values = features.T[columns]
        values[np.isnan(values)] = 0
        values[lengths] = np.arcsinh(values[lengths] * np.float32(8 / cell_m)) / 2
        out[rows] = values.T.copy()
        stray[rows] = features[:, recipe.names.index("k4_radius_m")] > STRAY_GAP * cell_m

    visit_features(Patch.of(voxels * cell_m), recipe, keep)
    return stray
