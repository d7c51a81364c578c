"""Finding the points that tiles repeat in their buffers, so that each counts only once."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.cloud import WITHHELD, Cloud
from pointsure.core.notices import check_cancelled

Chunks = Callable[[], Iterable[Cloud]]
"""Gives the points in order, with the field ``WITHHELD``. No chunk spans two files."""

SAME_PLACE = 1e-5
"""In the files' own unit. It only hides the dust that different offsets leave in a float."""

_SAMPLE_POINTS = 2_000_000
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
        return np.where(gaps.min(1) >= -SAME_PLACE, depths, -np.inf)


class _Piece(NamedTuple):
    """The points of a chunk that are not withheld."""

    file: int
    rows: Integers
    xyz: Floats
    keys: NDArray[np.uint64]


def find_repeats(chunks: Chunks, file_ends: Integers) -> Repeats | None:
    """A sample shows which files share points. Only if some do are all the points compared."""
    later_files, boxes = _buffered_pairs(chunks, file_ends)
    if not later_files:
        return None
    bits, count = np.zeros(int(file_ends[-1]) // 8 + 1, np.uint8), 0
    waiting: dict[int, list[NDArray[np.uint64]]] = {}
    file, earlier = -1, np.empty(0, np.uint64)
    for piece in _pieces(chunks, file_ends):
        if piece.file != file:
            file = piece.file
            earlier = np.unique(np.concatenate([earlier[:0], *waiting.pop(file, ())]))
        if len(earlier):
            nearest = earlier[np.searchsorted(earlier, piece.keys).clip(max=len(earlier) - 1)]
            rows = piece.rows[nearest == piece.keys]
            np.bitwise_or.at(bits, rows // 8, (128 >> rows % 8).astype(np.uint8))
            count += len(rows)
        for later in later_files.get(file, ()):
            waiting.setdefault(later, []).append(piece.keys[_inside(piece.xyz, boxes[later])])
    pairs = np.array([(first, later) for first in later_files for later in later_files[first]])
    return Repeats(bits, count, boxes, pairs)


def _buffered_pairs(chunks: Chunks, file_ends: Integers) -> tuple[dict[int, list[int]], Floats]:
    """For each file, the later ones that repeat its points; and the box of every file."""
    boxes = np.tile([[np.inf], [-np.inf]], (len(file_ends), 1, 3))
    step, drawn = np.uint64(file_ends[-1] // _SAMPLE_POINTS + 1), []
    for piece in _pieces(chunks, file_ends):
        boxes[piece.file, 0] = np.minimum(boxes[piece.file, 0], piece.xyz.min(0))
        boxes[piece.file, 1] = np.maximum(boxes[piece.file, 1], piece.xyz.max(0))
        rows = np.flatnonzero(piece.keys % step == 0)
        drawn.append((np.full(len(rows), piece.file), piece.keys[rows], piece.xyz[rows]))
    if not drawn:
        return {}, boxes
    files, keys, xyz = map(np.concatenate, zip(*drawn, strict=True))
    starts = np.searchsorted(files, np.arange(len(file_ends) + 1))

    later_files: dict[int, list[int]] = {}
    for (first, later), shared in _shared_counts(files, keys).items():
        counts = (
            np.count_nonzero(_inside(xyz[starts[own] : starts[own + 1]], boxes[other]))
            for own, other in ((first, later), (later, first))
        )
        if shared >= _SHARED * min(counts):
            later_files.setdefault(first, []).append(later)
    return later_files, boxes


def _shared_counts(files: Integers, keys: NDArray[np.uint64]) -> Counter[tuple[int, int]]:
    """How many places each pair of files has in common. The earlier file comes first."""
    order = np.argsort(keys, kind="stable")
    files, keys = files[order], keys[order]
    new = np.r_[True, (keys[1:] != keys[:-1]) | (files[1:] != files[:-1])][: len(keys)]
    files, keys, counts, gap = files[new], keys[new], Counter[tuple[int, int]](), 1
    while len(rows := np.flatnonzero(keys[gap:] == keys[:-gap])):
        pairs, sizes = np.unique(np.c_[files[rows], files[rows + gap]], axis=0, return_counts=True)
        counts.update(dict(zip(map(tuple, pairs.tolist()), sizes.tolist(), strict=True)))
        gap += 1
    return counts


def _pieces(chunks: Chunks, file_ends: Integers) -> Iterator[_Piece]:
    start = 0
    for chunk in chunks():
        check_cancelled()
        own = np.flatnonzero(np.broadcast_to(chunk.fields.get(WITHHELD, 0) == 0, len(chunk)))
        if len(own):
            xyz, file = chunk.xyz[own], int(np.searchsorted(file_ends, start, side="right"))
            yield _Piece(file, start + own, xyz, _keys(xyz))
        start += len(chunk)


def _keys(xyz: Floats) -> NDArray[np.uint64]:
    """Unlike the hash of samples, this needs all 64 bits, and no kernel: ``filter`` has none."""
    keys = np.zeros(len(xyz), np.uint64)
    for steps, mixer in zip(np.rint(xyz / SAME_PLACE).astype(np.int64).T, _MIXERS, strict=True):
        keys = (keys + steps.view(np.uint64)) * mixer
        keys ^= keys >> np.uint64(31)
    return keys


def _inside(xyz: Floats, box: Floats) -> Mask:
    return ((xyz >= box[0] - SAME_PLACE) & (xyz <= box[1] + SAME_PLACE)).all(1)
