"""The bounded sample from which drift is found.

It is drawn by row number, so tiles have no bearing on it, and a scan whose passes were moved gives
the same points. It is then sorted, so the order of a scan that it holds whole does not matter.
"""

import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

import numpy as np

from pointsure.core.cloud import Fields
from pointsure.evidence.passes.cells import Floats, cell_keys, chosen

Chunks = Callable[[], Iterable[tuple[Floats, Fields]]]
"""Yields a cloud's coordinates in metres, with its fields, in input order, at each call."""

MAX_PASSES = 2000
EVEN_POINTS = 500_000
_MAX_POINTS = 3_000_000
_SAME_POINT_M = 1e-7


@dataclass(frozen=True, eq=False)
class Sample:
    xyz_m: Floats
    """About ``origin_m``. Copies of a point are left out, since they are no second look."""
    fields: Fields
    origin_m: Floats
    density: float
    """The share of the points that it holds, wherever it holds any."""


def draw_evenly(
    chunks: Chunks, count: int, id_fields: Collection[str]
) -> tuple[Sample, dict[str, Floats]]:
    """Thin a cloud of ``count`` points. Also list each field's ids, up to just past the limit."""
    ids, share = {name: np.empty(0) for name in id_fields}, min(EVEN_POINTS / count, 1.0)

    def noting_ids() -> Iterable[tuple[Floats, Fields]]:
        for xyz_m, fields in chunks():
            for name, known in ids.items():
                values = fields[name]
                values = values[np.r_[True, values[1:] != values[:-1]][: len(values)]]
                ids[name] = np.union1d(known, values[np.isfinite(values)])[: MAX_PASSES + 1]
            yield xyz_m, fields

    xyz_m, fields = _draw(noting_ids, share, lambda _: slice(None))
    origin_m = xyz_m.mean(0)
    return Sample(xyz_m - origin_m, fields, origin_m, share), ids


def draw_blocks(chunks: Chunks, count: int, even: Sample, cell_m: float) -> Sample:
    """Draw again from a cloud too large to thin evenly: more densely, in scattered blocks.

    ``cell_m`` is the size of cell that the even sample would need.
    """
    share = min(250 * math.sqrt(count), _MAX_POINTS) / count
    if share < 1.5 * even.density:
        return even
    density = math.sqrt(share)
    block_m = 4 * cell_m * math.sqrt(even.density / density)

    def in_blocks(xyz_m: Floats) -> np.ndarray:
        return chosen(cell_keys(xyz_m - even.origin_m, block_m), share / density, 1)

    xyz_m, fields = _draw(chunks, density, in_blocks)
    return Sample(xyz_m - even.origin_m, fields, even.origin_m, density)


def _draw(
    chunks: Chunks, share: float, narrow: Callable[[Floats], np.ndarray | slice]
) -> tuple[Floats, Fields]:
    points, parts, start = [], [], 0
    for xyz_m, fields in chunks():
        rows = np.flatnonzero(chosen(np.arange(start, start := start + len(xyz_m)), share, 0))
        rows = rows[narrow(xyz_m.take(rows, axis=0))]
        points.append(xyz_m.take(rows, axis=0))
        parts.append({name: values[rows] for name, values in fields.items()})
    xyz_m = np.concatenate(points)
    rows = np.unique(cell_keys(xyz_m, _SAME_POINT_M), return_index=True)[1]
    joined = {name: np.concatenate([part[name] for part in parts])[rows] for name in parts[0]}
    return xyz_m.take(rows, axis=0), joined
