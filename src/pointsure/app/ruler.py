"""The distance between two points of a cloud, and how far it can be trusted."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Doubt = Literal[
    "outlier",
    "no_bound",
    "not_applicable",
    "design",
    "partial",
    "unknown_accuracy",
    "uncontrolled",
    "local",
    "vertical",
    "unit_assumed",
    "height_unit_assumed",
]

_SIGMAS_95 = 1.96
_WORDS: dict[Doubt, str] = {
    "outlier": "An end is an outlier, and lies on no surface. Pick another point.",
    "no_bound": "An end has no bound on its error. Checking the scan's accuracy gives it one, "
    "where the evidence reaches.",
    "not_applicable": "The error model does not apply at an end.",
    "design": "Against a design, the scan's error and the building's are not told apart.",
    "partial": "This holds only the error that was seen at the ends. Drift and scale are not "
    "bounded.",
    "unknown_accuracy": "No summary says what the points' bounds include, so drift and scale may "
    "be missing from them.",
    "uncontrolled": "At an end, the evidence does not bound every part of the error. Drift or "
    "scale may add to this.",
    "local": "The bounds are for the local accuracy. Scale and bending are not bounded.",
    "vertical": "The bounds are for heights. They say nothing of errors in plan.",
    "unit_assumed": "The file states no unit, so metres are assumed. If it has another, give "
    "“Units” under “Change and repeat”.",
    "height_unit_assumed": "The file states no unit for heights, so that of x and y is assumed.",
}


@dataclass(frozen=True)
class Assurance:
    """What the job says of the bounds in a cloud's fields."""

    accuracy: str | None = None
    against_design: bool = False
    unit_assumed: bool = False
    height_unit_assumed: bool = False


@dataclass(frozen=True)
class End:
    xyz_m: tuple[float, float, float]
    fields: Mapping[str, float | None]

    def get(self, name: str) -> float | None:
        value = self.fields.get(name)
        return value if value is not None and math.isfinite(value) else None


@dataclass(frozen=True)
class Distance:
    distance_m: float
    horizontal_m: float
    vertical_m: float
    u95_mm: float | None
    """Of the distance. None if an end has nothing to go by."""
    vertical_u95_mm: float | None
    is_bounded: bool
    """Whether every part of the error is in those figures. Otherwise more may come on top."""
    doubts: dict[Doubt, str]


def measure_between(first: End, second: End, assurance: Assurance) -> Distance:
    """The two bounds are added, and not their squares.

    The ends often err against each other, as two walls do if all ranges are too long.
    """
    east, north, up = (b - a for a, b in zip(first.xyz_m, second.xyz_m, strict=True))
    (first_mm, doubt), (second_mm, other) = (_bound(end, assurance) for end in (first, second))
    doubts: list[Doubt] = [each for each in (doubt, other) if each]
    total_mm = None if first_mm is None or second_mm is None else first_mm + second_mm
    if total_mm is None:
        doubts = [
            each for each in doubts if each in ("outlier", "no_bound", "not_applicable", "design")
        ]
    elif assurance.accuracy == "local":
        doubts.append("local")
    is_bounded = not doubts
    if for_heights := total_mm is not None and assurance.accuracy == "vertical":
        doubts.append("vertical")
    if assurance.unit_assumed:
        doubts.append("unit_assumed")
    elif assurance.height_unit_assumed:
        doubts.append("height_unit_assumed")
    return Distance(
        distance_m=math.hypot(east, north, up),
        horizontal_m=math.hypot(east, north),
        vertical_m=up,
        u95_mm=None if for_heights else total_mm,
        vertical_u95_mm=total_mm,
        is_bounded=is_bounded,
        doubts={each: _WORDS[each] for each in doubts},
    )


def _bound(end: End, assurance: Assurance) -> tuple[float | None, Doubt | None]:
    """A point's 95% bound, or the part of it that is known, and what is wrong with that."""
    if end.get("outlier"):
        return None, "outlier"
    if assurance.against_design:
        return None, "design"
    bound_mm, own_mm = end.get("error_p95_mm"), end.get("measured_error_mm")
    if bound_mm is not None and end.get("applicable") != 0:
        if assurance.accuracy is None:
            return bound_mm, "unknown_accuracy"
        return bound_mm, None if end.get("controlled") == 1 else "uncontrolled"
    if own_mm is not None:
        return own_mm, "partial"
    if bound_mm is not None:
        return None, "not_applicable"
    if (noise_mm := end.get("noise_mm")) is not None:
        return _SIGMAS_95 * math.hypot(noise_mm, end.get("position_sigma_mm") or 0), "partial"
    return None, "no_bound"
