"""The tolerance of each point: one for all, or one for each class that is judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.acceptance.settings import Judging
from pointsure.core.errors import InputError, check_positive

TOLERANCE = "tolerance_mm"
"""Where classes differ, the steps hand on each point's tolerance in this field. NaN is none."""

Tolerance = float | NDArray[np.float64]


@dataclass(frozen=True)
class Tolerances:
    general_mm: float | None
    """It holds for the classes that are not listed. If it is None, they are not judged."""
    by_class_mm: dict[int, float]

    @classmethod
    def of(cls, tolerance_mm: float | None, judging: Judging) -> "Tolerances":
        if tolerance_mm is not None:
            check_positive("tolerance_mm", tolerance_mm)
        own = judging.class_tolerances_mm
        if judging.require_each and tolerance_mm is None and not own:
            raise InputError("--require-each needs a tolerance. Give --tolerance-mm.")
        if not judging.classes:
            return cls(tolerance_mm, own)
        if stray := [code for code in own if code not in judging.classes]:
            raise InputError(f"Class {stray[0]} has a tolerance, but --classes leaves it out.")
        if tolerance_mm is None and (bare := [code for code in judging.classes if code not in own]):
            raise InputError(f"Class {bare[0]} has no tolerance. Give --tolerance-mm.")
        return cls(None, {code: own.get(code, tolerance_mm) for code in judging.classes})

    @property
    def least_mm(self) -> float | None:
        """Evidence that knows no classes, such as a check point, is held to this one."""
        return min(self._all_mm, default=None)

    @property
    def most_mm(self) -> float | None:
        return max(self._all_mm, default=None)

    @property
    def _all_mm(self) -> list[float]:
        return [*self.by_class_mm.values(), *filter(None, [self.general_mm])]

    @property
    def statement(self) -> str:
        """A sentence on which points are judged, or nothing if all are judged alike."""
        listed = [f"class {code} at {size:g} mm" for code, size in self.by_class_mm.items()]
        if not listed:
            return ""
        if self.general_mm:
            return f"Judged are {', '.join(listed)}, and the rest at {self.general_mm:g} mm."
        return f"Only these are judged: {', '.join(listed)}."

    def of_classes(self, codes: NDArray[Any]) -> NDArray[np.float64]:
        sizes_mm = np.full(len(codes), self.general_mm or np.nan)
        for code, size_mm in self.by_class_mm.items():
            sizes_mm[codes == code] = size_mm
        return sizes_mm


def each_tolerance(tolerance_mm: Tolerance) -> Iterator[tuple[Any, float]]:
    """Yield the rows that have each tolerance, with that tolerance."""
    if not isinstance(tolerance_mm, np.ndarray):
        yield slice(None), tolerance_mm
        return
    for size_mm in np.unique(tolerance_mm[~np.isnan(tolerance_mm)]).tolist():
        yield np.flatnonzero(tolerance_mm == size_mm), size_mm


def within_words(tolerance_mm: float, by_class: bool) -> str:
    return "within their class's tolerance" if by_class else f"within {tolerance_mm:g} mm"
