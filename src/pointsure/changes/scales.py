"""The sizes of the ball that gives a normal, and of the cylinder in which change is measured."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pointsure.changes.settings import ChangeSettings
from pointsure.core.arrays import Floats
from pointsure.core.errors import InputError, option
from pointsure.geometry.index import PointIndex
from pointsure.geometry.radius import planes_in_radius
from pointsure.geometry.spacing import extent_m, radius_holding_m

CYLINDER_POINTS = 16
FIRM_POINTS = 6
"""With fewer, a cylinder may hold only a scan line or the edge of something."""
_PROBES, _DENSE_SHARE = 1000, 0.75
_RADIUS_PER_NOISE, _LEAST_M = 4, 1e-5
_DEPTH_RADII, _DEPTH_OF_SITE = 8, 1 / 30


@dataclass(frozen=True)
class Scales:
    normal_radius_m: float
    cylinder_radius_m: float
    max_radius_m: float
    """How wide the cylinder is made where it holds no point of an epoch."""
    depth_m: float
    """How far the cylinder runs each way."""
    max_depth_m: float
    """How far it is moved along its axis, at most, to find an epoch's surface."""
    chosen: list[str]
    """The names of the settings that were chosen from the data."""


def choose_scales(settings: ChangeSettings, epochs: Sequence[tuple[PointIndex, Floats]]) -> Scales:
    """Each epoch comes with an even sample of itself, in a random order."""
    site_m = max(extent_m(sample_m) for _, sample_m in epochs)
    given = {n: getattr(settings, n) for n in ("normal_radius_m", "cylinder_radius_m")}
    for name, given_m in given.items():
        # Each core point would visit most of the cloud, and the job would never end.
        if given_m and given_m > site_m / 2:
            raise InputError(
                f"{option(name)} is {given_m:g}, but the clouds are only {site_m:.3g} m across. "
                "Give it in metres, or leave it out."
            )
    radius_m = settings.cylinder_radius_m or _rounded(
        max(radius_holding(index, sample_m, CYLINDER_POINTS) for index, sample_m in epochs)
    )
    reach_m = _rounded(max(_DEPTH_RADII * radius_m, _DEPTH_OF_SITE * site_m))
    return Scales(
        normal_radius_m=settings.normal_radius_m or 2 * radius_m,
        cylinder_radius_m=radius_m,
        max_radius_m=settings.cylinder_radius_m or 2 * radius_m,
        depth_m=settings.max_depth_m or radius_m,
        max_depth_m=settings.max_depth_m or reach_m,
        chosen=[n for n in (*given, "max_depth_m") if getattr(settings, n) is None],
    )


def radius_holding(index: PointIndex, sample_m: Floats, points: int) -> float:
    """Return the radius that holds this many points in most places, and is wider than the noise."""
    probes_m = sample_m[:_PROBES]
    radius_m = max(radius_holding_m(index, probes_m, points + 1, _DENSE_SHARE), _LEAST_M)
    # In a dense and noisy scan, that ball lies inside the surface's own thickness.
    for _ in range(6):
        across_m2 = np.nan_to_num(planes_in_radius(index, probes_m, radius_m).variances_m2[:, 2])
        if _RADIUS_PER_NOISE * np.sqrt(np.quantile(across_m2, 0.25)) <= radius_m:
            break
        radius_m *= 1.3
    return radius_m


def _rounded(length_m: float) -> float:
    return float(f"{length_m:.2g}")
