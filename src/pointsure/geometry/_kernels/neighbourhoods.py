"""The exact nearest neighbours of a cloud's own points, in order of distance.

One gather of candidates serves a whole leaf. For each point, a limit on distance is adjusted
until it keeps just over the number wanted; the last point's limit is the first guess. A sorting
network then orders eight points' neighbours at once, without a branch.
"""

import threading
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core import lanes
from pointsure.core.arrays import Floats, Rows
from pointsure.core.jit import inline_part, int64, lean_kernel, lean_part, uint64
from pointsure.core.lanes import WIDTH, aligned_zeros, greater, lane, lesser, load, load4, store
from pointsure.core.threads import map_in_threads
from pointsure.geometry._kernels.kdtree import (
    CHILD,
    NUDGE,
    STACK_SIZE,
    START,
    STOP,
    KdTree,
    descend,
    gap2,
    length2,
)

MAX_COUNT = 112

_SLOTS = 128
"""A sort key is a squared distance, with the number of a slot in its lowest seven bits."""
_CANDIDATES = 4096
_CHUNK_POINTS, _FEW, _FEW_CHUNK_POINTS = 2048, 16, 8192
"""A chunk's neighbours should stay in the cache. With few, a larger chunk spares Python."""
_ATTEMPTS = 8
_WINDOW = 48
_FAR = 1e300
_SET_BITS = np.array(
    [([bit for bit in range(8) if mask >> bit & 1] + [0] * 8)[:8] for mask in range(256)], np.uint16
)


class _Scratch(NamedTuple):
    near: Floats
    near_rows: Rows
    keys: Floats
    key_bits: NDArray[np.int64]
    kept: NDArray[np.uint16]
    sort_keys: Floats
    sort_bits: NDArray[np.int64]
    slot_rows: Rows
    stack: Rows


class _Gathered(NamedTuple):
    """What ``near`` holds: the points within reach of a box, which is a leaf's or one point."""

    low: Any
    high: Any
    reach2: float
    size: int
    """0 if they are still to be gathered."""
    for_leaf: bool


