"""Ground that went both up and down within a cylinder's width, as in ploughing or levelling.

Its cut and its fill cancel in any mean height, so regions miss much of both. But one epoch's points
spread more than the other's there, and that tells about how much there is.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from pointsure.changes.finding import Change
from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.geometry.cells import cell_indices
from pointsure.geometry.hashing import KeyTable
from pointsure.geometry.planes import NEARER_PARALLEL
from pointsure.geometry.regions import RegionGrid

_KIND, _MOST_CELLS = "reshaped", 500_000
_TOUCHING = np.array(list(product((-1, 0, 1), repeat=3)))
_WIDE_CELLS = 6
"""Of the nine round a cell. The edge of a step is rough too, but fills only about three."""
_BOTH_WAYS = 0.4
"""The less of cut and fill is this share of the greater. The flank of a heap goes only one way."""
_MARGIN = 1.25
"""Heights within a cylinder are taken to be normally distributed, which may be this far off."""


class Reshaped(NamedTuple):
    area_m2: float = 0.0
    cut_m3: float = 0.0
    fill_m3: float = 0.0
    """How much more of each there may be than the regions have."""


class ReliefCells:
    """Gathers the points of each tile whose relief changed by more than ``least_mm``."""

    def __init__(self, middle_m: Floats, cell_m: float, least_mm: float) -> None:
        self._middle_m, self._grid, self._least_mm = middle_m, RegionGrid(cell_m), least_mm

    def add(self, xyz_m: Floats, found: Fields) -> None:
        rows = found["reshaped"] & (found["relief_mm"] > self._least_mm)
        rows &= abs(found["normal"][:, 2]) > NEARER_PARALLEL
        change_m, relief_m = (
            found[name][rows].astype(float) / 1000 for name in ("change_mm", "relief_mm")
        )
        area_m2, ratios = found["area_m2"][rows].astype(float), change_m / relief_m
        fill_m = change_m * ndtr(ratios) + relief_m * np.exp(-(ratios**2) / 2) / np.sqrt(2 * np.pi)
        figures = area_m2[:, None] * np.c_[np.ones(len(fill_m)), fill_m - change_m, fill_m]
        self._grid.mark(_KIND, xyz_m[rows] - self._middle_m, {"figures": figures})
        self._grid.limit_cells(_MOST_CELLS)

    def beyond(self, changes: Sequence[Change]) -> Reshaped:
        """Return what these changes leave uncounted."""
        if not len(cells := self._grid.marked(_KIND)):
            return Reshaped()
        table, side_m, figures = KeyTable(3), self._grid.side_m, cells.sums["figures"]
        table.add(cells.indices)
        beside = [table.find(cells.indices + step) for step in _TOUCHING]
        padded = np.r_[figures, np.zeros((1, 3))]
        area_m2, *volumes_m3 = np.sum([padded[rows] for rows in beside], axis=0).T
        inner = area_m2 > _WIDE_CELLS * side_m**2
        inner &= np.min(volumes_m3, axis=0) > _BOTH_WAYS * np.max(volumes_m3, axis=0)
        reshaped = np.append(np.append(inner, False)[beside].any(0), False)
        if not reshaped.any():
            return Reshaped()
        totals = padded[reshaped].sum(0)
        left_m3 = _MARGIN * totals[1:]
        for change in changes:
            if change.body:
                places_m = change.body.surfaces_m.mean(0) - self._middle_m
                share = reshaped[table.find(cell_indices(places_m, side_m))].mean()
                left_m3[int(change.sign > 0)] -= share * change.body.volume.size_m3
        return Reshaped(float(totals[0]), *left_m3.clip(0).tolist())
