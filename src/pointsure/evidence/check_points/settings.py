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
    asprs_class_cm: str | float | Sequence[float] | None = None

    def __post_init__(self) -> None:
        self.asprs_classes_cm()  # It is used last, but a slip is better told before the work.

    def excluded_ids(self) -> list[str]:
        given = () if self.exclude_points is None else self.exclude_points
        return [name for each in _listed(given) if (name := str(each).strip())]

    def survey_errors_mm(self) -> tuple[float, float] | None:
        """The survey's own horizontal and vertical RMSE. One number stands for both."""
        if self.survey_error_mm is None:
            return None
        sizes = _numbers(self.survey_error_mm)
        if len(sizes) not in (1, 2) or not all(0 <= size < math.inf for size in sizes):
            raise InputError(
                f"--survey-error-mm is {self.survey_error_mm!r}. Give the survey's own horizontal "
                "and vertical RMSE in millimetres, as in 5,3."
            )
        return sizes[0], sizes[-1]

    def asprs_classes_cm(self) -> dict[str, float]:
        """The classes that were named, by "H", "V" and "3D". One number stands for all three."""
        if self.asprs_class_cm is None:
            return {}
        sizes = _numbers(self.asprs_class_cm)
        if len(sizes) not in (1, 2, 3) or not all(0 < size < math.inf for size in sizes):
            raise InputError(
                f"--asprs-class-cm is {self.asprs_class_cm!r}. Give the class in centimetres, as "
                "in 5; or the horizontal, the vertical and perhaps the 3D class, as in 7.5,5."
            )
        return dict(zip(("H", "V", "3D"), sizes * 3 if len(sizes) == 1 else sizes, strict=False))


def _numbers(given: object) -> list[float]:
    """Empty if any of them is no number."""
    try:
        return [float(each) for each in _listed(given)]
    except (TypeError, ValueError):
        return []


def _listed(given: object) -> list:
    if isinstance(given, str):
        return given.split(",")
    return list(given) if hasattr(given, "__iter__") else [given]