def search_own(
    tree: KdTree,
    count: int,
    visit: Callable[[Rows, Rows], object],
    wanted: NDArray[np.bool_] | None,
) -> None:
    """Do the work of ``index.visit_neighbourhoods``."""
    if not 1 <= count <= min(MAX_COUNT, len(tree.points)):
        raise ValueError(f"Cannot find {count} neighbours among {len(tree.points)} points.")
    mask = np.ones(len(tree.points), bool) if wanted is None else wanted
    leaves = tree.leaves()
    sizes = np.add.reduceat(mask, tree.nodes[leaves, START], dtype=np.int32)
    leaves, ends = leaves[sizes > 0], np.cumsum(sizes[sizes > 0])
    points = _FEW_CHUNK_POINTS if count <= _FEW else _CHUNK_POINTS
    chunks = np.split(leaves, np.flatnonzero(np.diff(ends // points)) + 1)
    capacity = min(_SLOTS, count + max(6, count // 3))
    network, local = _sorting_network(capacity, count), threading.local()

    def search(chunk: Rows) -> None:
        if not hasattr(local, "scratch"):
            local.scratch = _new_scratch()
            local.centres = np.empty(2 * points, np.int32)
            local.neighbours = np.empty((2 * points, count), np.int32)
        centres, neighbours = local.centres, local.neighbours
        size = _search(tree, chunk, mask, capacity, network, local.scratch, centres, neighbours)
        if size:
            visit(centres[:size], neighbours[:size])

    map_in_threads(search, chunks)


@lean_kernel
def mark_crowded(
    points: Floats, start: int, count: int, reach2: Floats, crowded: NDArray[np.bool_]
) -> None:
    """Do the work of ``index.surely_crowded``, for the positions from ``start`` on."""
    for i in range(len(crowded)):
        centre, near, same = load4(points, 4 * (start + i)), 0, 0
        first = max(min(start + i - _WINDOW // 2, len(points) - _WINDOW), 0)
        for row in range(first, min(first + _WINDOW, len(points))):
            square = length2(load4(points, 4 * row) - centre)
            near, same = near + (square < reach2[i]), same + (square == 0)
        crowded[i] = (near >= count) & (same == 1)


def _new_scratch() -> _Scratch:
    keys, sort_keys = aligned_zeros(_CANDIDATES), aligned_zeros(_SLOTS * WIDTH)
    return _Scratch(
        near=aligned_zeros(3, _CANDIDATES + WIDTH),
        near_rows=np.zeros(_CANDIDATES, np.int32),
        keys=keys,
        key_bits=keys.view(np.int64),
        kept=np.zeros(_CANDIDATES + WIDTH, np.uint16),
        sort_keys=sort_keys,
        sort_bits=sort_keys.view(np.int64),
        slot_rows=np.zeros(_SLOTS * WIDTH, np.int32),
        stack=np.zeros(STACK_SIZE, np.int32),
    )


@cache
def _sorting_network(size: int, count: int) -> NDArray[np.uint16]:
    """Batcher's merge exchange (Knuth 5.2.2 M), cut down to what the first ``count`` need."""
    pairs: list[tuple[int, int]] = []
    top = bit = 1 << ((size - 1).bit_length() - 1)
    while bit:
        limit, match, gap = top, 0, bit
        while gap:
            pairs += [(i, i + gap) for i in range(size - gap) if i & bit == match]
            gap, limit, match = limit - bit, limit // 2, bit
        bit //= 2
    needed, kept = set(range(count)), []
    for pair in reversed(pairs):
        if needed.intersection(pair):
            needed.update(pair)
            kept.append(pair)
    return np.array(kept[::-1], np.uint16) * np.uint16(WIDTH)


@lean_part
def radius2_at_most(tree: KdTree, row: int, count: int) -> float:
    """The squared diagonal of the smallest node that holds this row and ``count`` points."""
    _, nodes, boxes = tree
    node = 0
    while nodes[node, CHILD]:
        child = nodes[node, CHILD] + (row >= nodes[nodes[node, CHILD], STOP])
        if nodes[child, STOP] - nodes[child, START] < count:
            break
        node = child
    return length2(load4(boxes, 8 * node + 4) - load4(boxes, 8 * node))


@lean_part
def _gather(tree: KdTree, low: Any, high: Any, reach2: float, scratch: _Scratch) -> int:
    """Copy the points within reach of a box, as offsets from ``low``. -1 if there are too many."""
    points, nodes, boxes = tree
    near, stack = scratch.near, scratch.stack
    reach2 = (np.sqrt(reach2) + 1) ** 2  # One step more covers the nudge.
    stack[0], top, size, extent = 0, 1, uint64(0), high - low
    while top:
        top -= 1
        node = uint64(stack[top])
        child = nodes[node, CHILD]
        if child:
            for other in (child + 1, child + 0):
                stack[top] = other
                top += gap2(boxes, other, low, high) <= reach2
            continue
        if size > _CANDIDATES - 64:
            return -1
        for row in range(nodes[node, START], nodes[node, STOP]):
            offset = load4(points, 4 * row) - low
            near[0, size], near[1, size] = lane(offset, 0), lane(offset, 1)
            near[2, size], scratch.near_rows[size] = lane(offset, 2), row
            outside = offset - lesser(greater(offset, 0.0), extent)
            size += uint64(length2(outside) <= reach2)
    store(near, size, lanes.spread(1e100))
    return int64(size)


@lean_part
def _keep_nearest(
    offset: Any, found: int, count: int, capacity: int, guess: float, reach2: float, s: _Scratch
) -> tuple[int, float]:
    """Keep from ``count`` to ``capacity`` candidates. Return how many, and the limit that did.

    Too few means that the reach is too short; too many, that duplicates defeat every limit.
    """
    x, y, z = lane(offset, 0), lane(offset, 1), lane(offset, 2)
    stride, limit, size = s.near.shape[1], min(guess, reach2), 0
    for at in range(0, found, WIDTH):
        dx, dy = load(s.near, at) - x, load(s.near, stride + at) - y
        dz = load(s.near, 2 * stride + at) - z
        key = dx * dx + dy * dy + dz * dz
        store(s.keys, at, key)
        size += lanes.count_bits(lanes.mask_bits(key <= limit))
    short, ample, tries = 0.0, _FAR, 0
    while not count <= size <= capacity:
        if size < count:
            if limit >= reach2:
                return size, limit
            short = limit
        else:
            ample = limit
        tries += 1
        if tries > 24:
            return capacity + 1, limit
        # On a surface, the number of points grows as the squared distance does.
        limit *= (count + capacity) / (2 * max(size, 1))
        if ample < _FAR and (tries > 2 or not short < limit < ample):
            limit = (short + ample) / 2
        limit, size = min(limit, reach2), 0
        for at in range(0, found, WIDTH):
            size += lanes.count_bits(lanes.mask_bits(load(s.keys, at) <= limit))
    size = 0
    for at in range(0, found, WIDTH):
        mask = lanes.mask_bits(load(s.keys, at) <= limit)
        store(s.kept, size, lanes.add_integer(load(_SET_BITS, WIDTH * mask), at))
        size += lanes.count_bits(mask)
    return size, limit


@lean_part
def _fill_lane(place: int, size: int, capacity: int, s: _Scratch) -> None:
    for slot in range(size):
        candidate, at = s.kept[slot], uint64(slot * WIDTH + place)
        s.sort_bits[at] = s.key_bits[candidate] & -_SLOTS | slot
        s.slot_rows[at] = s.near_rows[candidate]
    for slot in range(size, capacity):
        s.sort_keys[uint64(slot * WIDTH + place)] = _FAR


@lean_part
def _sort_lanes(network: Any, s: _Scratch, neighbours: Rows, first: int, stop: int) -> None:
    for step in range(len(network)):
        i, j = network[step, 0], network[step, 1]
        a, b = load(s.sort_keys, i), load(s.sort_keys, j)
        store(s.sort_keys, i, lesser(a, b))
        store(s.sort_keys, j, greater(a, b))
    for place in range(stop - first):
        rows = neighbours[first + place]
        for rank in range(len(rows)):
            slot = s.sort_bits[uint64(rank * WIDTH + place)] & (_SLOTS - 1)
            rows[rank] = s.slot_rows[uint64(slot * WIDTH + place)]


@inline_part
def _select(
    tree: KdTree,
    point: Any,
    gathered: _Gathered,
    guess: float,
    ceiling: float,
    count: int,
    capacity: int,
    s: _Scratch,
) -> tuple[int, float, _Gathered]:
    """Leave from ``count`` to ``capacity`` of the point's nearest in ``kept``.

    ``guess`` and ``ceiling`` are a likely and a sure squared radius that holds so many. Return
    the number kept, with a guess and the candidates for the next point.
    """
    low, high, reach2, found, for_leaf = gathered
    if not for_leaf:
        low, high, reach2, found = point, point, 1.3 * guess, 0
    for _ in range(_ATTEMPTS if ceiling > 1 else 0):
        if found <= 0:
            found = _gather(tree, low, high, reach2, s)
        if found < 0:
            # Too many: a wide leaf is near a dense surface. Gather for one point, then less far.
            low, high, reach2, for_leaf = point, point, reach2 * (1.0 if for_leaf else 0.3), False
            continue
        offset = point - low + load4(NUDGE, 0)
        size, guess = _keep_nearest(offset, found, count, capacity, guess, reach2, s)
        if size > capacity:
            break
        if size >= count:
            guess *= (count + capacity) / (2 * size)
            return size, guess, _Gathered(low, high, reach2, found, for_leaf)
        # Too few: gather from further away.
        guess = reach2 * min(1.1 * count / max(size, 1), 4.0)
        reach2, found = min(1.25 * guess, ceiling), 0

    # No limit works among duplicates, but the plain search always does.
    descend(tree, point, count, _FAR, s.keys, s.near_rows, s.stack)
    for slot in range(count):
        s.kept[slot] = slot
    return count, s.keys[count - 1], _Gathered(low, high, reach2, int64(0), for_leaf)


@lean_part
def _put_first(centre: int, rows: Rows) -> None:
    """Among duplicates, the point itself comes first."""
    rank = 0
    while rank < len(rows) - 1 and rows[rank] != centre:
        rank += 1
    rows[rank], rows[0] = rows[0], centre


@lean_kernel
def _search(
    tree: KdTree,
    leaves: Rows,
    wanted: NDArray[np.bool_],
    capacity: int,
    network: NDArray[np.uint16],
    s: _Scratch,
    centres: Rows,
    neighbours: Rows,
) -> int:
    """Fill ``centres`` and ``neighbours`` for the wanted points of the leaves. Return how many."""
    points, nodes, boxes = tree
    count, done, size = neighbours.shape[1], int64(0), int64(0)
    guess, previous = _FAR, load4(NUDGE, 0)  # No point is at the nudge.
    for leaf in leaves:
        ceiling = (np.sqrt(radius2_at_most(tree, int64(nodes[leaf, START]), count)) + 1) ** 2
        guess = min(guess, ceiling)
        low, high = load4(boxes, 8 * leaf), load4(boxes, 8 * leaf + 4)
        near = _Gathered(low, high, min(1.4 * guess, ceiling), int64(0), True)
        for row in range(nodes[leaf, START], nodes[leaf, STOP]):
            if not wanted[row]:
                continue
            point = load4(points, 4 * row)
            if length2(point - previous) > 0:  # A duplicate has the neighbours of the last point.
                size, guess, near = _select(tree, point, near, guess, ceiling, count, capacity, s)
            _fill_lane(done % WIDTH, size, capacity, s)
            centres[done], done, previous = row, done + 1, point
            if done % WIDTH == 0:
                _sort_lanes(network, s, neighbours, done - WIDTH, done)
    _sort_lanes(network, s, neighbours, done - done % WIDTH, done)
    for i in range(done):
        _put_first(centres[i], neighbours[i])
    return done
