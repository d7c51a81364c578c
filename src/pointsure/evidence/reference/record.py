"""What a summary says of the reference."""

from dataclasses import dataclass

from pointsure.engine.inputs import CloudRecord
from pointsure.evidence.reference.checks import ReferenceCheck
from pointsure.evidence.reference.settings import Method


@dataclass(frozen=True)
class ReferenceRecord(CloudRecord):
    triangles: int | None
    method: Method | None
    check: ReferenceCheck

    @property
    def gap_mm(self) -> float:
        """How much the gaps between its points add to a distance, in quadrature."""
        across_mm2 = self.check.nearest_mm**2 - self.check.along_normal_mm**2
        return across_mm2**0.5 if self.method == "c2c" and across_mm2 > 0 else 0.0
