"""What a user can say about check points. This module loads no NumPy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from pointsure.core.errors import InputError


@dataclass(frozen=True)
class CheckPointSettings:
    check_point_units: str | None = None
    check_point_columns: str | None = None
    exclude_points: str | Sequence[str | int] | None = None
    survey_error_mm: str | float | Sequence[float] | None = None

    def excluded_ids(self) -> list[str]:
        given = () if self.exclude_points is None else self.exclude_points
        return [name for each in _listed(given) if (name := str(each).strip())]

    def survey_errors_mm(self) -> tuple[float, float] | None:
        """The survey's own horizontal and vertical RMSE. One number stands for both."""
        if self.survey_error_mm is None:
            return None
        try:
            sizes = [float(each) for each in _listed(self.survey_error_mm)]
        except (TypeError, ValueError):
            sizes = []
        if len(sizes) not in (1, 2) or not all(0 <= size < math.inf for size in sizes):
            raise InputError(
                f"--survey-error-mm is {self.survey_error_mm!r}. Give the survey's own horizontal "
                "and vertical RMSE in millimetres, as in 5,3."
            )
        return sizes[0], sizes[-1]


def _listed(given: object) -> list:
    if isinstance(given, str):
        return given.split(",")
    return list(given) if hasattr(given, "__iter__") else [given]
