"""The bounded sample from which drift is found.

It is drawn by the points' lots, and then sorted, so neither tiles nor the points' order matter.
"""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats, Integers
from pointsure.core.cloud import ROW, Fields
from pointsure.core.notices import check_cancelled
from pointsure.evidence.probes import pick
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.hashing import GOLDEN, chosen
from pointsure.geometry.samples import coordinate_hash
from pointsure.geometry.vectors import length

Chunks = Callable[[], Iterable[tuple[Floats, Fields]]]
"""Yields a cloud's coordinates in metres, with its fields, in input order, at each call."""

MAX_PASSES = 2000
EVEN_POINTS = 500_000
_MAX_POINTS = 3_000_000
_SAME_POINT_M = 1e-7
_FARTHEST = 30.0
"""A point so many times further out than nearly all others is a stray. It would swamp every sum."""
_SHUFFLE = GOLDEN.astype(np.int64)
"""It is odd, so it keeps distinct keys distinct."""
_SEED = 1
"""Probes are drawn with 0, and should not all be among the points that were fitted."""


@dataclass(frozen=True, eq=False)
class PassSample:
    xyz_m: Floats
    """About ``origin_m``, in an order that is as good as random. Copies of a point are left out,
    since they are no second look."""
    fields: Fields
    origin_m: Floats
    density: float
    """The share of the points that it holds, wherever it holds any."""


def draw_evenly(
    chunks: Chunks, count: int, id_fields: Collection[str], most: int = EVEN_POINTS
) -> tuple[PassSample, dict[str, Floats]]:
    """Thin a cloud of ``count`` points. Also list each field's ids, up to just past the limit."""
    ids, share = {name: np.empty(0) for name in id_fields}, min(most / count, 1.0)

    def noting_ids() -> Iterable[tuple[Floats, Fields]]:
        for xyz_m, fields in chunks():
            for name, known in ids.items():
                values = fields[name]
                values = values[np.r_[True, values[1:] != values[:-1]][: len(values)]]
                ids[name] = np.union1d(known, values[np.isfinite(values)])[: MAX_PASSES + 1]
            yield xyz_m, fields

    xyz_m, fields = _draw(noting_ids, share, lambda *_: slice(None))
    origin_m = xyz_m.mean(0)
    return PassSample(xyz_m - origin_m, fields, origin_m, share), ids


def draw_blocks(
    chunks: Chunks,
    count: int,
    even: PassSample,
    cell_m: float,
    place: Callable[[Floats, Fields], Floats] = lambda xyz_m, _: xyz_m,
) -> PassSample:
    """Draw again from a cloud too large to thin evenly: more densely, in scattered blocks.

    ``cell_m`` is the size of cell that the even sample would need. ``place`` tells where points
    belong, about its origin, so that a block holds the same surface of every pass.
    """
    share = min(250 * math.sqrt(count), _MAX_POINTS) / count
    if share < 1.5 * even.density:
        return even
    density = math.sqrt(share)
    block_m = 4 * cell_m * math.sqrt(even.density / density)

    def in_blocks(xyz_m: Floats, fields: Fields) -> np.ndarray:
        return chosen(
            tilted_keys(place(xyz_m - even.origin_m, fields), block_m), share / density, 1
        )

    xyz_m, fields = _draw(chunks, density, in_blocks)
    return PassSample(xyz_m - even.origin_m, fields, even.origin_m, density)


def _draw(
    chunks: Chunks, share: float, narrow: Callable[[Floats, Fields], np.ndarray | slice]
) -> tuple[Floats, Fields]:
    points, parts = [], []
    for xyz_m, fields in chunks():
        check_cancelled()
        rows = np.flatnonzero(coordinate_hash(xyz_m, _SEED) <= share)
        rows = rows[narrow(xyz_m.take(rows, axis=0), pick(fields, rows))]
        points.append(xyz_m.take(rows, axis=0))
        parts.append(pick(fields, rows))
    xyz_m = np.concatenate(points)
    rows = np.unique(tilted_keys(xyz_m, _SAME_POINT_M) * _SHUFFLE, return_index=True)[1]
    some_m = xyz_m[rows[:: len(rows) // 5000 + 1]]
    far_m = length(xyz_m - np.median(some_m, axis=0))[rows]
    rows = rows[far_m <= _FARTHEST * np.quantile(far_m, 0.99)]
    joined = {name: np.concatenate([part[name] for part in parts])[rows] for name in parts[0]}
    return xyz_m.take(rows, axis=0), joined


def frame_starts(chunks: Chunks, name: str) -> Integers:
    """Return the row at which each frame starts, by a field of time that starts again there."""
    starts, last = [np.zeros(1, np.int64)], np.full(1, -np.inf)
    for _, fields in chunks():
        timed = np.isfinite(fields[name])
        if len(times := fields[name][timed].astype(float)):
            falls = np.diff(times, prepend=last) < -np.ptp(np.r_[times, last.clip(times.min())]) / 2
            starts.append(fields[ROW][timed][falls])
            last = times[-1:]
    return np.concatenate(starts)
