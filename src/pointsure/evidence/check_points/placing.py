"""Where a survey lies on the scan: in which order its axes are, and whether its datum differs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pointsure.core.arrays import Floats
from pointsure.core.errors import InputError, option
from pointsure.core.lengths import METRES_PER_UNIT
from pointsure.core.notices import warn
from pointsure.evidence.check_points.site import Site
from pointsure.evidence.check_points.surface import REACH_M
from pointsure.formats.survey import Survey
from pointsure.geometry.index import PointIndex
from pointsure.geometry.radius import points_in_cylinder

_PROBES = 60
_LAYER_M, _LAYER_POINTS = 0.25, 4


@dataclass(frozen=True, eq=False)
class Placement:
    survey: Survey
    landed: int
    """How many of a few probes lie on the scan, once they are raised by ``rise_m``."""
    rise_m: float = 0.0
    """A height that they all lack, and that puts them out of reach."""


def place(index: PointIndex, site: Site, readings: Sequence[Survey], kind: str) -> Placement:
    """Choose the one reading that lands on the scan. ``kind`` starts the options' names."""
    placements = [_place(index, site, survey) for survey in readings]
    most = max(each.landed for each in placements)
    if not most:
        raise _off_scan(index, readings[0], kind)
    fitting = [each for each in placements if 2 * each.landed >= most]
    first, *rivals = [each for each in fitting if not each.rise_m] or fitting
    name = first.survey.name
    rivals = [each for each in rivals if not np.array_equal(each.survey.xyz_m, first.survey.xyz_m)]
    if rivals and not first.survey.named:
        raise InputError(
            f"{name} does not name its axes, and its points fit the scan in more than one order. "
            f"Give {option(kind + '_columns', first.survey.columns)} or "
            f"{option(kind + '_columns', rivals[0].survey.columns)}, where x is the easting and y "
            "the northing."
        )
    if readings[0].named and not first.survey.named:
        warn(f"In {name}, x is taken for the northing: only so do its points land on the scan.")
    return first


def heights_of_layers(index: PointIndex, xyz_m: Floats, radius_m: float) -> list[Floats]:
    """Return, for each point, how far above it the scan has surfaces. Below is negative."""
    (low_m, high_m), layers = index.box_m[:, 2], []
    for each in xyz_m:
        centre_m, depth_m = [[*each[:2], (low_m + high_m) / 2]], high_m - low_m + 1
        column = points_in_cylinder(index, centre_m, [[0, 0, 1]], radius_m, depth_m)
        heights_m = np.sort(column.offsets_m[:, 2]) + centre_m[0][2] - each[2]
        parts = np.split(heights_m, np.flatnonzero(np.diff(heights_m) > _LAYER_M) + 1)
        layers.append(np.array([np.median(p) for p in parts if len(p) >= _LAYER_POINTS]))
    return layers


def on_scan(index: PointIndex, site: Site, xyz_m: Floats) -> NDArray[np.bool_]:
    nearest = index.nearest(xyz_m, 1, float(np.hypot(1.05 * REACH_M, site.radius_m / 2)))
    return ~np.isnan(nearest[:, 0, 0])


def _place(index: PointIndex, site: Site, survey: Survey) -> Placement:
    xyz_m = survey.sought_m
    low_m, high_m = index.box_m[:, :2] + [[-REACH_M], [REACH_M]]
    xyz_m = xyz_m[:: len(xyz_m) // _PROBES + 1]
    xyz_m = xyz_m[((low_m <= xyz_m[:, :2]) & (xyz_m[:, :2] <= high_m)).all(1)]
    if not len(xyz_m):
        return Placement(survey, 0)
    landed = int(on_scan(index, site, xyz_m).sum())
    if 2 * landed > len(xyz_m) or survey.paired.all():
        return Placement(survey, landed)
    layers = heights_of_layers(index, xyz_m, site.radius_m)
    rises_m = np.sort(np.concatenate(layers))
    if not len(rises_m):
        return Placement(survey, landed)
    votes = sum((abs(each[:, None] - rises_m) <= _LAYER_M).any(0) for each in layers)
    rise_m = rises_m[np.argmax(votes)]  # Of equals, the lowest surface is the ground.
    agreeing = abs(rises_m - rise_m) <= _LAYER_M
    if np.max(votes) <= max(2 * landed, len(xyz_m) / 3):
        return Placement(survey, landed)
    return Placement(survey, int(np.max(votes)), float(np.median(rises_m[agreeing])))


def _off_scan(index: PointIndex, survey: Survey, kind: str) -> InputError:
    low_m, high_m = index.box_m
    middle_m = np.median(survey.sought_m[:, :2], axis=0)

    def inside(xy_m: Floats) -> bool:
        return bool(((low_m[:2] <= xy_m) & (xy_m <= high_m[:2])).all())

    advice = "Check that both are of one site, and in one CRS."
    numbers = middle_m / METRES_PER_UNIT[survey.units[0]]
    spellings = {"m": "metre", "us-ft": "US survey foot", "intl-ft": "foot", "mm": "millimetre"}
    units = [
        word
        for word, unit in spellings.items()
        if any(inside(each * METRES_PER_UNIT[unit]) for each in (numbers, numbers[::-1]))
    ]
    if inside(middle_m[::-1]) and not inside(middle_m):
        advice = "They would with easting and northing swapped: if that is right, give "
        advice += (
            f"{option(kind + '_columns')} {survey.columns.translate(str.maketrans('xy', 'yx'))}."
        )
    elif units and not inside(middle_m):
        advice = f"They would in another unit: if that is right, give {option(kind + '_units')} "
        advice += f"{' or '.join(units)}."
    return InputError(
        f"No point of {survey.name} lies on the scan. In metres, they are near "
        f"{middle_m[0]:.0f}, {middle_m[1]:.0f}, and the scan runs from {low_m[0]:.0f}, "
        f"{low_m[1]:.0f} to {high_m[0]:.0f}, {high_m[1]:.0f}. {advice}"
    )
