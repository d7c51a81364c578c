"""What a design shows: how far the element that each point lies on stands from its place."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Fields
from pointsure.verdict.accuracies import INCLUDED, ErrorPart
from pointsure.verdict.findings import ALL_WAYS, ErrorFinding, Readings, Scatter
from pointsure.verdict.tails import Exact

SOURCE = "design"


@dataclass(frozen=True, eq=False)
class DesignWitness:
    sizes_mm: NDArray[np.float32]
    """A row for each element, from 1: the least, best and most 95th percentile of its distance."""
    holds: frozenset[ErrorPart]
    """The parts of the error that are in those distances."""

    def findings(self, xyz_m: Floats, fields: Fields, tolerance_mm: Any) -> list[ErrorFinding]:
        least_mm, best_mm, most_mm = self.sizes_mm[fields["element"]].T
        # The distances bound any part of themselves, but do not tell which part they are.
        return [
            Scatter(
                source=SOURCE,
                parts=parts,
                tail=Exact(),
                sizes_mm=Readings(least_mm * (parts == self.holds), best_mm, most_mm),
                bounds=dict.fromkeys(parts, ALL_WAYS),
            )
            for parts in set(INCLUDED.values())
            if parts <= self.holds
        ]
