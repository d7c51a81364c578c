"""The scan's surface at one surveyed point, or the reason why it has no clean one there.

Whether a place is clean never depends on how far off the point is. Otherwise the worst residuals
would be the ones to go unmeasured.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree
from scipy.special import fdtri

from pointsure.core.arrays import Floats, Mask
from pointsure.evidence.check_points.site import FIT_POINTS, LEVEL_NZ, Site
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import principal_axes
from pointsure.geometry.radius import points_in_cylinder, points_in_radius
from pointsure.stats.metrics import robust_sigma

REACH_M = 0.5
"""A surface is first sought this far from a point."""

OFF_SCAN = "the scan has no points there"
SPARSE = "the scan has too few points round it"
EDGE = "on an edge or a corner"
ROUGH = "in vegetation or clutter"

_FEWEST_POINTS, _MOST_POINTS = 8, 2000
_LARGEST_RADIUS_M = 5.0
_MOST_STRAYS = 0.2
_ROUGH_M, _ALWAYS_ROUGH_M = 0.025, 0.1
_WIDEST_GAP = np.radians(170)
_STEEPEST_BEND = 0.35
_DOUBLED_M = {True: 0.15, False: 0.07}
"""On level and on steep surfaces: two sheets within this are one surface that is doubled."""


@dataclass(frozen=True, eq=False)
class LocalSurface:
    gap_m: float
    """From the surveyed point to the surface, along the normal."""
    normal: Floats
    """Of either sign."""
    noise_m: float
    """The scatter of the scan's points about the surface."""
    error_m: float
    """The standard error of the gap."""


