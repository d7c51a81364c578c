"""How change is measured. This module loads no NumPy."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from pointsure.core.errors import SettingError, check_choice, check_positive

Lod = Literal["calibrated", "m3c2"]


@dataclass(frozen=True, kw_only=True)
class ChangeSettings:
    """A length that is None is chosen from the data."""

    lod: Lod = "calibrated"
    normal_radius_m: float | None = None
    cylinder_radius_m: float | None = None
    max_depth_m: float | None = None
    registration_error_mm: float | None = None

    def __post_init__(self) -> None:
        check_choice("lod", self.lod, get_args(Lod))
        for name in ("normal_radius_m", "cylinder_radius_m", "max_depth_m"):
            if (length_m := getattr(self, name)) is not None:
                check_positive(name, length_m)
        if not 0 <= (error_mm := self.registration_error_mm or 0) < math.inf:
            raise SettingError(f"registration_error_mm is {error_mm}; give 0 or more.")
