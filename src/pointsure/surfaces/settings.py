"""What surfaces are measured with, and held against."""

from dataclasses import dataclass
from typing import Annotated

from pointsure.core.options import Option, Options
from pointsure.core.values import POSITIVE, Number


@dataclass(frozen=True, kw_only=True)
class FlatnessSettings(Options):
    heading = "Flatness"

    straightedge_m: Annotated[
        float,
        Option(Number(0.1, 15), "The length of the straightedge that gaps are measured under."),
    ] = 2.0
    tolerance_mm: Annotated[
        float | None, Option(POSITIVE, "The largest gap under the straightedge that you accept.")
    ] = None
