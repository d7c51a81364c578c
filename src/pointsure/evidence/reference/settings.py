"""How distances are measured. This module loads no NumPy."""

from dataclasses import InitVar, dataclass, replace
from typing import Literal, Self, get_args

from pointsure.core.errors import InputError, check_choice, check_positive

Method = Literal["c2c", "plane", "mesh"]

REACH_M = 0.5


@dataclass(frozen=True, kw_only=True)
class MatchSettings:
    method: Method | None = None
    """None is ``mesh`` for a mesh, and ``c2c`` for a cloud."""
    reach_m: float = REACH_M
    keep_unmatched: bool = False
    """Measure every point, as a plain cloud-to-cloud comparison does."""
    tolerance_mm: InitVar[float | None] = None
    """It belongs to the run, so it is neither an option of this group nor saved in a model."""

    def __post_init__(self, tolerance_mm: float | None) -> None:
        vars(self)["tolerance_mm"] = tolerance_mm
        if self.method is not None:
            check_choice("method", self.method, get_args(Method))
        check_positive("reach_m", self.reach_m)

    @property
    def run_tolerance_mm(self) -> float | None:
        return vars(self)["tolerance_mm"]

    def for_tolerance(self, tolerance_mm: float | None) -> Self:
        """Return the settings of a run that judges by this tolerance."""
        # Only points within reach are measured, so a short reach would pass any scan.
        if tolerance_mm and not self.keep_unmatched and 1000 * self.reach_m < 2 * tolerance_mm:
            raise InputError(
                f"--reach-m is {self.reach_m:g}, which would hide the errors that are over "
                f"{tolerance_mm:g} mm. Give {tolerance_mm / 500:g} or more."
            )
        return replace(self, tolerance_mm=tolerance_mm)
