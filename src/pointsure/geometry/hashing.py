"""Numbers that look random but follow from their input, and the one hash table.

The three mixers do one job, but each is fixed by what it has drawn. Another would give every scan
other samples, other cells held out, or other dropout masks than its stored segmenter was tested on.
"""

from typing import Any

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.jit import inline_part, int64, lean_kernel, uint64

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""2^64 over the golden ratio. Its multiples spread as evenly as any number's can."""

_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_FIRST_KEYS, _GROWTH = 2**11, 4
"""A table starts small enough to stay in the processor's cache."""


@inline_part
def splitmix(value: Any) -> Any:
    """Mix an unsigned 64-bit number as SplitMix64 does (Steele, Lea and Flood, 2014)."""
    value = (value ^ value >> np.uint64(30)) * _FIRST
    value = (value ^ value >> np.uint64(27)) * _SECOND
    return value ^ value >> np.uint64(31)


@inline_part
def scramble(key: int) -> int:
    """Mix a key into 63 bits."""
    value = np.uint64(key) * GOLDEN
    value = (value ^ value >> np.uint64(31)) * _FIRST
    return int64((value ^ value >> np.uint64(29)) >> np.uint64(1))


@lean_kernel
def hash_points(points: Floats, seed: int, lots: Floats) -> None:
    """Mix the first three columns, which hold whole numbers, into ``lots`` from 0 to 1."""
    for row in range(len(points)):
        state = np.uint64(seed + 1)
        for axis in range(3):
            state = (state + np.uint64(int64(points[row, axis]))) * GOLDEN
            state = (state ^ state >> np.uint64(29)) * _FIRST
            state = (state ^ state >> np.uint64(29)) * _SECOND
        lots[row] = state * 2.0**-64


def chosen(keys: Integers, share: float, seed: int) -> Mask:
    """Pick about ``share`` of all possible keys, the same ones in every call."""
    picked = np.empty(len(keys), bool)
    _choose(keys, float(share), seed, picked)
    return picked


class KeyTable:
    """Numbers distinct keys from 0, in the order in which they first come.

    Keys are whole numbers: (n,) of them, or (n, ``width``) rows.
    """

    _known: Integers
    """Room for keys, of which the first ``_count`` are in use."""
    _count: int
    _slots: Rows
    """Twice as many, so that a search soon meets a free one. Each holds a key's number, or -1."""

    def __init__(self, width: int = 1) -> None:
        self._empty(_FIRST_KEYS, width)

    def __len__(self) -> int:
        return self._count

    @property
    def keys(self) -> Integers:
        """(len, width): the key of each number."""
        return self._known[: self._count]

    def add(self, keys: Integers) -> Rows:
        """Return each key's number. New keys get the next ones."""
        return self._numbers(keys, insert=True)

    def find(self, keys: Integers) -> Rows:
        """Return each key's number, or -1."""
        return self._numbers(keys, insert=False)

    def _numbers(self, keys: Integers, insert: bool) -> Rows:
        width = self._known.shape[1]
        rows = np.require(keys, np.int64, ["C", "W"]).reshape(len(keys), width)
        numbers, done = np.empty(len(rows), np.int32), 0
        while True:
            done, self._count = _look_up(
                rows,
                tuple(range(width)),
                done,
                insert,
                self._slots,
                self._known,
                self._count,
                numbers,
            )
            if done == len(rows):
                return numbers
            known = self.keys
            self._empty(_GROWTH * len(known), width)
            self.add(known)

    def _empty(self, room: int, width: int) -> None:
        self._known, self._count = np.zeros((room, width), np.int64), 0
        self._slots = np.full(2 * room, -1, np.int32)


def number_keys(keys: Integers) -> tuple[Rows, Integers]:
    """Number (n,) keys or (n, k) rows as they first come. Return the numbers, and those keys."""
    table = KeyTable(keys.shape[1] if keys.ndim == 2 else 1)
    return table.add(keys), table.keys.reshape(-1, *keys.shape[1:])


def number_pairs(first: Rows, second: Rows) -> tuple[Rows, Rows, Rows]:
    """Number the distinct pairs. Return the numbers, and the two members of each pair."""
    numbers, keys = number_keys(first.astype(np.int64) << 32 | second)
    return numbers, (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)


@lean_kernel
def _choose(keys: Integers, share: float, seed: int, picked: Mask) -> None:
    for row in range(len(keys)):
        picked[row] = scramble(scramble(keys[row]) + seed) * 2.0**-63 < share


@lean_kernel
def _look_up(
    keys: Integers,
    columns: tuple[int, ...],
    start: int,
    insert: bool,
    slots: Rows,
    known: Integers,
    count: int,
    numbers: Rows,
) -> tuple[int, int]:
    """Number keys from ``start`` on, until ``known`` is full. Return that row, and the count.

    A tuple's length is part of its type, so the loops over ``columns`` are compiled away.
    """
    mask, width = len(slots) - 1, len(columns)
    for row in range(uint64(start), uint64(len(keys))):
        mixed = 0
        for column in range(width):
            mixed = scramble(mixed ^ keys[row, column])
        slot = uint64(mixed & mask)
        while slots[slot] >= 0 and not _same(keys, row, known, uint64(slots[slot]), width):
            slot = uint64((int64(slot) + 1) & mask)
        if slots[slot] < 0 and insert:
            if count == len(known):
                return int64(row), count
            for column in range(width):
                known[count, column] = keys[row, column]
            slots[slot] = count
            count += 1
        numbers[row] = slots[slot]
    return len(keys), count


@inline_part
def _same(keys: Integers, row: int, others: Integers, other: int, width: int) -> bool:
    difference = 0
    for column in range(width):
        difference |= keys[row, column] ^ others[other, column]
    return difference == 0
