"""What a summary holds of check points and control points. Coordinates are in the scan's units."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.evidence.check_points.residuals import PICKED_OFF_SCAN, Residuals
from pointsure.evidence.check_points.surface import OFF_SCAN, ROUGH
from pointsure.stats.spread import WeightedValues

Direction = Literal["vertical", "horizontal", "3d"]
Interval = tuple[float, float]
AsprsAxis = Literal["V", "H", "3D"]
WhyUnused = Literal["set_aside", "far_off", "rough", "no_clean_surface"]

DIRECTION_WORDS = {"vertical": "vertically", "horizontal": "across walls", "3d": "in 3D"}


@dataclass(frozen=True)
class SurveyedPoint:
    id: str
    xyz: list[float]
    residual_mm: float | None
    """Scan minus survey: vertical on level surfaces and for a pair, and else along the normal."""
    blunder: bool
    used: bool
    kind: Literal["level", "steep", "pair"] | None
    vector_mm: list[float] | None
    """From the surveyed point to the scan, in x, y and z."""
    note: str
    """Why it was not measured, or is not used."""
    why_unused: WhyUnused | None
    """``set_aside`` is on purpose, as by the user. ``far_off`` has no surface of the scan near."""


@dataclass(frozen=True)
class ResidualFigures:
    count: int
    mean_mm: float
    rmse_mm: float
    mean_interval_mm: Interval
    rmse_interval_mm: Interval
    """These two are for the whole site, at 95% confidence."""
    effective_count: float
    """How many well spread points they are worth."""

    @classmethod
    def of(cls, sample: WeightedValues | None) -> "ResidualFigures":
        if sample is None:
            return cls(0, np.nan, np.nan, (np.nan, np.nan), (np.nan, np.nan), 0.0)
        # Clients expect the plain figures. The intervals weigh clusters down, but must hold them.
        plain = float(sample.values.mean()), float(np.sqrt(np.mean(sample.values**2)))
        mean, rmse = (
            (min(low, value), max(high, value))
            for value, (low, high) in zip(
                plain, (sample.mean_interval(), sample.rmse_interval()), strict=True
            )
        )
        return cls(
            count=len(sample.values),
            mean_mm=plain[0],
            rmse_mm=plain[1],
            mean_interval_mm=mean,
            rmse_interval_mm=rmse,
            effective_count=sample.count,
        )


@dataclass(frozen=True)
class DirectionFigures:
    direction: Direction
    """Horizontal is across steep surfaces. 3D is the distance within each picked pair."""
    figures: ResidualFigures
    without_blunders: ResidualFigures | None
    p95_mm: float
    """The best estimate of the points' 95th percentile, with the scan's own noise and drift."""
    loa: int | None
    """The best USIBD level at which the scan would pass. None if the points are too few."""


@dataclass(frozen=True)
class AsprsFigures:
    """Of the residuals along x, y or z, without the survey's own error."""

    axis: str
    count: int
    min_mm: float
    max_mm: float
    mean_mm: float
    median_mm: float
    standard_deviation_mm: float | None
    rmse_mm: float


@dataclass(frozen=True)
class AsprsClass:
    axis: AsprsAxis
    named_cm: float | None
    met: bool | None
    """Whether every condition holds for the class that the user named, if any."""
    best_cm: float | None
    """The finest round class whose conditions all hold, if there is one."""


@dataclass(frozen=True)
class Asprs:
    """Each RMSE includes the survey's own error. It is None if no point shows it."""

    rmse_v_mm: float | None
    rmse_h_mm: float | None
    rmse_3d_mm: float | None
    statements: list[str]
    unmet: list[str]
    """The standard's conditions that are not met, as sentences."""
    figures: list[AsprsFigures]
    classes: list[AsprsClass]


@dataclass(frozen=True)
class MorePoints:
    count: int
    direction: Direction
    places: list[list[float]]
    """Where to put the first of them."""


@dataclass(frozen=True, kw_only=True)
class SurveyRecord:
    name: str
    columns: str
    units: tuple[str, str]
    """How the file was read."""
    points: list[SurveyedPoint]


@dataclass(frozen=True, kw_only=True)
class CheckPointRecord(SurveyRecord, ResidualFigures):
    """Its own figures are of ``residual_mm`` at all the points that are used, blunders too."""

    without_blunders: ResidualFigures | None
    directions: list[DirectionFigures]
    survey_error_mm: tuple[float, float] | None
    common_offset_m: float | None
    """How far all the points are off, if that points to another datum or geoid."""
    asprs: Asprs
    usibd: str
    more_points: MorePoints | None


@dataclass(frozen=True, kw_only=True)
class ControlRecord(SurveyRecord):
    """Its points hold the residuals that are left. These show the fit, and not the accuracy."""

    count: int
    rmse_before_mm: float
    rmse_after_mm: float
    matrix_m: list[list[float]]
    shift_mm: list[float]
    """How far the matrix moves the middle of the site."""
    turn_mrad: list[float]
    free: list[str]
    rmse_rigid_mm: float | None = None
    """What the matrix alone would leave."""
    scale_ppm: float = 0.0
    bend_mm: float = 0.0
    """How much larger the scan was made, and the furthest that bending moved any of it."""


def list_points(
    found: Residuals, blunders: np.ndarray, unused: dict[int, str], metres_per_unit: Floats
) -> list[SurveyedPoint]:
    """``unused`` says why some rows do not count, whether or not they were measured."""
    xyz, kinds = (found.survey.xyz_m / metres_per_unit).round(6).tolist(), found.kinds.tolist()
    residuals_mm, vectors_mm = (1000 * found.residuals_m).tolist(), 1000 * found.vectors_m
    return [
        SurveyedPoint(
            name,
            xyz[row],
            None if reason else residuals_mm[row],
            bool(blunders[row]),
            not reason and row not in unused,
            None if reason else kinds[row],
            None if reason else (vectors_mm[row] + 0).tolist(),
            "; ".join(filter(None, [reason and f"not measured: {reason}", unused.get(row)])),
            "set_aside" if row in unused else _why_unmeasured(reason),
        )
        for row, (name, reason) in enumerate(zip(found.survey.ids, found.reasons, strict=True))
    ]


def _why_unmeasured(reason: str | None) -> WhyUnused | None:
    if reason in (OFF_SCAN, PICKED_OFF_SCAN):
        return "far_off"
    if reason == ROUGH:
        return "rough"
    return "no_clean_surface" if reason else None
