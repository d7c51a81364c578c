"""The residual at each surveyed point: the scan minus the survey."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats
from pointsure.evidence.check_points.placing import Placement, heights_of_layers, on_scan
from pointsure.evidence.check_points.site import LEVEL_NZ, Site
from pointsure.evidence.check_points.surface import (
    OFF_SCAN,
    REACH_M,
    LocalSurface,
    surface_at,
)
from pointsure.formats.survey import Survey
from pointsure.geometry.index import PointIndex
from pointsure.geometry.normals import Orientation, face_viewpoints
from pointsure.geometry.vectors import dot
from pointsure.stats.metrics import robust_sigma

PICKED_OFF_SCAN = "the picked point is not on this scan"

_FEW_POINTS, _NEAR_M = 4, 0.1
"""A point is off the scan if it has fewer neighbours within this, or within the radius of a fit."""
_SAME_ID = 5
"""Rows with one id are one target over so many times the distance at which any two rows are."""
_BLUNDER_DEVIATIONS, _LEAST_BLUNDER_M, _FEWEST_FOR_A_MEDIAN = 4.5, 0.002, 4


@dataclass(frozen=True, eq=False)
class Residuals:
    """Each array has a row for every surveyed point, which is NaN if it was not measured."""

    survey: Survey
    vectors_m: Floats
    """From the surveyed point to the scan."""
    axes: Floats
    """The direction in which the residual is positive. It is vertical on ground and for a pair."""
    normals: Floats
    noise_m: Floats
    """The scatter of the scan's points there."""
    errors_m: Floats
    """The standard error of the residual, as far as it comes from that scatter."""
    reasons: list[str | None]
    """Why a point was not measured."""

    @property
    def residuals_m(self) -> Floats:
        return dot(self.vectors_m, self.axes)

    @property
    def measured(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.vectors_m[:, 0])

    @property
    def kinds(self) -> NDArray[np.str_]:
        """Each point is on "level" ground or a floor, on a "steep" surface, or a picked "pair"."""
        level = np.where(abs(self.axes[:, 2]) == 1, "level", "steep")
        return np.where(self.survey.paired, "pair", level)


def measure(
    index: PointIndex,
    site: Site,
    placement: Placement,
    scanners_m: Callable[[Floats], Floats] | None = None,
) -> Residuals:
    """``scanners_m`` tells from where some places on the scan were seen, or gives NaN.

    Without it, the residuals on walls have either sign.
    """
    survey, rise_m = placement.survey, np.array([0, 0, placement.rise_m])
    vectors_m, normals = np.full((2, len(survey.ids), 3), np.nan)
    noise_m, errors_m = np.full((2, len(survey.ids)), np.nan)
    reasons: list[str | None] = [None] * len(survey.ids)

    for row in np.flatnonzero(~survey.paired):
        found = _nearest_surface(index, site, survey.xyz_m[row] + rise_m)
        if isinstance(found, LocalSurface):
            normal = normals[row] = found.normal
            along = np.array([0, 0, 1 / normal[2]]) if abs(normal[2]) >= LEVEL_NZ else normal
            vectors_m[row] = rise_m + found.gap_m * along
            noise_m[row], errors_m[row] = found.noise_m, found.error_m
        else:
            reasons[row] = found

    fitted = np.flatnonzero(~np.isnan(noise_m))
    normals = np.where(normals[:, 2:] < 0, -normals, normals)
    if scanners_m and len(fitted):
        found_m = (survey.xyz_m + vectors_m)[fitted]
        normals[fitted] = _oriented(index, found_m, normals[fitted], scanners_m(found_m))
    axes = np.where(abs(normals[:, 2:]) >= LEVEL_NZ, np.sign(normals) * [0, 0, 1], normals)
    for row in np.flatnonzero(survey.paired):
        if on_scan(index, site, survey.picked_m[row, None])[0]:
            vectors_m[row], axes[row] = survey.picked_m[row] - survey.xyz_m[row], (0, 0, 1)
            noise_m[row] = errors_m[row] = site.noise_m
        else:
            reasons[row] = PICKED_OFF_SCAN
    return Residuals(survey, vectors_m, axes, normals, noise_m, errors_m, reasons)


