"""The bounded sample from which drift is found, and a look at the times of the first points.

It is drawn by the points' lots, and then sorted, so neither tiles nor the points' order matter.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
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

_EXAMINED_POINTS = 1_500_000
"""The first points of the file. They hold several frames of any scanner."""
_FEWEST_FRAMES = 4
_SHORTEST_WALK_S = 0.25
"""No scan with passes is made in less time. Times in other units are only larger."""
_ENDS = 0.25
"""A frame starts and stops within this share of the ends of the range of times."""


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


def restarting_times(chunks: Chunks, names: Sequence[str]) -> list[str]:
    """Return those of the fields of time that start again with each frame.

    A window of such time holds a slice of every frame, so the windows agree whatever the drift.
    """
    parts, count = [], 0
    for xyz_m, fields in chunks() if names else ():
        parts.append(np.column_stack([xyz_m, *(fields[name] for name in names)]))
        if (count := count + len(xyz_m)) >= _EXAMINED_POINTS:
            break
    if not count:
        return []
    rows, whole = np.concatenate(parts), count < _EXAMINED_POINTS
    return [n for at, n in enumerate(names, 3) if _restarts(rows[:, at], rows[:, :3], whole)]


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


def _restarts(times: Floats, xyz_m: Floats, whole: bool) -> bool:
    timed = np.isfinite(times)
    if not timed.any() or not (span := np.ptp(times := times[timed])):
        return False
    if whole and span < _SHORTEST_WALK_S:
        return True
    progress = (times - times.min()) / span
    steps = np.diff(progress)
    starts = np.flatnonzero(steps < 2 * _ENDS - 1) + 1
    # In a file that is not in the order of its times, about an eighth of the steps fall so far.
    if not _FEWEST_FRAMES <= len(starts) < len(times) / 20 or np.median(abs(steps)) > 0.1:
        return False
    if np.mean((progress[starts] < _ENDS) & (progress[starts - 1] > 1 - _ENDS)) < 0.8:
        return False
    # Tiles may each run through all the times too, but they lie side by side, and frames do not.
    arms_m, sizes = xyz_m[timed] - xyz_m[timed][0], np.diff(np.r_[0, starts, len(times)])[:, None]
    middles_m, squares_m2 = (
        np.add.reduceat(v, np.r_[0, starts]) / sizes for v in (arms_m, arms_m**2)
    )
    radii_m2 = (squares_m2 - middles_m**2).sum(1)
    return bool(np.median((np.diff(middles_m, axis=0) ** 2).sum(1)) < np.median(radii_m2))
