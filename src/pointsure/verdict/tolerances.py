"""The tolerance of each point: one for all, or one for each class that is judged."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.errors import InputError, option
from pointsure.verdict.settings import Judging

TOLERANCE = "tolerance_mm"
"""Where classes differ, the steps hand on each point's tolerance in this field. NaN is none."""


@dataclass(frozen=True)
class Tolerances:
    general_mm: float | None
    """It holds for the classes that are not listed. If it is None, they are not judged."""
    by_class_mm: dict[int, float]

    @classmethod
    def of(cls, judging: Judging) -> "Tolerances":
        tolerance_mm, own = judging.tolerance_mm, dict(judging.class_tolerances_mm or {})
        if judging.require_each and tolerance_mm is None and not own:
            raise InputError(
                f"{option('require_each')} needs a tolerance. Give {option('tolerance_mm')}."
            )
        if not judging.classes:
            return cls(tolerance_mm, own)
        if stray := [code for code in own if code not in judging.classes]:
            raise InputError(
                f"Class {stray[0]} has a tolerance, but {option('classes')} leaves it out."
            )
        if tolerance_mm is None and (bare := [code for code in judging.classes if code not in own]):
            raise InputError(f"Class {bare[0]} has no tolerance. Give {option('tolerance_mm')}.")
        return cls(None, {code: tolerance_mm or own[code] for code in judging.classes} | own)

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

    def of_classes(self, codes: NDArray[Any]) -> NDArray[np.float64]:
        sizes_mm = np.full(len(codes), self.general_mm or np.nan)
        for code, size_mm in self.by_class_mm.items():
            sizes_mm[codes == code] = size_mm
        return sizes_mm
