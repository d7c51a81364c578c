"""Decoding a cloud once, cutting it into tiles, and putting tiles' results back in input order."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.cloud import REPEAT, REPEATED, Cloud, Fields
from pointsure.core.errors import InputError, option
from pointsure.core.notices import stage
from pointsure.core.threads import prefetch
from pointsure.engine.chunks import CHUNK_POINTS, XYZ, StoredSource, even_chunks
from pointsure.engine.splits import plan_splits, route
from pointsure.engine.store import TileStore
from pointsure.engine.tiles import StoredSets, Tiles
from pointsure.formats.repeats import Repeats
from pointsure.formats.source import Source
from pointsure.geometry.index import PointIndex
from pointsure.geometry.radius import points_in_radius
from pointsure.geometry.tree import Tree, build_tree

MAX_TILES = 2**16 - 1

Rows = NDArray[np.intp] | slice
RunTasks = Callable[[str, Callable[[int], None], Collection[int]], None]
"""Runs a titled task for each of some numbers, here or on a cluster."""

_TILE, _CHUNK = 0, 1
_TWIN_M, _SAME_PLACE_M = 0.02, 1e-6
"""A repeat lies this near to its first copy, even if both were rounded to centimetres."""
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
    only: tuple[str, tuple[int, ...]] | None = None
    """A field and some values. Points that have another are in no tile."""

    def rows(self, fields: Fields) -> Rows:
        """Return the rows of a chunk that take part."""
        flags = fields.get(self.skip) if self.skip else None
        if REPEAT in fields:
            flags = fields[REPEAT] if flags is None else fields[REPEAT] | (flags != 0)
        if self.only:
            wanted = np.isin(fields[self.only[0]], self.only[1])
            return np.flatnonzero(wanted if flags is None else wanted & (flags == 0))
        return np.flatnonzero(flags == 0) if flags is not None and flags.any() else slice(None)


@dataclass(frozen=True, eq=False)
class TiledCloud:
    source: StoredSource
    """All its points in input order, if they were kept. Reading it decodes nothing."""
    tiles: Tiles
    selection: Selection
    routes: StoredSets
    repeated: int
    """How many points are in no tile, because they repeat those of an earlier file."""

    @property
    def point_count(self) -> int:
        """The number of points that take part."""
        return int(self.tiles.sizes.sum())

    @property
    def index(self) -> PointIndex:
        return self.tiles.index

    def gather(
        self, number: int, results: Sequence[StoredSets | None]
    ) -> tuple[Cloud, Rows, list[Fields]]:
        """Return a chunk, the rows of it that take part, and each result for those rows."""
        chunk, order = self.source.with_files(number), self.routes[number]["order"]
        listed = self.routes.store.get(f"{self.routes.cloud}-runs")["runs"]
        found: list[Fields] = [{} for _ in results]
        own = slice(*np.searchsorted(listed[:, _CHUNK], [number, number + 1]))
        for tile, _, start, stop, first in listed[own].tolist():
            for gathered, result in zip(found, results, strict=True):
                for name, values in result[tile].items() if result else ():
                    if name not in gathered:
                        gathered[name] = np.empty((len(order), *values.shape[1:]), values.dtype)
                    gathered[name][order[start:stop]] = values[first : first + stop - start]
        return chunk, self.selection.rows(chunk.fields), found

    def gather_repeats(
        self, chunk: Cloud, results: Sequence[StoredSets | None]
    ) -> tuple[Rows, list[Fields]]:
        """Return the rows of a chunk that repeat a point of the tiles, and that point's results."""
        rows = np.flatnonzero(chunk.fields[REPEAT])
        xyz_m = chunk.xyz_m[rows]
        xyz_m += np.nan_to_num(self.index.nearest(xyz_m, 1, _TWIN_M)[:, 0])
        twins = points_in_radius(self.index, xyz_m, _SAME_PLACE_M)
        has_twin = np.diff(twins.starts) > 0
        nearest = twins.starts[:-1][has_twin]
        tiles, places = twins.tiles[nearest], twins.rows[nearest]
        found: list[Fields] = [{} for _ in results]
        for tile in np.unique(tiles).tolist():
            for gathered, result in zip(found, results, strict=True):
                for name, values in result[tile].items() if result else ():
                    if name not in gathered:
                        gathered[name] = np.empty((len(tiles), *values.shape[1:]), values.dtype)
                    gathered[name][tiles == tile] = values[places[tiles == tile]]
        return rows[has_twin], found


