"""An even sample of a scan's points, with all that is known of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Fields
from pointsure.geometry.patch import Patch
from pointsure.geometry.samples import drawn, in_lot_order

XYZ, JUDGED = "xyz_m", " judged"


@dataclass(frozen=True)
class JudgedClasses:
    """The classes that are judged. The others take no part in any fit."""

    field: str | None = None
    codes: tuple[int, ...] = ()
    """With no field, every point is judged."""

    @property
    def reads(self) -> list[str]:
        return [self.field] if self.field else []

    def mask(self, fields: Fields, count: int) -> NDArray[np.bool_]:
        if self.field is None:
            return np.ones(count, bool)
        return np.isin(fields[self.field][:count], self.codes)


def draw_probes(judged: JudgedClasses, share: float, patch: Patch) -> Fields:
    """Draw a share of a tile's judged points, by a hash of their coordinates."""
    picked = np.flatnonzero(drawn(patch.tree, share))
    picked = picked[judged.mask(patch.fields, patch.size)[patch.order[picked]]]
    known = {name: each[patch.order[picked]] for name, each in (patch.fields | patch.known).items()}
    return known | {XYZ: patch.tree.xyz_at(picked)}


def in_hash_order(probes: Fields) -> Fields:
    """Order what the tiles gave, so that tiles change nothing and any first rows are even too."""
    return pick(probes, in_lot_order(probes[XYZ]))


def pick(fields: Fields, rows: Any) -> Fields:
    return {name: values[rows] for name, values in fields.items()}
