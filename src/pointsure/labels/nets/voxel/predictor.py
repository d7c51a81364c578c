"""A trained voxel network, run without torch, whose import alone takes seconds.

It gives what ``network.VoxelNet`` gives in eval mode, from the same weights.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask, Singles
from pointsure.core.threads import map_in_threads, run_in_chunks
from pointsure.geometry.hashing import number_keys
from pointsure.labels.grid import Table, cell_means, cells
from pointsure.labels.nets.dense import DenseLayer, Weights, stored
from pointsure.labels.nets.passes import (
    CellView,
    DropoutMasks,
    Passes,
    VisitLogits,
    drops_after,
    point_keys,
)
from pointsure.labels.nets.voxel.levels import EDGE_INPUTS, LINK_INPUTS, PyramidLevel
from pointsure.labels.nets.voxel.mixing import Blend, graph_max
from pointsure.labels.nets.voxel.pyramid import (
    HALO_VOXELS,
    POINT_INPUTS,
    Pyramid,
    VoxelLayout,
    build_pyramid,
)
from pointsure.labels.nets.voxel.surfaces import shapes
from pointsure.labels.settings import SegmenterSettings

DEPTHS = (1, 2, 2, 2)
"""The graph convolutions on each level."""
PIECE_VOXELS = 1_300_000
"""The most to describe at once. Each takes about 600 bytes."""

_CHUNK, _CELLS = 4096, 1024  # Points and cells at a time: that stays in the cache.


def layer_widths(head: int) -> tuple[int, list[int]]:
    """Return the channels of the voxels and of each level, from those of the decoder."""
    return head // 2, [quarters * head // 4 for quarters in (3, 4, 6, 8)]


def cell_view(
    features: tuple[Singles, Singles], logits: Singles, levels: list[PyramidLevel]
) -> CellView:
    finest, wider = levels[:2]
    return CellView(
        features=features,
        logits=logits,
        roughness=shapes(finest)[:, 0],
        neighbours=finest.neighbours,
        parent=wider.parent,
        parent_neighbours=wider.neighbours,
    )


class _GraphBlock:
    def __init__(self, weights: Weights, name: str, width: int) -> None:
        self.value = DenseLayer.of(stored(weights, f"{name}.value.weight", width, width).T)
        self.position = stored(weights, f"{name}.position.weight", width, EDGE_INPUTS).T.copy()
        self.mix = DenseLayer.folded(weights, f"{name}.mix.0", 2 * width, width)
        self.last = DenseLayer.folded(weights, f"{name}.mix.1", width, width, relu=False)

    def apply(self, x: Singles, level: PyramidLevel) -> None:
        values = _by_rows(self.value, x)

        def step(start: int, stop: int) -> None:
            rows = slice(start, stop)
            best, _ = graph_max(values, level.neighbours[rows], level.edges(rows), self.position)
            x[rows] += self.last(self.mix(x[rows], best - values[rows]))

        run_in_chunks(step, len(x), _CELLS)


class VoxelPredictor:
    def __init__(
        self, settings: SegmenterSettings, layout: VoxelLayout, classes: int, weights: Weights
    ) -> None:
        assert settings.voxel_m is not None
        self.settings, self.voxel_m = settings, settings.voxel_m
        self.layout = layout
        self.halo_m = HALO_VOXELS * self.voxel_m
        head, (stem, widths) = settings.width, layer_widths(settings.width)

        def dense(name: str, inputs: int, outputs: int) -> DenseLayer:
            return DenseLayer.folded(weights, name, inputs, outputs)

        self.stem = dense("stem.0", layout.inputs, stem)
        self.down = [
            dense(f"down.{depth}", fine + LINK_INPUTS, coarse)
            for depth, (fine, coarse) in enumerate(pairwise((stem, *widths)))
        ]
        self.blocks = [
            [_GraphBlock(weights, f"blocks.{depth}.{n}", width) for n in range(DEPTHS[depth])]
            for depth, width in enumerate(widths)
        ]
        self.up = [
            dense(f"up.{depth}", fine + coarse, fine)
            for depth, (fine, coarse) in enumerate(pairwise(widths))
        ]
        self.smooth = [_GraphBlock(weights, f"smooth.{n}", w) for n, w in enumerate(widths[1:-1])]
        self.to_pillars = dense("to_pillars", widths[0], widths[0])
        self.pillars = _GraphBlock(weights, "pillars", widths[0])
        self.blend = Blend.of(weights, EDGE_INPUTS + layout.channels)
        # Most of the decoder's first layer is the same for all the points of a cell or a voxel.
        first = dense("decoder.0", stem + widths[0] + POINT_INPUTS + layout.channels, head)
        self.of_cells, rest = first.split(slice(stem, stem + widths[0]))
        self.of_voxels, self.of_points = rest.split(slice(stem))
        self.description_width = layout.inputs + widths[0]
        self.hidden = dense("decoder.1", head, head)
        out = stored(weights, "out.weight", classes, head)
        self.out = DenseLayer.of(out.T, stored(weights, "out.bias", classes))

    def visit_logits(
        self, xyz_m: Table, channels: Singles, wanted: Mask, passes: Passes, visit: VisitLogits
    ) -> None:
        voxel, count = cells(xyz_m, self.voxel_m)
        tables: list[Table] = [xyz_m, channels]
        voxels, means = map_in_threads(lambda table: cell_means(table, voxel, count), tables)
        voxels /= self.voxel_m
        voxel = voxel.astype(np.int32)
        needed = np.zeros(count, bool)
        needed[voxel if wanted.all() else voxel[wanted]] = True

        def label(own: Integers, given: Integers) -> None:
            part = [each if len(given) == count else each[given] for each in (voxels, means)]
            pyramid, features = build_pyramid(part[0], part[1], self.voxel_m, self.layout)
            # The features are the largest array, and are let go as soon as they can be.
            stems, measured = _by_rows(self.stem, features), None
            plain = _cell_means(features, pyramid.levels[0]) if passes.measure_cells else None
            del features
            code = self._encode(stems, pyramid)
            table, local = _by_rows(self.of_cells, code), np.full(count, -1, np.int32)
            local[own] = np.searchsorted(given, own)
            if passes.measure_cells and plain is not None:
                logits = self._cell_logits(stems, table, pyramid)
                measured = passes.measure_cells(cell_view((plain, code), logits, pyramid.levels))
            del code, plain

            def outputs(at_m: Floats, given: Singles, places: Integers) -> Iterator[Singles]:
                x = pyramid.point_inputs(places, at_m / self.voxel_m, given)
                which, used = number_keys(places)
                sums = self._voxel_sums(stems, table, pyramid, used), which.astype(np.int64)
                for masks in passes.masks(point_keys(at_m)):
                    yield (logits := self._decode(x, sums, masks))
                if measured is not None:
                    logits = self._decode(x, sums, None) if masks else logits
                    cell = pyramid.levels[0].parent.take(places)
                    yield np.vstack([logits.T, measured(cell, logits).T]).T

            def decode(start: int, stop: int) -> None:
                places = local.take(voxel[start:stop]).astype(np.int64)
                if len(rows := np.flatnonzero((places >= 0) & wanted[start:stop])):
                    at_m, own = xyz_m[start:stop].take(rows, 0), channels.take(rows + start, 0)
                    visit(rows + start, outputs(at_m, own, places[rows]))

            run_in_chunks(decode, len(xyz_m), _CHUNK, 0.6 * len(own) / needed.sum())

        for own, given in _windows(voxels, np.flatnonzero(needed), np.arange(count)):
            label(own, given)

    def _encode(self, x: Singles, pyramid: Pyramid) -> Singles:
        """Return the features of the finest cells, from those of the voxels."""
        skips: list[Singles] = []
        levels = pyramid.levels
        for down, blocks, level in zip(self.down, self.blocks, levels, strict=True):
            x = _pooled(down, x, level)
            for block in blocks:
                block.apply(x, level)
            if not skips:
                self._add_pillars(x, pyramid.pillars)
            skips.append(x)
        x = skips.pop()
        for depth in reversed(range(len(skips))):
            x = _unpooled(self.up[depth], skips.pop(), x, levels[depth + 1].parent)
            if depth:
                self.smooth[depth - 1].apply(x, levels[depth])
        return x

    def _add_pillars(self, x: Singles, level: PyramidLevel) -> None:
        means = cell_means(x, level.parent, len(level.centres)).astype(np.float32)
        pillars = _by_rows(self.to_pillars, means)
        self.pillars.apply(pillars, level)

        def add(start: int, stop: int) -> None:
            x[start:stop] += pillars.take(level.parent[start:stop], 0)

        run_in_chunks(add, len(x), _CHUNK)

    def _cell_logits(self, stems: Singles, table: Singles, pyramid: Pyramid) -> Singles:
        level, logits = pyramid.levels[0], np.empty((len(table), self.out.outputs), np.float32)

        def decode(start: int, stop: int) -> None:
            # The voxel nearest to the centre does not depend on the order of the points.
            rows, parent = level.children(start, stop)
            offset = level.finer.take(rows, 0) - level.centres.take(parent + start, 0)
            # Two voxels are equally near their mean. An unstable sort would pick one by the CPU.
            order = np.argsort(parent * 64 + np.einsum("ij,ij->i", offset, offset), kind="stable")
            voxel = rows[order[np.searchsorted(parent, np.arange(stop - start))]]
            x = pyramid.point_inputs(voxel, level.finer[voxel], pyramid.channels[voxel])
            sums = self._voxel_sums(stems, table, pyramid, voxel), np.arange(len(voxel))
            logits[start:stop] = self._decode(x, sums, None)

        run_in_chunks(decode, len(table), _CHUNK)
        return logits

    def _voxel_sums(
        self, stems: Singles, table: Singles, pyramid: Pyramid, voxel: Integers
    ) -> Singles:
        """Add some voxels' part of the decoder's first layer to that of their cells."""
        sums = self.blend(table, *pyramid.surroundings(voxel)), np.arange(len(voxel))
        return self.of_voxels(stems.take(voxel, 0), sums=sums)

    def _decode(
        self, x: Singles, sums: tuple[Singles, Integers], masks: DropoutMasks | None
    ) -> Singles:
        first, second = (
            (masks, layer) if masks and drops_after(self.settings.dropout, layer) else None
            for layer in (0, 1)
        )
        return self.out(self.hidden(self.of_points(x, sums=sums, dropout=first), dropout=second))


def _by_rows(layer: DenseLayer, x: Singles) -> Singles:
    out = np.empty((len(x), layer.outputs), np.float32)
    run_in_chunks(lambda a, b: np.copyto(out[a:b], layer(x[a:b])), len(x), _CELLS)
    return out


def _cell_means(x: Singles, level: PyramidLevel) -> Singles:
    return _by_cells(lambda rows: x.take(rows, 0), x.shape[1], level)


def _pooled(layer: DenseLayer, x: Singles, level: PyramidLevel) -> Singles:
    return _by_cells(lambda rows: layer(x.take(rows, 0), level.links(rows)), layer.outputs, level)


def _by_cells(values_of: Callable[[Integers], Singles], width: int, level: PyramidLevel) -> Singles:
    """Average the values of the finer cells over their parents."""
    out = np.empty((len(level.centres), width), np.float32)

    def step(start: int, stop: int) -> None:
        rows, parent = level.children(start, stop)
        out[start:stop] = cell_means(values_of(rows), parent, stop - start)

    run_in_chunks(step, len(out), _CELLS)
    return out


def _unpooled(layer: DenseLayer, x: Singles, coarse: Singles, parent: Integers) -> Singles:
    """Apply a layer to each cell beside its parent, in place."""

    def step(start: int, stop: int) -> None:
        x[start:stop] = layer(x[start:stop], coarse.take(parent[start:stop], 0))

    run_in_chunks(step, len(x), _CELLS)
    return x


def _windows(voxels: Floats, own: Integers, given: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Halve the voxels until each part fits in memory with its halo, or is no wider than that."""
    if len(own) < len(given):
        near, box = voxels[given], voxels[own]
        low, high = box.min(0) - HALO_VOXELS, box.max(0) + HALO_VOXELS
        given = given[((near >= low) & (near <= high)).all(1)]
        del near, box
    if len(given) > PIECE_VOXELS:
        # Quartiles, so that strays do not decide the cut.
        first, middle, third = np.percentile(voxels[own], [25, 50, 75], axis=0)
        axis = np.argmax(third - first)
        if third[axis] - first[axis] > HALO_VOXELS / 2:
            left = voxels[own, axis] <= (first[axis] + 2 * middle[axis] + third[axis]) / 4
            yield from _windows(voxels, own[left], given)
            yield from _windows(voxels, own[~left], given)
            return
    yield own, given
