"""What prediction asks of a trained network. This module needs no torch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pointsure.labels.grid import Flags, Rows, Singles, Table
from pointsure.labels.nets.dropout import DropoutMasks
from pointsure.labels.nets.voxel.levels import PyramidLevel

VisitLogits = Callable[[Rows, Iterator[Singles]], object]
"""It is given some rows, and their logits in each pass. Calls may come from several threads."""


@dataclass(frozen=True)
class CellView:
    """What the voxel network makes of the finest cells."""

    features: tuple[Singles, Singles]
    """The mean inputs of each cell's voxels, and what the network makes of them."""
    logits: Singles
    """Those of one voxel in each cell."""
    levels: list[PyramidLevel]

    def describe(self, start: int, stop: int) -> Singles:
        return np.concatenate([each[start:stop] for each in self.features], axis=1)


PointRows = Callable[[Rows, Singles], Singles]
"""It is given some points' cells and logits, and returns a row for each point."""
MeasureCells = Callable[[CellView], PointRows]


@dataclass(frozen=True)
class Passes:
    draws: Sequence[int | None]
    """Each pass's draw of dropout masks. None turns dropout off."""
    rate: float
    share_encoder: bool = False
    """The PointNets repeat the whole network, as the paper's baseline does. The encoder has no
    dropout, so sharing it gives the same logits sooner. The voxel network always shares it."""
    measure_cells: MeasureCells | None = None
    """For the voxel network. After the passes comes one more array: each point's logits without
    dropout, beside the row that this gives it."""

    def masks(self, keys: Rows) -> list[DropoutMasks | None]:
        return [None if n is None else DropoutMasks(keys, n, self.rate) for n in self.draws]


class Predictor(Protocol):
    halo_m: float
    """Points farther off than this have next to no bearing on a label."""

    def visit_logits(
        self, xyz_m: Table, channels: Singles, wanted: Flags, passes: Passes, visit: VisitLogits
    ) -> None:
        """Visit each of the points wanted once, among the points given."""
