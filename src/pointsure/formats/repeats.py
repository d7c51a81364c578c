"""Finding the points that tiles repeat in their buffers, so that each counts only once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.cloud import REPEATED, WITHHELD, Cloud
from pointsure.core.notices import check_cancelled

Chunks = Callable[[], Iterable[Cloud]]
"""Gives the points in order, with ``WITHHELD`` and ``REPEATED``. No chunk spans two files."""

SAME_PLACE = 1e-5
"""In the files' own unit. It only hides the dust that different offsets leave in a float."""

_SAMPLE_POINTS, _COMPARED_POINTS = 2_000_000, 300_000
_CELL_REACHES = 50
"""Samples are drawn in cells this much wider than a repeat lies off, so both fall in the same."""
_SHARED = 0.5
"""Two files are buffered tiles if they share this much of what lies where both have points.
Two scans of one room also have a few points in the same place, but only by chance."""
_AT_THE_RIM = 0.02
"""As a share of a tile's width."""
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


@dataclass(frozen=True, eq=False)
class Repeats:
    """The points that an earlier file also holds, as one bit for each point of the whole."""

    bits: NDArray[np.uint8]
    count: int
    boxes: Floats
    pairs: Integers
    """The (files, 2, 3) box of each file, and the (n, 2) files that share points."""
    reach: float = SAME_PLACE
    """How far along each axis a repeat may lie from its first copy, in the files' own unit."""

    def mask(self, start: int, size: int) -> Mask:
        bits = np.unpackbits(self.bits[start // 8 : (start + size) // 8 + 1])
        return bits[start % 8 : start % 8 + size].view(bool)

    def owners(self, files: NDArray[np.int32], xyz: Floats) -> NDArray[np.int32]:
        """Give each point to the tile that it lies deepest in, as if the tiles had no buffers."""
        owners = files.copy()
        for file in np.unique(files).tolist():
            rows = np.flatnonzero(files == file)
            others = np.setdiff1d(self.pairs[(self.pairs == file).any(1)], [file])
            depths = [self._depth(each, xyz[rows]) for each in (file, *others)]
            owners[rows] = np.r_[file, others][np.argmax(depths, axis=0)]
        return owners

    def _depth(self, file: int, xyz: Floats) -> Floats:
        """How far inside a file's plan the points lie. The rim of the site is no edge of a tile."""
        low, high = box = self.boxes[file, :, :2]
        site = np.array([self.boxes[:, 0, :2].min(0), self.boxes[:, 1, :2].max(0)])
        inner = abs(box - site) > _AT_THE_RIM * (high - low)
        gaps = np.c_[xyz[:, :2] - low, high - xyz[:, :2]]
        depths = gaps[:, inner.ravel()].min(1, initial=np.inf)
        return np.where(gaps.min(1) >= -self.reach, depths, -np.inf)


class _Piece(NamedTuple):
    """The points of a chunk that are not withheld."""

    file: int
    rows: Integers
    xyz: Floats
    marked: Mask
    """They were repeats in the tiles that this file was joined from."""


def find_repeats(chunks: Chunks, file_ends: Integers, reach: float, marked: bool) -> Repeats | None:
    """A sample shows which files share points. Only if some do are all the points compared.

    ``marked`` says that the points have the field ``REPEATED``.
    """
    pairs, boxes = _buffered_pairs(chunks, file_ends, reach)
    if not (len(pairs) or marked):
        return None
    bits, count = np.zeros(int(file_ends[-1]) // 8 + 1, np.uint8), 0
    waiting: dict[int, list[Floats]] = {}
    file, earlier = -1, _tree([])
    for piece in _pieces(chunks, file_ends):
        if piece.file != file:
            file, earlier = piece.file, _tree(waiting.pop(piece.file, []))
        gaps = earlier.query(piece.xyz, p=np.inf, distance_upper_bound=reach)[0]
        rows = piece.rows[piece.marked | np.isfinite(gaps)]
        np.bitwise_or.at(bits, rows // 8, (128 >> rows % 8).astype(np.uint8))
        count += len(rows)
        for later in pairs[pairs[:, 0] == file, 1].tolist():
            shared = _inside(piece.xyz, boxes[later], reach)
            waiting.setdefault(later, []).append(piece.xyz[shared])
    return Repeats(bits, count, boxes, pairs, reach) if count else None


def _overlap(boxes: Floats) -> bool:
    """Whether any two of these (n, 2, 3) boxes meet in plan."""
    low, high = boxes[:, 0, :2], boxes[:, 1, :2]
    return any(
        ((low[:n] <= high[n]) & (low[n] <= high[:n])).all(1).any() for n in range(len(boxes))
    )


def _buffered_pairs(chunks: Chunks, file_ends: Integers, reach: float) -> tuple[Integers, Floats]:
    """The (n, 2) files of which the second repeats points of the first; and every file's box."""
    boxes = np.tile([[np.inf], [-np.inf]], (len(file_ends), 1, 3))
    share, drawn = _SAMPLE_POINTS / max(file_ends[-1], 1), []
    for piece in _pieces(chunks, file_ends) if len(file_ends) > 1 else ():
        boxes[piece.file, 0] = np.minimum(boxes[piece.file, 0], piece.xyz.min(0))
        boxes[piece.file, 1] = np.maximum(boxes[piece.file, 1], piece.xyz.max(0))
        lots = _lots(piece.xyz, _CELL_REACHES * reach)
        rows = np.flatnonzero(lots <= share)
        drawn.append((np.full(len(rows), piece.file), lots[rows], piece.xyz[rows]))
    if not drawn or not _overlap(boxes):
        return np.empty((0, 2), np.int64), boxes
    files, lots, xyz = map(np.concatenate, zip(*drawn, strict=True))
    starts, compared = np.searchsorted(files, np.arange(len(boxes) + 1)), np.zeros(len(xyz), bool)
    for file, (low, high) in enumerate(boxes):
        own = np.s_[starts[file] : starts[file + 1]]
        for other in np.flatnonzero(((boxes[:, 0] <= high) & (boxes[:, 1] >= low))[:, :2].all(1)):
            compared[own] |= (other != file) & _inside(xyz[own], boxes[other], reach)
    compared &= lots <= np.sort(lots[compared])[:_COMPARED_POINTS].max(initial=0)
    files, xyz = files[compared], xyz[compared]
    starts = np.searchsorted(files, np.arange(len(boxes) + 1))

    def in_box(own: int, other: int) -> int:
        return int(_inside(xyz[starts[own] : starts[own + 1]], boxes[other], reach).sum())

    # A point has a copy in at most four tiles.
    others = _tree([xyz]).query(xyz, 4, p=np.inf, distance_upper_bound=reach)[1]
    met = np.c_[np.append(files, len(boxes))[others].ravel(), files.repeat(4)]
    pairs, shared = np.unique(met[met[:, 0] < met[:, 1]], axis=0, return_counts=True)
    least = [_SHARED * min(in_box(first, later), in_box(later, first)) for first, later in pairs]
    return pairs[shared >= least], boxes


def _pieces(chunks: Chunks, file_ends: Integers) -> Iterator[_Piece]:
    start = 0
    for chunk in chunks():
        check_cancelled()
        withheld, marked = (
            np.broadcast_to(chunk.fields.get(name, 0) != 0, len(chunk))
            for name in (WITHHELD, REPEATED)
        )
        if len(own := np.flatnonzero(~withheld)):
            file = int(np.searchsorted(file_ends, start, side="right"))
            yield _Piece(file, start + own, chunk.xyz[own], marked[own])
        start += len(chunk)


def _tree(parts: list[Floats]) -> Any:
    from scipy.spatial import KDTree  # SciPy is slow to load, and most files share no area.

    return KDTree(np.concatenate([np.empty((0, 3)), *parts]), balanced_tree=False)


def _lots(xyz: Floats, side: float) -> Floats:
    """A number from 0 to 1 for each point's cell. It uses no kernel, since ``filter`` has none."""
    keys = np.zeros(len(xyz), np.uint64)
    for steps, mixer in zip(np.floor(xyz / side + 0.37).astype(np.int64).T, _MIXERS, strict=True):
        keys = (keys + steps.view(np.uint64)) * mixer
        keys ^= keys >> np.uint64(31)
    return keys.astype(np.float64) * 2.0**-64


def _inside(xyz: Floats, box: Floats, reach: float) -> Mask:
    return ((xyz >= box[0] - reach) & (xyz <= box[1] + reach)).all(1)