def _nearest_surface(index: PointIndex, site: Site, xyz_m: Floats) -> LocalSurface | str:
    """A point with the scan above or below it counts at its distance, however far that is."""
    found = surface_at(index, site, xyz_m)
    if isinstance(found, LocalSurface):
        return found
    around_m = index.nearest(xyz_m[None], _FEW_POINTS, np.inf)[0]
    offset_m = around_m[
        np.flatnonzero(~np.isnan(around_m[:, 0]))[-1]
    ]  # The nearest may be a stray.
    distance_m = float(np.linalg.norm(offset_m))
    if distance_m <= max(_NEAR_M, 1.5 * site.radius_m):
        return found
    if not len(heights_of_layers(index, xyz_m[None], max(REACH_M, site.radius_m))[0]):
        return OFF_SCAN
    there = surface_at(index, site, xyz_m + offset_m)
    if isinstance(there, LocalSurface):
        gap_m = there.gap_m + float(offset_m @ there.normal)
        return replace(there, gap_m=gap_m) if abs(gap_m) > distance_m / 2 else found
    # Beside a hole in the ground, the point is not off the scan.
    if abs(offset_m[2]) < LEVEL_NZ * distance_m:
        return found
    return LocalSurface(float(offset_m[2]), np.array([0.0, 0, 1]), site.noise_m, site.noise_m)


def find_repeats(survey: Survey, wanted: NDArray[np.bool_], site: Site) -> dict[int, int]:
    """For each row that repeats the target of another, that row. Their order does not matter."""
    rows = np.flatnonzero(wanted)
    rows = rows[np.lexsort(survey.xyz_m[rows].T)]
    same_m, repeats = site.least_radius_m / 2, dict[int, int]()
    for a, b in sorted(KDTree(survey.xyz_m[rows]).query_pairs(_SAME_ID * same_m)):
        first, second = int(rows[a]), int(rows[b])
        near = np.linalg.norm(survey.xyz_m[first] - survey.xyz_m[second]) <= same_m
        if first not in repeats and (near or survey.ids[first] == survey.ids[second]):
            repeats.setdefault(second, first)
    return repeats


def find_blunders(residuals_m: Floats, noise_m: Floats) -> NDArray[np.bool_]:
    """Flag residuals that stand far out from the others, and from the scan's noise there.

    ``residuals_m`` is (n,), or (n, 3) to judge by each axis.
    """
    if not len(residuals_m):
        return np.zeros(0, bool)
    values_m = residuals_m.reshape(len(residuals_m), -1)
    apart_m = abs(values_m - np.median(values_m, axis=0))
    usual_m = robust_sigma(apart_m, axis=0) * (1 + 4 / len(values_m))
    if len(values_m) < _FEWEST_FOR_A_MEDIAN:
        apart_m, usual_m = abs(values_m), 2 * np.linalg.norm(values_m, axis=1).min()
    floors_m = np.maximum(3 * noise_m, _LEAST_BLUNDER_M)[:, None]
    return (apart_m > np.maximum(_BLUNDER_DEVIATIONS * usual_m, floors_m)).sum(1) > 0


def _oriented(index: PointIndex, xyz_m: Floats, normals: Floats, viewpoints_m: Floats) -> Floats:
    # Orienting the whole cloud takes seconds, and only walls with no known scanner need it.
    if ((normals[:, 2] < LEVEL_NZ) & np.isnan(viewpoints_m[:, 0])).any():
        normals = Orientation.of(index).orient(xyz_m, normals)
    return face_viewpoints(xyz_m, normals, viewpoints_m)
