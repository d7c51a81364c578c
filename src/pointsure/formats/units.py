"""Units and frames: what a cloud states, what is assumed, and what cannot be compared."""

from dataclasses import dataclass, replace

from pointsure.core.cloud import Cloud
from pointsure.core.crs import crs_name, is_known, parts, same_system
from pointsure.core.errors import InputError, option
from pointsure.core.lengths import unit_named
from pointsure.core.notices import warn
from pointsure.formats.reader import Bounds

_PLURALS = {"foot": "feet", "US survey foot": "US survey feet"}


@dataclass(frozen=True)
class Frame:
    """The CRS and units that a job worked in."""

    crs: str | None
    horizontal_unit: str
    vertical_unit: str
    assumed: bool
    statement: str


def parse_units(text: str) -> tuple[str, str]:
    """The horizontal and vertical unit, from text such as ``ft`` or ``m,us-ft``."""
    units = [unit_named(word) for word in text.split(",")]
    known = [unit for unit in units if unit]
    if len(units) > 2 or known != units:
        raise InputError(
            f"The unit {text!r} is unknown. Give m, mm, ft or us-ft; or the horizontal and the "
            "vertical unit, as in m,ft."
        )
    return known[0], known[-1]


def describe_frame(cloud: Cloud) -> Frame:
    horizontal = cloud.horizontal_unit or "metre"
    vertical = cloud.vertical_unit or ("metre" if horizontal == "degree" else horizontal)
    across, up = (_PLURALS.get(unit, f"{unit}s") for unit in (horizontal, vertical))
    if cloud.horizontal_unit is None:
        units = f"{across} (assumed: the file states no unit)"
        units += f", heights in {up}" if cloud.vertical_unit else ""
    elif cloud.vertical_unit is None:
        units = f"{across}, heights assumed to be in {up}"
    else:
        units = across if across == up else f"{across}, heights in {up}"
    name = crs_name(cloud.crs)
    assumed = None in (cloud.horizontal_unit, cloud.vertical_unit)
    return Frame(name, horizontal, vertical, assumed, f"{name or 'No CRS'}; {units}")


def require_metric(cloud: Cloud) -> None:
    """Refuse degrees, and any other unit that cannot be turned into metres."""
    _ = cloud.metres_per_unit


def require_same_frame(scan: Cloud, reference: Cloud) -> None:
    """Refuse two clouds that state different systems. One that states none is trusted."""
    if scan.crs and reference.crs and scan.crs != reference.crs:
        for one, other in zip(parts(scan.crs), parts(reference.crs), strict=True):
            if one and other and is_known(one) and is_known(other) and not same_system(one, other):
                raise InputError(
                    f"{scan.name} is in {crs_name(scan.crs)}, but {reference.name} is in another "
                    f"CRS, {crs_name(reference.crs)}. Reproject one into the other's CRS, for "
                    "example with `pdal translate`; if a file names the wrong CRS, correct it."
                )
    for stated, silent in ((scan, reference), (reference, scan)):
        units = {stated.horizontal_unit, stated.vertical_unit} - {None, "metre"}
        if units and silent.horizontal_unit is None and silent.vertical_unit is None:
            warn(
                f"{stated.name} uses the unit {min(map(str, units))!r}, but {silent.name} states "
                f"none and is taken for metres. If both use the same units, give {option('units')}."
            )


def doubting_degrees(cloud: Cloud, bounds: Bounds | None) -> Cloud:
    """Mark a cloud that states no unit, if its x and y look like longitude and latitude.

    Taken for metres, a site in degrees is a speck or a needle, far from the origin for its size.
    A real small object lies near the origin, or is not so small.
    """
    scanned = any(station.pose is not None for station in cloud.stations)
    if bounds is None or cloud.horizontal_unit or scanned:
        return cloud
    *across, height = bounds[1] - bounds[0]
    width, (nearer, farther) = max(across), sorted(abs(bounds[:, :2]).max(0))
    speck = width < 0.05 and farther > 100 * width
    if not (nearer <= 90 and 1 < farther <= 360 and width > 0 and (speck or height > 100 * width)):
        return cloud
    doubt = (
        f"{cloud.name} states no unit, and its x and y look like degrees: they span only "
        f"{width:.2g}, at {bounds[0, 0]:.6g}, {bounds[0, 1]:.6g}. Reproject it to a map grid, such "
        f"as UTM; if they are metres, give {option('units', 'm')}."
    )
    warn(f"{cloud.name} may be in degrees, so it cannot be measured without {option('units')}.")
    return replace(cloud, _unit_doubt=doubt)


def warn_if_millimetres(name: str, spacing_m: float, extent_m: float) -> None:
    """Warn when a cloud is coarser than a survey in metres would be.

    Millimetres taken for metres put the points metres apart, over kilometres. Airborne surveys
    are seldom coarser than 1 m.
    """
    if (spacing_m >= 1 and extent_m >= 1000) or (spacing_m >= 3 and extent_m >= 100):
        warn(
            f"The points of {name} are {spacing_m:,.1f} m apart and span {extent_m:,.0f} m. "
            f"If its coordinates are millimetres, give {option('units', 'mm')}."
        )
