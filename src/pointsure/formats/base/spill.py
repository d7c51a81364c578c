"""Blocks of points that wait on disk, so that a large file is parsed only once."""

import tempfile
import threading
import weakref
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.errors import OutputError

Place = tuple[int, tuple[int, ...], np.dtype[Any]]
"""An array's offset in the file, its shape and its type."""


class Spill:
    """The file has no name, so the system removes it however the program ends."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)
        self._lock = threading.Lock()
        self._blocks: list[tuple[int, Cloud, Place, dict[str, Place]]] = []

    def add(self, block: Cloud, group: int = 0) -> None:
        places = {name: self._put(values) for name, values in block.fields.items()}
        self._blocks.append((group, block.select(np.arange(0)), self._put(block.xyz), places))

    def blocks(self, fields: Collection[str], group: int = 0) -> Iterator[Cloud]:
        """Yield the blocks of one group, in order, with just these fields."""
        for its_group, blank, xyz, places in self._blocks:
            if its_group == group:
                found = {name: self._get(*places[name]) for name in fields}
                yield replace(blank, xyz=self._get(*xyz), fields=found)

    def _put(self, values: NDArray[Any]) -> Place:
        try:
            offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()
        except OSError as error:
            raise OutputError(
                f"A temporary file in {tempfile.gettempdir()} cannot be written: "
                f"{error.strerror}. Make room there, or set TMPDIR to another folder."
            ) from error
        return offset, values.shape, values.dtype

    def _get(self, offset: int, shape: tuple[int, ...], kind: np.dtype[Any]) -> NDArray[Any]:
        values = np.empty(shape, kind)
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(values.data)
        return values
