"""A cloud as tiles in a store, and what a function found for each tile."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.engine.store import TileStore
from pointsure.geometry.index import PointIndex
from pointsure.geometry.patch import Patch
from pointsure.geometry.tree import Tree


@dataclass(frozen=True)
class Halo:
    """The points that a tile borrows from others: each point's neighbours, or all in a distance."""

    neighbours: int = 0
    distance_m: float = 0.0


@dataclass(frozen=True, eq=False)
class StoredSets:
    """Numbered sets of arrays: one for each tile of a cloud, or one for each chunk."""

    store: TileStore
    cloud: str
    kind: str
    count: int

    def __getitem__(self, number: int) -> Fields:
        return self.store.get(self._name(number))

    def __setitem__(self, number: int, arrays: Fields) -> None:
        self.store.put(self._name(number), arrays)

    def __iter__(self) -> Iterator[Fields]:
        return (self[number] for number in range(self.count))

    def missing(self) -> set[int]:
        return {n for n in range(self.count) if not self.store.has(self._name(n))}

    def discard(self) -> None:
        for number in range(self.count):
            self.store.discard(self._name(number))

    def joined(self) -> Fields:
        """Return all the sets' arrays, end to end. It suits functions that return a sample."""
        parts = [{name: values.copy() for name, values in each.items()} for each in self]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _name(self, number: int) -> str:
        return f"{self.cloud}-{self.kind}-{number}"


@dataclass(frozen=True, eq=False)
class Tiles:
    """It is small enough to send to a worker, since the points stay in the store."""

    trees: StoredSets
    fields: StoredSets
    sizes: NDArray[np.int64]
    boxes_m: Floats

    @property
    def index(self) -> PointIndex:
        return PointIndex(self.boxes_m, self.tree)

    def tree(self, number: int) -> Tree:
        return Tree.from_arrays(self.trees[number])

    def patch(self, number: int, halo: Halo, known: Fields) -> Patch:
        return Patch.around(self.index, number, self.fields.__getitem__, **vars(halo), known=known)
