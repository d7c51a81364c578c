"""Where the arrays of a run wait between its steps: in memory, or in a work folder."""

import json
import secrets
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from pointsure.core.cloud import Fields
from pointsure.core.outputs import writing

SUFFIX = ".arrays"
_ALIGNMENT = 64
_CHECKSUM_BYTES = 4


class TileStore(Protocol):
    """Named sets of arrays. A set is there whole, or not at all."""

    def put(self, name: str, arrays: Fields) -> None: ...

    def get(self, name: str) -> Fields: ...

    def has(self, name: str) -> bool: ...

    def discard(self, name: str) -> None: ...


@dataclass(frozen=True)
class MemoryStore:
    _sets: dict[str, Fields] = field(default_factory=dict)

    def put(self, name: str, arrays: Fields) -> None:
        self._sets[name] = arrays

    def get(self, name: str) -> Fields:
        return dict(self._sets[name])

    def has(self, name: str) -> bool:
        return name in self._sets

    def discard(self, name: str) -> None:
        self._sets.pop(name, None)


@dataclass(frozen=True)
class DiskStore:
    """Each set is one file, which is mapped rather than read.

    It holds a line of JSON that lists the arrays, then their bytes, and then a CRC-32 of it all.
    """

    folder: Path

    def put(self, name: str, arrays: Fields) -> None:
        listed = json.dumps([(key, each.dtype.str, each.shape) for key, each in arrays.items()])
        parts = [np.frombuffer(f"{listed}\n".encode(), np.uint8), *arrays.values()]
        # A worker that was given up for dead may write the same set at the same time.
        draft, checksum = self.folder / f"{name}.{secrets.token_hex(4)}", 0
        with writing(draft), draft.open("wb") as file:
            for part in parts:
                content = np.ascontiguousarray(part).reshape(-1).view(np.uint8).data
                for block in (content, bytes(-len(content) % _ALIGNMENT)):
                    file.write(block)
                    checksum = zlib.crc32(block, checksum)
            file.write(checksum.to_bytes(_CHECKSUM_BYTES))
        draft.replace(self._path(name))

    def get(self, name: str) -> Fields:
        with self._path(name).open("rb") as file:
            listed, arrays = file.readline(), {}
            # Copy-on-write gives ordinary, writable arrays, so kernels are not compiled twice.
            content, stop = np.memmap(file, mode="c"), len(listed)
        for key, kind, shape in json.loads(listed):
            start = stop + -stop % _ALIGNMENT
            arrays[key] = np.ndarray(shape, kind, content, start)
            stop = start + arrays[key].nbytes
        return arrays

    def has(self, name: str) -> bool:
        return self._path(name).is_file()

    def discard(self, name: str) -> None:
        with suppress(PermissionError):  # Windows keeps a mapped file. It goes with the folder.
            self._path(name).unlink(missing_ok=True)

    def discard_damaged(self) -> int:
        """Remove each set that is not as it was written. Return how many there were."""
        damaged = [path for path in self.folder.glob(f"[!.]*{SUFFIX}") if not _is_intact(path)]
        for path in damaged:
            path.unlink()
        return len(damaged)

    def _path(self, name: str) -> Path:
        return self.folder / f"{name}{SUFFIX}"


def _is_intact(path: Path) -> bool:
    left, checksum = path.stat().st_size - _CHECKSUM_BYTES, 0
    with path.open("rb") as file:
        while left > 0 and (block := file.read(min(left, 2**24))):
            left, checksum = left - len(block), zlib.crc32(block, checksum)
        return checksum != 0 and file.read() == checksum.to_bytes(_CHECKSUM_BYTES)
