"""Decoding a cloud once, cutting it into tiles, and putting tiles' results back in input order."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud, Fields
from pointsure.core.errors import InputError
from pointsure.core.notices import stage
from pointsure.core.threads import prefetch
from pointsure.engine.chunks import XYZ, StoredSource
from pointsure.engine.splits import plan_splits, route
from pointsure.engine.store import TileStore
from pointsure.engine.tiles import StoredSets, Tiles
from pointsure.formats.source import Source
from pointsure.spatial.index import PointIndex
from pointsure.spatial.tree import Floats, Tree, build_tree

CHUNK_POINTS = 500_000
MAX_TILES = 2**16 - 1

Rows = NDArray[np.intp] | slice
RunTasks = Callable[[str, Callable[[int], None], Collection[int]], None]
"""Runs a titled task for each of some numbers, here or on a cluster."""

_FILL = 0.9
"""Splits come from a sample, so tiles are planned a little under the limit."""
_SAMPLE_POINTS, _SAMPLE_PER_TILE = 100_000, 400


@dataclass(frozen=True)
class Selection:
    """What to take from a source."""

    fields: Collection[str] = ()
    """The fields that the tiles hold."""
    skip: str | None = None
    """A flag. Points that have it set are in no tile."""
    keep: bool = False
    """Keep all the points and fields, to write them later."""

    def rows(self, fields: Fields) -> Rows:
        """Return the rows of a chunk that take part."""
        flags = fields.get(self.skip) if self.skip else None
        return np.flatnonzero(flags == 0) if flags is not None and flags.any() else slice(None)


@dataclass(frozen=True, eq=False)
class TiledCloud:
    source: StoredSource
    """All its points in input order, if they were kept. Reading it decodes nothing."""
    tiles: Tiles
    selection: Selection
    routes: StoredSets

    @property
    def point_count(self) -> int:
        """The number of points that take part."""
        return int(self.tiles.sizes.sum())

    @property
    def index(self) -> PointIndex:
        return self.tiles.index

    def gather(self, results: Sequence[StoredSets]) -> Iterator[tuple[Cloud, Rows, list[Fields]]]:
        """Yield each chunk, the rows of it that take part, and each result for those rows."""
        taken = np.zeros_like(self.tiles.sizes)
        for number, routed in enumerate(self.routes):
            chunk, order = self.source.chunk(number), routed["order"]
            found: list[Fields] = [{} for _ in results]
            for tile, start, stop in routed["runs"].tolist():
                rows = slice(taken[tile], taken[tile] + stop - start)
                taken[tile] = rows.stop
                for gathered, result in zip(found, results, strict=True):
                    for name, values in result[tile].items():
                        if name not in gathered:
                            gathered[name] = np.empty((len(order), *values.shape[1:]), values.dtype)
                        gathered[name][order[start:stop]] = values[rows]
            yield chunk, self.selection.rows(chunk.fields), found


def cut(
    source: Source,
    selection: Selection,
    tile_points: int,
    store: TileStore,
    name: str,
    run: RunTasks,
) -> TiledCloud:
    """Bring a source into the store. Whatever an earlier run left there is not made again."""
    read = partial(_read, source, selection, tile_points, store, name)
    if not store.has(f"{name}-plan"):
        read()
    plan = store.get(f"{name}-plan")
    chunk_count, tile_count = len(plan["starts"]), len(plan["splits"]) + 1
    chunks, routes, by_tile = (
        StoredSets(store, name, kind, chunk_count) for kind in ("chunk", "route", "sorted")
    )
    trees, fields = (StoredSets(store, name, kind, tile_count) for kind in ("tree", "fields"))

    unbuilt = trees.missing() | fields.missing()
    unrouted = routes.missing() | (by_tile.missing() if unbuilt else set())
    if chunks.missing() and (unrouted or selection.keep):
        read()
    factors, splits, starts = source.template.metres_per_unit, plan["splits"], plan["starts"]
    task = partial(
        _route, chunks, selection, factors, splits.copy(), starts.copy(), routes, by_tile
    )
    with stage(f"Indexing it, in {tile_count:,} tiles" if tile_count > 1 else "Indexing it"):
        run("Cutting", task, unrouted)
        if not selection.keep:
            chunks.discard()
        runs = [np.insert(each["runs"], 1, number, axis=1) for number, each in enumerate(routes)]
        store.put(f"{name}-runs", {"runs": np.concatenate(runs)})
        run("Building trees", partial(_build, by_tile, f"{name}-runs", trees, fields), unbuilt)
    by_tile.discard()
    sizes, boxes_m = zip(*((len(t), t.box_m) for t in map(Tree.from_arrays, trees)), strict=True)
    tiles = Tiles(trees, fields, np.array(sizes), np.array(boxes_m))
    return TiledCloud(StoredSource(source, chunks), tiles, selection, routes)


def _read(
    source: Source, selection: Selection, tile_points: int, store: TileStore, name: str
) -> None:
    """Decode the source into chunks, and plan the tiles from a sample of them."""
    most_tiles = _count_tiles(source.name, source.point_count, tile_points)
    share = min(max(_SAMPLE_POINTS, _SAMPLE_PER_TILE * most_tiles) / source.point_count, 1)
    wanted = None if selection.keep else {*selection.fields, selection.skip or XYZ}
    random, starts, samples = np.random.default_rng(0), [0], []
    chunks = StoredSets(store, name, "chunk", 0)
    with stage(f"Reading {source.name}", source.point_count) as advance:
        for number, chunk in enumerate(prefetch(filter(len, source.chunks(CHUNK_POINTS, wanted)))):
            chunks[number] = {XYZ: chunk.xyz} | chunk.fields
            xyz = chunk.xyz[selection.rows(chunk.fields)]
            size = math.ceil(share * len(xyz)) * (most_tiles > 1)
            drawn = random.choice(len(xyz), size, replace=False)
            samples.append(np.c_[xyz[drawn] * chunk.metres_per_unit, starts[-1] + drawn])
            starts.append(starts[-1] + len(xyz))
            advance(len(chunk))
    if not (used := starts.pop()):
        raise InputError(
            f"Every point of {source.name} is flagged as {selection.skip}, so none can be used. "
            "Clear the flag, or export the cloud again."
        )
    splits = plan_splits(np.concatenate(samples), _count_tiles(source.name, used, tile_points))
    store.put(f"{name}-plan", {"splits": splits, "starts": np.array(starts)})


def _count_tiles(name: str, points: int, tile_points: int) -> int:
    count = 1 if points <= tile_points else math.ceil(points / (_FILL * tile_points))
    if count > MAX_TILES:
        raise InputError(
            f"{name} would make {count:,} tiles, past the limit of {MAX_TILES:,}. "
            "Raise --tile-points."
        )
    return count


def _route(
    chunks: StoredSets,
    selection: Selection,
    metres_per_unit: Floats,
    splits: Floats,
    starts: NDArray[np.int64],
    routes: StoredSets,
    by_tile: StoredSets,
    number: int,
) -> None:
    """Sort one chunk by tile. Its route notes the order, and each tile's run: tile, start, stop."""
    chunk = chunks[number]
    rows = selection.rows(chunk)
    used = {name: chunk[name][rows] for name in (XYZ, *selection.fields) if name in chunk}
    if (metres_per_unit != 1).any():
        used[XYZ] = used[XYZ] * metres_per_unit
    tiles = route(splits, used[XYZ], starts[number])
    order, sizes = np.argsort(tiles, kind="stable").astype(np.int32), np.bincount(tiles)
    runs = np.c_[np.arange(len(sizes)), sizes.cumsum() - sizes, sizes.cumsum()][sizes > 0]
    if len(runs) > 1:
        used = {name: values.take(order, axis=0) for name, values in used.items()}
    by_tile[number], routes[number] = used, {"order": order, "runs": runs}


def _build(
    by_tile: StoredSets, runs: str, trees: StoredSets, fields: StoredSets, tile: int
) -> None:
    """Collect one tile's points from the sorted chunks, in input order, and index them."""
    listed = by_tile.store.get(runs)["runs"]
    own = listed[listed[:, 0] == tile, 1:]
    arrays = _joined(
        ({name: each[start:stop] for name, each in by_tile[n].items()} for n, start, stop in own),
        size=(own[:, 2] - own[:, 1]).sum(),
    )
    tree = build_tree(arrays.pop(XYZ))
    fields[tile], trees[tile] = arrays, tree.arrays()


def _joined(parts: Iterable[Fields], size: int) -> Fields:
    """Copy each part as it comes, so that only one file is open at a time."""
    whole, start = {}, 0
    for part in parts:
        for name, values in part.items():
            if name not in whole:
                whole[name] = np.empty((size, *values.shape[1:]), values.dtype)
            whole[name][start : start + len(values)] = values
        start += len(part[XYZ])
    return whole
