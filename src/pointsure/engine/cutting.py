"""Streaming a cloud into one file for each tile, with a note of where each point went."""

import math
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Fields
from pointsure.core.errors import InputError
from pointsure.core.notices import stage
from pointsure.core.threads import prefetch
from pointsure.engine.cloud import TiledCloud
from pointsure.engine.shelf import DiskShelf
from pointsure.engine.splits import plan_splits, route
from pointsure.formats.source import Source
from pointsure.spatial.tree import Floats, snapped

CHUNK_POINTS = 500_000
MAX_TILES = 2**16 - 1

_FILL = 0.9
"""Splits come from a sample, so tiles are planned a little under the limit."""
_SAMPLE_POINTS, _SAMPLE_PER_TILE = 100_000, 400


def count_tiles(source: Source, tile_points: int) -> int:
    if source.point_count <= tile_points:
        return 1
    count = math.ceil(source.point_count / (_FILL * tile_points))
    if count > MAX_TILES:
        raise InputError(
            f"{source.name} would make {count:,} tiles, past the limit of {MAX_TILES:,}. "
            "Raise --tile-points."
        )
    return count


def record_type(source: Source, fields: Collection[str]) -> np.dtype[Any]:
    """A point as it waits on disk: coordinates, a row number and the fields wanted."""
    wanted = [(n, e.dtype, e.shape[1:]) for n, e in source.template.fields.items() if n in fields]
    return np.dtype([("points", np.float64, 4), ("fields", wanted)])


def cut(
    source: Source, fields: Collection[str], count: int, shelf: DiskShelf, name: str
) -> TiledCloud:
    """Deal the points out to tiles, unless an earlier run did. Their trees are still to grow."""
    if not shelf.has(f"{name}-cut"):
        folder = _raw_folder(shelf, name)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        kind = record_type(source, fields)
        with stage(f"Reading {source.name}", source.point_count) as advance:
            samples = []
            for number, (records, sample) in enumerate(prefetch(_records(source, kind, count))):
                _append(folder / f"chunk-{number}", records)
                samples.append(sample)
                advance(len(records))
        splits, sizes = plan_splits(np.concatenate(samples), count), np.zeros(count, np.int64)
        with stage(f"Cutting it into {count:,} tiles", source.point_count) as advance:
            chunks = (folder / f"chunk-{number}" for number in range(len(samples)))
            for tiles, records in prefetch(_routed(chunk, kind, splits) for chunk in chunks):
                _append(folder / "route", tiles)
                for tile, part in runs(tiles):
                    _append(folder / f"tile-{tile}", records[part])
                    sizes[tile] += part.stop - part.start
                advance(len(tiles))
        shelf.put(f"{name}-cut", {"sizes": sizes})
    return TiledCloud(shelf, name, np.array(shelf.get(f"{name}-cut")["sizes"]))


def grow(shelf: DiskShelf, kind: np.dtype[Any], cloud: TiledCloud, number: int) -> None:
    """Turn one tile's file into its tree."""
    raw = _raw_folder(shelf, cloud.name) / f"tile-{number}"
    if not shelf.has(cloud.label("tree", number)):
        records = np.fromfile(raw, kind)
        fields: Fields = {name: records["fields"][name] for name in kind["fields"].names or ()}
        cloud.store(number, records["points"][:, :3], fields)
    raw.unlink(missing_ok=True)


def read_route(shelf: DiskShelf, name: str, start: int, count: int) -> NDArray[np.uint16]:
    """The tile of each of ``count`` points, from row ``start`` of the input."""
    return np.fromfile(_raw_folder(shelf, name) / "route", np.uint16, count, offset=2 * start)


def runs(tiles: NDArray[np.uint16]) -> Iterator[tuple[int, slice]]:
    """Yield each tile that occurs, and where its points lie once they are sorted by tile."""
    counts = np.bincount(tiles)
    stops = counts.cumsum()
    for tile in np.flatnonzero(counts):
        yield int(tile), slice(stops[tile] - counts[tile], stops[tile])


def _raw_folder(shelf: DiskShelf, name: str) -> Path:
    return shelf.folder / f"{name}-raw"


def _records(
    source: Source, kind: np.dtype[Any], count: int
) -> Iterator[tuple[NDArray[Any], Floats]]:
    random, start = np.random.default_rng(0), 0
    share = min(max(_SAMPLE_POINTS, _SAMPLE_PER_TILE * count) / source.point_count, 1)
    for chunk in source.chunks(CHUNK_POINTS, kind["fields"].names):
        points = np.c_[snapped(chunk.xyz_m), start + np.arange(len(chunk))]
        records = np.empty(len(chunk), kind)
        records["points"], start = points, start + len(chunk)
        for name, values in chunk.fields.items():
            records["fields"][name] = values
        yield records, points[random.choice(len(chunk), math.ceil(share * len(chunk)), False)]


def _routed(
    chunk: Path, kind: np.dtype[Any], splits: Floats
) -> tuple[NDArray[np.uint16], NDArray[Any]]:
    records = np.fromfile(chunk, kind)
    chunk.unlink()
    tiles = route(splits, np.ascontiguousarray(records["points"]))
    rows = records.view(np.uint8).reshape(len(records), kind.itemsize)
    return tiles, rows.take(np.argsort(tiles, kind="stable"), axis=0)


def _append(path: Path, array: NDArray[Any]) -> None:
    with path.open("ab") as file:
        file.write(array.view(np.uint8).data)
