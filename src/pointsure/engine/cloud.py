"""A cloud as tiles on a shelf: a tree for each, and the patches that steps work on."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Fields
from pointsure.engine.shelf import Shelf
from pointsure.spatial.index import PointIndex
from pointsure.spatial.patch import Patch
from pointsure.spatial.tree import Floats, Tree, build_tree


@dataclass(frozen=True)
class Reach:
    """How far past its own points a step looks: at so many neighbours, or over a distance."""

    neighbours: int = 0
    distance_m: float = 0.0


@dataclass(frozen=True, eq=False)
class TiledCloud:
    """Small enough to send to a worker: the points stay on the shelf."""

    shelf: Shelf
    name: str
    sizes: NDArray[np.int64]
    boxes_m: Floats = field(default_factory=lambda: np.empty((0, 2, 3)))

    @property
    def index(self) -> PointIndex:
        return PointIndex(self.boxes_m, self.tree)

    def label(self, what: str, number: int) -> str:
        """The name on the shelf of something that belongs to one tile."""
        return f"{self.name}-{what}-{number}"

    def store(self, number: int, xyz_m: Floats, fields: Fields) -> None:
        """Keep one tile's (n, 3) points and their fields, given in input order."""
        if not self.shelf.has(self.label("fields", number)):
            self.shelf.put(self.label("fields", number), fields)
        self.shelf.put(self.label("tree", number), build_tree(xyz_m).arrays())

    def with_boxes(self) -> "TiledCloud":
        """Call this when every tile is stored."""
        boxes = [self.tree(number).box_m for number in range(len(self.sizes))]
        return replace(self, boxes_m=np.array(boxes))

    def tree(self, number: int) -> Tree:
        return Tree.from_arrays(self.shelf.get(self.label("tree", number)))

    def fields(self, number: int) -> Fields:
        return self.shelf.get(self.label("fields", number))

    def patch(self, number: int, reach: Reach, known: Fields) -> Patch:
        return Patch.around(self.index, number, self.fields, **vars(reach), known=known)
