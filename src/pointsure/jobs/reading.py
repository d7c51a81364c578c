"""What a user can say about input files. This module loads no NumPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    units: str | None = None
    columns: str | None = None
    reference_units: str | None = None
    """The reference's units, where they are not ``units``."""

    @property
    def for_reference(self) -> "Reading":
        return Reading(self.reference_units or self.units, self.columns)
