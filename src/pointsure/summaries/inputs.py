"""What a summary says of the clouds that a job was given."""

from dataclasses import dataclass, field

from pointsure.evidence.reference.checks import ReferenceCheck
from pointsure.evidence.reference.settings import Method
from pointsure.formats.source import Source


@dataclass(frozen=True)
class CloudRecord:
    name: str
    points: int
    dropped: dict[str, int]
    """The points of its files that are no points, such as misses, by cause."""
    withheld: int = field(default=0, kw_only=True)
    """Those of its points that are flagged as withheld, and so took no part."""

    @classmethod
    def of(cls, source: Source) -> "CloudRecord":
        return cls(source.name, source.point_count, source.dropped)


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
