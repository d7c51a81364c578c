"""Giving each point the spacing of its cell."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pointsure.completeness.places import Places
from pointsure.core.arrays import Floats, Integers
from pointsure.core.cloud import Cloud, Fields
from pointsure.core.fields import field_types
from pointsure.engine.steps import Finisher
from pointsure.geometry.cells import find_keys, tilted_keys
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.tree import snapped

SPACING_TYPES = field_types(["spacing_mm"])


@dataclass(frozen=True, kw_only=True, eq=False)
class WriteSpacing(Finisher):
    side_m: float
    keys: Integers
    """Sorted."""
    spacing_mm: Floats
    """For each key, and then NaN."""

    @classmethod
    def of(cls, places: Places, spacing_m: Floats) -> Self:
        order = np.argsort(places.keys)
        spacing_mm = np.r_[1000 * spacing_m[order], np.nan].astype(np.float32)
        spacing_mm[spacing_mm == 0] = np.nan
        # Eight bits are finer than it is measured, and compress better.
        spacing_mm.view(np.uint32)[:] = (spacing_mm.view(np.uint32) + 0x4000) & 0xFFFF8000
        return cls(
            writes=SPACING_TYPES,
            side_m=places.side_m,
            keys=places.keys[order],
            spacing_mm=spacing_mm,
        )

    def finish(self, chunk: Cloud, found: Fields, fields: Fields) -> Fields:
        cells, keys = number_keys(
            tilted_keys(np.ascontiguousarray(snapped(chunk.xyz_m)), self.side_m)
        )
        return {"spacing_mm": self.spacing_mm[find_keys(self.keys, keys)][cells]}
