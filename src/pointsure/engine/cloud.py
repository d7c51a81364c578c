"""A cloud as tiles on a shelf: a tree for each, and the patches that steps work on."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Fields
from pointsure.engine.shelf import Shelf
from pointsure.spatial.halo import Halo, halo_of_neighbours, halo_within
from pointsure.spatial.index import PointIndex
from pointsure.spatial.patch import Patch
from pointsure.spatial.tree import Floats, Tree, grow_tree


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
    boxes: Floats = field(default_factory=lambda: np.empty((0, 8)))

    @property
    def index(self) -> PointIndex:
        return PointIndex(self.boxes, self.tree)

    def label(self, what: str, number: int) -> str:
        """The name on the shelf of something that belongs to one tile."""
        return f"{self.name}-{what}-{number}"

    def store(self, number: int, points: Floats, fields: Fields) -> None:
        """Keep one tile's (n, 4) lattice points and their fields, given in input order."""
        points[:, 3] = np.arange(len(points))
        if not self.shelf.has(self.label("fields", number)):
            self.shelf.put(self.label("fields", number), fields)
        self.shelf.put(self.label("tree", number), grow_tree(points)._asdict())

    def with_boxes(self) -> "TiledCloud":
        """Call this when every tile is stored."""
        boxes = [self.tree(number).boxes[0].copy() for number in range(len(self.sizes))]
        return replace(self, boxes=np.array(boxes))

    def tree(self, number: int) -> Tree:
        return Tree(**self.shelf.get(self.label("tree", number)))

    def patch(self, number: int, reach: Reach, known: Fields) -> Patch:
        tree, fields = self.tree(number), self.shelf.get(self.label("fields", number))
        size, parts = len(tree.points), [(tree.points, fields)]
        for other, rows in self._halo(number, reach).items():
            points = self.tree(other).points[rows]
            order, theirs = (
                points[:, 3].astype(np.intp),
                self.shelf.get(self.label("fields", other)),
            )
            parts.append((points, {name: values[order] for name, values in theirs.items()}))
        if len(parts) > 1:
            points = np.concatenate([points for points, _ in parts])
            points[size:, 3] = np.arange(size, len(points))
            fields = {name: np.concatenate([each[name] for _, each in parts]) for name in fields}
            del parts, tree  # Unmaps the tile before the new tree takes more memory.
            tree = grow_tree(points)
        return Patch(tree, size, self.index, fields, known)

    def _halo(self, number: int, reach: Reach) -> Halo:
        if len(self.sizes) > 1 and reach.neighbours:
            return halo_of_neighbours(self.index, number, reach.neighbours)
        if len(self.sizes) > 1 and reach.distance_m:
            return halo_within(self.index, number, reach.distance_m)
        return {}