def cut(
    source: Source,
    selection: Selection,
    tile_points: int,
    store: TileStore,
    name: str,
    run: RunTasks,
    on_workers: bool = False,
) -> TiledCloud:
    """Bring a source into the store. Whatever an earlier run left there is not made again."""
    chunk_count = -(-source.point_count // CHUNK_POINTS)
    chunks, samples, routes, by_tile = (
        StoredSets(store, name, kind, chunk_count)
        for kind in ("chunk", "plan-sample", "route", "sorted")
    )
    most_tiles = _count_tiles(source.name, source.point_count, tile_points)
    share = max(_SAMPLE_POINTS, _SAMPLE_PER_TILE * most_tiles) / source.point_count
    decoding = _Decoding(source, selection, min(share, 1) * (most_tiles > 1), chunks, samples)
    if not store.has(f"{name}-plan"):
        decoding.run(run if on_workers else None)
        store.put(f"{name}-plan", {"splits": _plan(decoding, tile_points)})
    splits = store.get(f"{name}-plan")["splits"].copy()
    tile_count = len(splits) + 1
    trees, fields = (StoredSets(store, name, kind, tile_count) for kind in ("tree", "fields"))

    unbuilt = trees.missing() | fields.missing()
    unrouted = routes.missing() | (by_tile.missing() if unbuilt else set())
    if chunks.missing() and (unrouted or selection.keep):
        decoding.run(run if on_workers else None)
    stored = StoredSource(source, chunks)
    if not store.has(f"{name}-repeats"):
        if chunks.missing() and (len(source.file_ends) > 1 or REPEATED in source.template.fields):
            decoding.run(run if on_workers else None)
        found = vars(stored.repeats) if stored.repeats else {"count": 0}
        store.put(f"{name}-repeats", {key: np.atleast_1d(each) for key, each in found.items()})
    kept = {key: values.copy() for key, values in store.get(f"{name}-repeats").items()}
    repeated, reach = int(kept.pop("count")[0]), float(kept.pop("reach", [0])[0])
    stored.repeats = Repeats(count=repeated, reach=reach, **kept) if repeated else None
    with stage(f"Indexing it, in {tile_count:,} tiles" if tile_count > 1 else "Indexing it"):
        run("Cutting", partial(_route, stored, selection, splits, routes, by_tile), unrouted)
        if not selection.keep:
            chunks.discard()
        store.put(f"{name}-runs", {"runs": _runs(routes, tile_count)})
        run("Building trees", partial(_build, by_tile, f"{name}-runs", trees, fields), unbuilt)
    by_tile.discard()
    sizes, boxes_m = zip(*((len(t), t.box_m) for t in map(Tree.from_arrays, trees)), strict=True)
    tiles = Tiles(trees, fields, np.array(sizes), np.array(boxes_m))
    return TiledCloud(stored, tiles, selection, routes, repeated)


@dataclass(frozen=True, eq=False)
class _Decoding:
    """Stores a source's chunks, and a ``share`` of each as a sample to plan the tiles from."""

    source: Source
    selection: Selection
    share: float
    chunks: StoredSets
    samples: StoredSets

    def run(self, run: RunTasks | None) -> None:
        source, title = self.source, f"Reading {self.source.name}"
        if run and source.seekable:
            whole = self.chunks.missing() | self.samples.missing()
            files = [(path.resolve(), _stamp(path)) for path in source.paths]
            run(title, partial(self._decode, files), whole)
        if missing := self.chunks.missing() | self.samples.missing():
            with stage(title, source.point_count) as advance:
                decoded = even_chunks(source.chunks(CHUNK_POINTS, self._wanted))
                for number, chunk in enumerate(prefetch(decoded)):
                    if number in missing:
                        self._keep(number, chunk)
                    advance(len(chunk))

    @property
    def _wanted(self) -> Collection[str] | None:
        selection = self.selection
        chosen_by = selection.only[0] if selection.only else XYZ
        return None if selection.keep else {*selection.fields, selection.skip or XYZ, chosen_by}

    def _decode(self, files: list[tuple[Path, object]], number: int) -> None:
        """A worker that does not see the same files leaves the chunk to the command."""
        source, start = self.source, number * CHUNK_POINTS
        rows = start, min(start + CHUNK_POINTS, source.point_count)
        needed = [files[n] for n in source.files_between(*rows)]
        if source.seekable and all(_stamp(path) == stamp for path, stamp in needed):
            self._keep(number, source.between(*rows, self._wanted))

    def _keep(self, number: int, chunk: Cloud) -> None:
        xyz = chunk.xyz[self.selection.rows(chunk.fields)]
        size = math.ceil(self.share * len(xyz))
        drawn = np.random.default_rng(number).choice(len(xyz), size, replace=False)
        points = np.c_[xyz[drawn] * chunk.metres_per_unit, number * CHUNK_POINTS + drawn]
        self.samples[number] = {"points": points, "used": np.array([len(xyz)])}
        arrays = {XYZ: chunk.xyz} | chunk.fields
        if self.selection.keep and not self.source.paths:  # The caller may change its arrays later.
            arrays = {name: values.copy() for name, values in arrays.items()}
        self.chunks[number] = arrays


def _stamp(path: Path) -> object:
    return path.is_file() and (path.stat().st_size, path.stat().st_mtime_ns)


def _plan(decoded: _Decoding, tile_points: int) -> Floats:
    sample, name = decoded.samples.joined(), decoded.source.name
    if not (used := int(sample["used"].sum())):
        raise InputError(
            f"Every point of {name} is flagged as {decoded.selection.skip}, so none can be used. "
            "Clear the flag, or export the cloud again."
        )
    return plan_splits(sample["points"], _count_tiles(name, used, tile_points))


def _count_tiles(name: str, points: int, tile_points: int) -> int:
    count = 1 if points <= tile_points else math.ceil(points / (_FILL * tile_points))
    if count > MAX_TILES:
        raise InputError(
            f"{name} would make {count:,} tiles, past the limit of {MAX_TILES:,}. "
            f"Raise {option('tile_points')}."
        )
    return count


def _route(
    source: StoredSource,
    selection: Selection,
    splits: Floats,
    routes: StoredSets,
    by_tile: StoredSets,
    number: int,
) -> None:
    """Sort one chunk by tile. Its route notes the order, and each tile's run: tile, start, stop."""
    chunk = source.with_files(number)
    chunk = chunk.select(selection.rows(chunk.fields))
    used = {XYZ: chunk.xyz_m} | {n: chunk.fields[n] for n in selection.fields if n in chunk.fields}
    tiles = route(splits, used[XYZ], number * CHUNK_POINTS)
    order, sizes = np.argsort(tiles, kind="stable").astype(np.int32), np.bincount(tiles)
    runs = np.c_[np.arange(len(sizes)), sizes.cumsum() - sizes, sizes.cumsum()][sizes > 0]
    if len(runs) > 1:
        used = {name: values.take(order, axis=0) for name, values in used.items()}
    by_tile[number], routes[number] = used, {"order": order, "runs": runs}


def _runs(routes: StoredSets, tile_count: int) -> NDArray[np.int64]:
    """List every run, in the order of the chunks: tile, chunk, start, stop and row in the tile."""
    taken, runs = np.zeros(tile_count, np.int64), []
    for number, routed in enumerate(routes):
        tiles, starts, stops = routed["runs"].T
        runs.append(np.c_[tiles, np.full_like(tiles, number), starts, stops, taken[tiles]])
        taken[tiles] += stops - starts
    return np.concatenate(runs)


def _build(
    by_tile: StoredSets, runs: str, trees: StoredSets, fields: StoredSets, tile: int
) -> None:
    """Collect one tile's points from the sorted chunks, in input order, and index them."""
    listed = by_tile.store.get(runs)["runs"]
    own = listed[listed[:, _TILE] == tile, _CHUNK:-1]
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
