"""An even sample of a scan's points, with all that is known of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Fields
from pointsure.geometry.patch import Patch
from pointsure.geometry.tree import coordinate_hash

XYZ, JUDGED = "xyz_m", " judged"

_BLOCK_POINTS = 2**16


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


def draw_probes(share: float, judged: JudgedClasses, patch: Patch) -> Fields:
    """Draw a share of a tile's judged points, by a hash of their coordinates."""
    tree = patch.tree
    blocks = (
        tree.xyz_at(np.s_[at : at + _BLOCK_POINTS]) for at in range(0, len(tree), _BLOCK_POINTS)
    )
    picked = np.flatnonzero(np.concatenate([coordinate_hash(each) < share for each in blocks]))
    picked = picked[judged.mask(patch.fields, patch.size)[patch.order[picked]]]
    known = {name: each[patch.order[picked]] for name, each in (patch.fields | patch.known).items()}
    return known | {XYZ: tree.xyz_at(picked)}


def in_hash_order(probes: Fields) -> Fields:
    """Order what the tiles gave, so that tiles change nothing and any first rows are even too."""
    return pick(probes, np.unique(coordinate_hash(probes[XYZ]), return_index=True)[1])


def pick(fields: Fields, rows: Any) -> Fields:
    return {name: values[rows] for name, values in fields.items()}
