"""The options for check points and control points."""

from pathlib import Path

from pointsure.cli.groups import option

_UNITS = "Their unit: m, mm, us-ft or intl-ft; or two, as in m,us-ft.  [default: the scan's]"
_COLUMNS = "Their columns, as in PNEZD or id,easting,northing,height.  [default: found]"

CHECKING = {
    "check_points": option(Path | None, None, "A table of surveyed points, or of picked pairs."),
    "check_point_units": option(str | None, None, _UNITS),
    "check_point_columns": option(str | None, None, _COLUMNS),
    "exclude_points": option(str | None, None, "The ids of check points to leave out, as in 7,12."),
    "survey_error_mm": option(
        str | None, None, "The survey's own horizontal and vertical RMSE, as in 5,3."
    ),
    "asprs_class_cm": option(
        str | None, None, "The ASPRS class to test for, as in 5; or horizontal,vertical,3D."
    ),
}
CONTROL = {
    "control_points": option(Path | None, None, "Surveyed points to hold the whole scan to."),
    "control_point_units": option(str | None, None, _UNITS),
    "control_point_columns": option(str | None, None, _COLUMNS),
}
