"""Units and frames: what a cloud states, what is assumed, and what cannot be compared."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.cloud import Cloud
from pointsure.core.crs import (
    Georeference,
    crs_name,
    is_above_sea_level,
    is_known,
    parts,
    same_system,
)
from pointsure.core.errors import InputError, option
from pointsure.core.lengths import unit_named
from pointsure.core.notices import warn
from pointsure.formats.reader import Bounds

_WIDEST_DEGREES, _FEWEST_POINTS = 1.5, 200
_STEEPEST_GROUND = 10.0
"""A median slope. In degrees, even a slope of one in ten thousand is steeper."""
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
        for ours, theirs in zip(parts(scan.crs), parts(reference.crs), strict=True):
            if (
                ours
                and theirs
                and is_known(ours)
                and is_known(theirs)
                and not same_system(ours, theirs)
            ):
                raise InputError(
                    f"{scan.name} is in {crs_name(scan.crs)}, but {reference.name} is in another "
                    f"CRS, {crs_name(reference.crs)}. Reproject one into the other's CRS, for "
                    "example with `pdal translate`; if a file names the wrong CRS, correct it."
                )
    for one, other in (scan, reference), (reference, scan):
        horizontal, heights = parts(one.crs or "")[0], parts(other.crs or "")[1]
        if horizontal and len(horizontal.axis_info) > 2 and is_above_sea_level(heights):
            raise InputError(
                f"{one.name} has heights above the ellipsoid, but {other.name} is in "
                f"{crs_name(other.crs)}. Convert the heights of one, with the geoid."
            )
    for stated, silent in ((scan, reference), (reference, scan)):
        units = {stated.horizontal_unit, stated.vertical_unit} - {None, "metre"}
        if units and silent.horizontal_unit is None and silent.vertical_unit is None:
            warn(
                f"{stated.name} uses the unit {min(map(str, units))!r}, but {silent.name} states "
                f"none and is taken for metres. If both use the same units, give {option('units')}."
            )


def in_frame_of(cloud: Cloud, other: Cloud) -> Cloud:
    """Give a cloud the other's CRS, if it states none and is in the same units or states none."""
    units = cloud.horizontal_unit, cloud.vertical_unit
    if cloud.crs or (any(units) and (cloud.metres_per_unit != other.metres_per_unit).any()):
        return cloud
    return replace(cloud, **vars(Georeference.of(other)), _unit_doubt=None)


def doubting_degrees(
    cloud: Cloud, bounds: Bounds | None, first_points: Callable[[], Floats]
) -> Cloud:
    """Mark a cloud that states no unit, if its x and y look like longitude and latitude.

    Taken for metres, a site in degrees is a speck or a needle, far from the origin for its size.
    A real small object lies near the origin, or is not so small. A wider site is told by its
    ``first_points``: its ground would be far steeper than any real ground.
    """
    scanned = any(station.pose is not None for station in cloud.stations)
    if bounds is None or cloud.horizontal_unit or scanned:
        return cloud
    *across, height = bounds[1] - bounds[0]
    width, (nearer, farther) = max(across), sorted(abs(bounds[:, :2]).max(0))
    if not (nearer <= 90 and 1 < farther <= 360 and width > 0):
        return cloud
    speck = width < 0.05 and farther > 100 * width
    # The points are looked at only if the site is also far from the origin, which no room is.
    remote = width < _WIDEST_DEGREES and farther > 4 * width
    if not (speck or height > 100 * width or (remote and _is_stretched_ground(first_points()))):
        return cloud
    doubt = (
        f"{cloud.name} states no unit, and its x and y look like degrees: they span only "
        f"{width:.2g}, at {bounds[0, 0]:.6g}, {bounds[0, 1]:.6g}. Reproject it to a map grid, such "
        f"as UTM; if they are metres, give {option('units', 'm')}."
    )
    warn(f"{cloud.name} may be in degrees, so it cannot be measured without {option('units')}.")
    return replace(cloud, _unit_doubt=doubt)


def _is_stretched_ground(xyz: Floats) -> bool:
    """Whether the points are all steep, and yet spread over an area or along a line of ground.

    Walls and trunks are steep too. But they fill little of their plan, and there the next point in
    plan may lie at any height.
    """
    from scipy.spatial import KDTree  # SciPy is slow to load, and few files come this far.

    xyz = xyz[np.unique(xyz[:, :2], axis=0, return_index=True)[1]]
    if len(xyz) < _FEWEST_POINTS:
        return False
    gaps, nearest = KDTree(xyz[:, :2]).query(xyz[:, :2], [2])
    rises = abs(xyz[nearest[:, 0], 2] - xyz[:, 2])
    if np.median(rises / gaps[:, 0]) < _STEEPEST_GROUND:
        return False
    # Where heights have no order in plan, as in a bush, this is about 0.6.
    relief = np.ptp(np.percentile(xyz[:, 2], [25, 75]))
    roughness = np.median(rises) / max(relief, 1e-9)
    width = np.ptp(xyz[:, :2], axis=0).max()
    is_filled = np.mean(np.histogram2d(xyz[:, 0], xyz[:, 1], bins=10)[0] > len(xyz) / 500) > 0.7
    if is_filled and abs(xyz[:, :2]).max() > 30 * width:
        return bool(roughness < 0.45 or relief < 2 * width)  # Level ground has only its noise.
    return bool(roughness < 0.1)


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