def surface_at(index: PointIndex, site: Site, xyz_m: Floats) -> LocalSurface | str:
    reach_m = REACH_M + min(2 * site.radius_m, _LARGEST_RADIUS_M)
    nearest = index.nearest(xyz_m[None], FIT_POINTS // 4, reach_m)[0]
    if np.isnan(nearest[0, 0]):
        return OFF_SCAN
    # The very nearest may be a stray, so start from the most central of several.
    nearest = nearest[~np.isnan(nearest[:, 0])]
    start_m = xyz_m + nearest[np.linalg.norm(nearest - nearest[:, None], axis=2).sum(1).argmin()]
    spans_m = np.linalg.norm(index.nearest(start_m[None], FIT_POINTS, _LARGEST_RADIUS_M)[0], axis=1)
    radius_m = max(float(np.nanmax(spans_m)), site.least_radius_m)

    # A smaller disc may clear an edge. A larger one may bridge scan lines, or outgrow the noise.
    reasons: list[str] = []
    for factor in (1, 0.6, 2, 4):
        if factor * radius_m > _LARGEST_RADIUS_M or (factor > 1 and reasons[0] == EDGE):
            break
        found = _fit_disc(index, site, xyz_m, start_m, factor * radius_m)
        if isinstance(found, LocalSurface):
            return found
        reasons.append(found)
    return reasons[0]


def _fit_disc(
    index: PointIndex, site: Site, xyz_m: Floats, start_m: Floats, radius_m: float
) -> LocalSurface | str:
    ball = _thinned(points_in_radius(index, start_m[None], radius_m).offsets_m)
    if len(ball) < _FEWEST_POINTS:
        return SPARSE
    core = ball
    for _ in range(3):
        centre, axes = core.mean(0), principal_axes(core)
        distances = abs((ball - centre) @ axes[2])
        core = ball[distances <= max(4 * np.median(distances), 2 * site.noise_m)]
    gap_m = float((start_m + centre - xyz_m) @ axes[2])
    doubled_m = max(_DOUBLED_M[bool(abs(axes[2, 2]) >= LEVEL_NZ)], 6 * site.noise_m)

    foot_m = xyz_m + gap_m * axes[2]
    depth_m = max(doubled_m, radius_m / 2)
    disc = points_in_cylinder(index, foot_m[None], axes[2:], radius_m, depth_m).offsets_m
    if len(disc) < _FEWEST_POINTS:
        return SPARSE if len(disc) else OFF_SCAN
    local = _thinned(disc) @ axes.T
    found = _fit_heights(local[:, :2] / radius_m, local[:, 2], radius_m, site, -gap_m, doubled_m)
    if isinstance(found, str):
        return found
    return replace(found, gap_m=(gap_m + found.gap_m) * found.normal[2], normal=found.normal @ axes)


def _fit_heights(
    uv: Floats, heights_m: Floats, radius_m: float, site: Site, point_m: float, doubled_m: float
) -> LocalSurface | str:
    """Fit the heights over a unit disc. The result is in the disc's own axes."""
    plane = np.c_[np.ones(len(uv)), uv]
    rough_m = float(np.clip(3 * site.noise_m, _ROUGH_M, _ALWAYS_ROUGH_M))
    kept = _without_strays(plane, heights_m, site.noise_m)
    if sheets := _two_sheets(plane, heights_m, max(2 * site.noise_m, 0.001)):
        upper, levels_m = sheets
        kept, rough_m = np.ones(len(uv), bool), np.inf
        if np.ptp(levels_m) > doubled_m:  # These are the two faces of a slab or a wall.
            kept = upper == abs(levels_m - point_m).argmin()
    elif kept.mean() < 1 - _MOST_STRAYS:
        return EDGE if _has_shape(uv, _Fit(plane, heights_m).misfits_m) else ROUGH
    uv, plane, heights_m = uv[kept], plane[kept], heights_m[kept]
    if len(uv) < _FEWEST_POINTS:
        return SPARSE

    fit = _Fit(plane, heights_m)
    if len(uv) >= 2 * _FEWEST_POINTS:
        # A plane would cut the top off a rounded surface, but a needless curve doubles the error.
        curved = _Fit(np.c_[plane, uv**2, uv.prod(1)], heights_m)
        if fit.squares - curved.squares > 3 * fdtri(3, curved.freedom, 0.99) * curved.noise_m**2:
            if 2 * abs(curved.terms[3:]).max() / radius_m > _STEEPEST_BEND:
                return EDGE if curved.noise_m < rough_m or _has_shape(uv, fit.misfits_m) else ROUGH
            fit = curved
    if fit.noise_m > max(2.5 * site.noise_m, 0.002 * radius_m) and _has_shape(uv, fit.misfits_m):
        return EDGE
    if fit.noise_m > rough_m:
        return ROUGH
    if not _surround(uv) or (fit.noise_m > radius_m / 3 and not sheets):
        return SPARSE
    normal = np.r_[-fit.terms[1:3] / radius_m, 1]
    return LocalSurface(
        float(fit.terms[0]), normal / np.linalg.norm(normal), fit.noise_m, fit.error_m
    )


class _Fit:
    """Least squares of heights. The first term is the height at the disc's centre.

    Unlike a plane's fit, it takes terms for a curve or a second sheet, and gives a standard error.
    """

    def __init__(self, design: Floats, heights_m: Floats) -> None:
        solver = np.linalg.pinv(design)
        self.terms = solver @ heights_m
        self.misfits_m = heights_m - design @ self.terms
        self.squares = float(self.misfits_m @ self.misfits_m)
        self.freedom = max(len(design) - design.shape[1], 1)
        self.noise_m = (self.squares / self.freedom) ** 0.5
        self.error_m = self.noise_m * float(np.linalg.norm(solver[0]))


def _without_strays(plane: Floats, heights_m: Floats, noise_m: float) -> Mask:
    misfits_m = abs(heights_m - np.median(heights_m))
    for _ in range(4):
        kept = misfits_m <= 4 * max(robust_sigma(misfits_m), noise_m)
        misfits_m = abs(heights_m - plane @ _Fit(plane[kept], heights_m[kept]).terms)
    return kept


def _two_sheets(plane: Floats, heights_m: Floats, thin_m: float) -> tuple[Mask, Floats] | None:
    """Find two thin sheets, one over the other. At a step they would lie side by side.

    Return which points are on the upper one, and the heights of both.
    """
    flattened_m = heights_m
    for _ in range(4):
        upper = flattened_m > np.quantile(flattened_m, [0.1, 0.9]).mean()
        if min(upper.sum(), (~upper).sum()) < _FEWEST_POINTS * 0.75:
            return None
        fit = _Fit(np.c_[plane, upper], heights_m)
        flattened_m = heights_m - plane[:, 1:] @ fit.terms[1:3]
    apart = fit.noise_m <= thin_m and fit.terms[3] > 6 * fit.noise_m
    if apart and _surround(plane[upper, 1:]) and _surround(plane[~upper, 1:]):
        return upper, fit.terms[0] + np.array([0, fit.terms[3]])
    return None


def _has_shape(uv: Floats, misfits_m: Floats) -> bool:
    """Neighbours share the misfit of an edge, but not that of noise or of leaves."""
    others = KDTree(uv).query(uv, 2)[1][:, 1]
    return bool(np.mean((misfits_m - misfits_m[others]) ** 2) < np.mean(misfits_m**2))


def _surround(uv: Floats) -> bool:
    """Whether the points lie on all sides of the centre, so that nothing is extrapolated."""
    angles = np.sort(np.arctan2(*uv.T))
    wide = np.linalg.eigvalsh(np.cov(uv.T))[0] > 0.01
    return bool(wide and np.diff(angles, append=angles[0] + 2 * np.pi).max() < _WIDEST_GAP)


def _thinned(offsets_m: Floats) -> Floats:
    return offsets_m[:: len(offsets_m) // _MOST_POINTS + 1]
