"""What the writer of every format is given, and what it offers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pointsure.core.cloud import Cloud
from pointsure.formats.source import Source


@dataclass(frozen=True)
class Target:
    path: Path
    source: Source
    template: Cloud
    """The source's fields and the new ones."""
    new: tuple[str, ...]
    largest_class: int

    @property
    def header_records(self) -> list[str]:
        """What only LAS can hold, worded for ``note_lost``."""
        origin = self.template._origin
        usual = (
            b"LASF_Projection",
            b"LASF_Spec",
            b"laszip encoded",
            b"liblas",
            b"copc",
            b"pointsure",
        )
        if origin and any(record.key[0] not in usual for record in origin.records):
            return ["the LAS header records"]
        return []


class Writer:
    """Making one writes nothing: it refuses what cannot be done, and lists the ``notes``."""

    def __init__(self, target: Target) -> None:
        self.target, self.notes = target, list[str]()

    def note_lost(self, label: str, things: Iterable[str]) -> None:
        if listed := ", ".join(things):
            self.notes.append(f"{label} cannot hold {listed}: left out of {self.target.path}.")

    def start(self) -> None:
        self.file = self.target.path.open("wb")

    def write(self, chunk: Cloud) -> None:
        raise NotImplementedError

    @property
    def encoder(self) -> Callable[[Cloud], Any] | None:
        """If the format allows it: a function that any machine can call for ``append``.

        All but the last of the chunks that it is given must have a multiple of 50,000 points.
        """
        return None

    def append(self, encoded: Any) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Complete the file, once every point is in."""

    def close(self) -> None:
        self.file.close()
