"""What a user can say about check points and control points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pointsure.core.options import TEXT, Option, Options
from pointsure.core.values import INPUT_FILE_OR_OBJECT, POSITIVE, AnyPath, Listed, Number

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_UNITS = "Their unit: m, mm, us-ft or intl-ft; or two, as in m,us-ft.", "the scan's"
_COLUMNS = "Their columns, as in PNEZD or id,easting,northing,height.", "found from the file"
_CHECK, _CONTROL = "check_points", "control_points"


@dataclass(frozen=True, kw_only=True)
class SurveySettings(Options):
    heading = "Surveyed points"

    check_points: Annotated[
        "AnyPath | ArrayLike | None",
        Option(INPUT_FILE_OR_OBJECT, "A table of surveyed points, or of picked pairs."),
    ] = None
    check_point_units: Annotated[str | None, Option(TEXT, *_UNITS, needs=_CHECK)] = None
    check_point_columns: Annotated[str | None, Option(TEXT, *_COLUMNS, needs=_CHECK)] = None
    exclude_points: Annotated[
        Sequence[str],
        Option(
            Listed(TEXT, "7,12", ","),
            "The ids of check points to leave out, as in 7,12.",
            needs=_CHECK,
        ),
    ] = ()
    survey_error_mm: Annotated[
        Sequence[float] | None,
        Option(
            Listed(Number(), "5,3", most=2),
            "The survey's own horizontal and vertical RMSE, as in 5,3. One number stands for both.",
            needs=_CHECK,
        ),
    ] = None

    @property
    def survey_errors_mm(self) -> tuple[float, float] | None:
        """Horizontal and vertical."""
        sizes_mm = self.survey_error_mm
        return (sizes_mm[0], sizes_mm[-1]) if sizes_mm else None


@dataclass(frozen=True, kw_only=True)
class AsprsSettings(Options):
    heading = SurveySettings.heading

    asprs_class_cm: Annotated[
        Sequence[float] | None,
        Option(
            Listed(POSITIVE, "7.5,5", most=3),
            "The ASPRS class to test for, as in 5; or the horizontal, the vertical and perhaps the "
            "3D class, as in 7.5,5.",
            needs=_CHECK,
        ),
    ] = None

    @property
    def asprs_classes_cm(self) -> dict[str, float]:
        """The classes that were named, by "H", "V" and "3D". One number stands for all three."""
        sizes = list(self.asprs_class_cm or ())
        return dict(zip(("H", "V", "3D"), sizes * 3 if len(sizes) == 1 else sizes, strict=False))


@dataclass(frozen=True, kw_only=True)
class CheckPointSettings(SurveySettings, AsprsSettings):
    """All that a scan is judged by."""


@dataclass(frozen=True, kw_only=True)
class ControlPointSettings(Options):
    heading = SurveySettings.heading

    control_points: Annotated[
        "AnyPath | ArrayLike | None",
        Option(INPUT_FILE_OR_OBJECT, "Surveyed points to hold the whole scan to."),
    ] = None
    control_point_units: Annotated[str | None, Option(TEXT, *_UNITS, needs=_CONTROL)] = None
    control_point_columns: Annotated[str | None, Option(TEXT, *_COLUMNS, needs=_CONTROL)] = None
