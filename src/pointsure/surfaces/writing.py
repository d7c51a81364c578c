"""Giving each point the number of its surface, and the unevenness there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Singles
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import field_types
from pointsure.engine.steps import Finisher
from pointsure.surfaces.drift import Mender
from pointsure.surfaces.grids import Grids

SURFACE_TYPES = field_types(["surface", "unevenness_mm"])


@dataclass(frozen=True, kw_only=True, eq=False)
class WriteSurfaces(Finisher):
    mender: Mender
    grids: Grids
    ids: NDArray[np.uint32]
    unevenness_mm: Singles
    """Both for each cell, and then for none."""

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        cells = self.grids.cells_of(self.mender.points(chunk.xyz_m, chunk.fields).xyz_m)
        return {"surface": self.ids[cells], "unevenness_mm": self.unevenness_mm[cells]}
