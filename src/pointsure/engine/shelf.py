"""Where the arrays of a run wait between its steps: in memory, or in a work folder."""

import secrets
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np

from pointsure.core.cloud import Fields


class Shelf(Protocol):
    """Named sets of arrays. A set is there whole, or not at all."""

    def put(self, name: str, arrays: Fields) -> None: ...

    def get(self, name: str) -> Fields: ...

    def has(self, name: str) -> bool: ...


@dataclass(frozen=True)
class MemoryShelf:
    _sets: dict[str, Fields] = field(default_factory=dict)

    def put(self, name: str, arrays: Fields) -> None:
        self._sets[name] = arrays

    def get(self, name: str) -> Fields:
        return self._sets[name]

    def has(self, name: str) -> bool:
        return name in self._sets


@dataclass(frozen=True)
class DiskShelf:
    """Each set is a folder of ``.npy`` files, which are mapped rather than read."""

    folder: Path

    def put(self, name: str, arrays: Fields) -> None:
        draft = self.folder / f"draft-{secrets.token_hex(8)}"
        draft.mkdir()
        for key, values in arrays.items():
            # Not np.save: it hides a full disk's error number.
            with (draft / f"{key}.npy").open("wb") as file:
                values = np.ascontiguousarray(values)
                header = np.lib.format.header_data_from_array_1_0(values)
                np.lib.format.write_array_header_1_0(file, header)
                file.write(values.reshape(-1).view(np.uint8).data)
        try:
            draft.rename(self.folder / name)
        except OSError:
            # A worker that was given up for dead may have finished the same tile.
            if not self.has(name):
                raise
            shutil.rmtree(draft)

    def get(self, name: str) -> Fields:
        # Copy-on-write gives ordinary, writable arrays, so kernels are not compiled twice.
        files = sorted((self.folder / name).iterdir())
        return {file.stem: np.asarray(np.load(file, mmap_mode="c")) for file in files}

    def has(self, name: str) -> bool:
        return (self.folder / name).is_dir()
