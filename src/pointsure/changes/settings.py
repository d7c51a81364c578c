"""How change is measured."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from pointsure.core.options import Option, Options
from pointsure.core.values import POSITIVE, Choice, Number

Lod = Literal["calibrated", "m3c2"]

_CHOSEN = "chosen from the data"


@dataclass(frozen=True, kw_only=True)
class ChangeSettings(Options):
    heading = "Measuring change"

    lod: Annotated[
        Lod,
        Option(
            Choice(get_args(Lod)),
            "Learn the level of detection (calibrated), or take it from the published formula "
            "(m3c2).",
        ),
    ] = "calibrated"
    normal_radius_m: Annotated[
        float | None, Option(POSITIVE, "The radius in which a normal is fitted.", _CHOSEN)
    ] = None
    cylinder_radius_m: Annotated[
        float | None, Option(POSITIVE, "The radius in which points are averaged.", _CHOSEN)
    ] = None
    max_depth_m: Annotated[
        float | None, Option(POSITIVE, "How far the cylinder runs each way.", _CHOSEN)
    ] = None
    registration_error_mm: Annotated[
        float | None,
        Option(Number(), "The standard error of the epochs' registration, if it is known."),
    ] = None
    least_change_mm: Annotated[
        float | None,
        Option(Number(), "The least movement that forms a region.", "any that is sure"),
    ] = None
