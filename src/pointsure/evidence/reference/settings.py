"""How distances are measured."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pointsure.core.errors import InputError, option
from pointsure.core.options import FLAG, Option, Options
from pointsure.core.values import POSITIVE, Choice

Method = Literal["c2c", "plane", "mesh"]

REACH_M = 0.5


@dataclass(frozen=True, kw_only=True)
class MatchSettings(Options):
    heading = "Distances"

    method: Annotated[
        Method | None,
        Option(
            Choice(get_args(Method)),
            "Measure to the nearest reference point (c2c), to the local plane of the reference "
            "(plane), or to a mesh.",
            "c2c for a cloud, and mesh for a mesh",
            ("--distance-method", "--method"),
            needs="reference",
        ),
    ] = None
    reach_m: Annotated[
        float,
        Option(
            POSITIVE,
            "A point is not measured if it is farther than this from the reference.",
            needs="reference",
        ),
    ] = REACH_M
    keep_unmatched: Annotated[
        bool,
        Option(
            FLAG, "Measure every point, even if the reference did not see it.", needs="reference"
        ),
    ] = False

    def require_reach(self, tolerance_mm: float | None) -> None:
        # Only points within reach are measured, so a short reach would pass any scan.
        if tolerance_mm and not self.keep_unmatched and 1000 * self.reach_m < 2 * tolerance_mm:
            raise InputError(
                f"{option('reach_m')} is {self.reach_m:g}, which would hide the errors that are "
                f"over {tolerance_mm:g} mm. Give {tolerance_mm / 500:g} or more."
            )
