"""What looks like a movement, but may be only two views of something that stayed."""

from dataclasses import dataclass

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.geometry.index import PointIndex
from pointsure.geometry.planes import NEARER_PARALLEL, PLANE_POINTS
from pointsure.geometry.radius import planes_in_radius, points_in_cylinder
from pointsure.geometry.rays import Rays
from pointsure.geometry.vectors import dot, unit

_PROBES = 200
_ASIDE_RADII, _BELOW_RADII, _CLEAR_RADII = 1.5, 4, 0.5
"""Ground is sought so far from a face, down to so far under its lowest place, and up to so far
under each place, which leaves out its top."""
_SHADOW_SHARE = 1 / 3
"""The ground behind a face lay in its shadow if it has under this share of the points in front."""
_LEAFY_RADII, _OVER_USUAL = 0.2, 2
"""Leaves scatter about their plane by so many radii, and so many times more than the site does."""


@dataclass(frozen=True, eq=False)
class View:
    """What one epoch saw."""

    index: PointIndex
    rays: Rays | None
    sample_m: Floats


class Lookalikes:
    """Each question takes (2, n, 3) ends: where a surface seems to have lain before, and after."""

    def __init__(self, before: View, after: View, radius_m: float) -> None:
        self._views, self._radius_m = (before, after), radius_m
        usual_m = [np.median(self._scatters_m(v, v.sample_m[:_PROBES])) for v in self._views]
        self._leafy_m = [max(_LEAFY_RADII * radius_m, _OVER_USUAL * each) for each in usual_m]

    def are_two_faces(self, ends_m: Floats) -> bool:
        """Whether they stand back to back, as the two sides of a wall or a container do.

        A surface that moved has the air on the same side in both epochs.
        """
        ends_m = _some(ends_m)
        ways = unit(ends_m[1] - ends_m[0])
        faces = zip(self._views, ends_m, (-ways, ways), strict=True)
        return all(self._is_seen_from(*each) for each in faces)

    def are_leaves(self, ends_m: Floats) -> bool:
        """Whether one end is no surface, and the other epoch has points there too.

        How deep a scan sees into leaves then decides their mean height.
        """
        leafy = [
            (self._scatters_m(own, xyz_m) > leafy_m)
            & np.isfinite(other.index.nearest(xyz_m, 1, self._radius_m)[:, 0, 0])
            for own, other, xyz_m, leafy_m in zip(
                self._views, self._views[::-1], _some(ends_m), self._leafy_m, strict=True
            )
        ]
        return bool(np.mean(leafy, axis=1).max() > 0.5)

    def _is_seen_from(self, view: View, xyz_m: Floats, ways: Floats) -> bool:
        """Without stations, an upright face was seen from the side where its foot has ground."""
        if view.rays:
            return bool(np.mean(dot(view.rays.scanner_m(xyz_m) - xyz_m, ways) > 0) > 0.5)
        upright = abs(ways[:, 2]) < NEARER_PARALLEL / 2
        if upright.mean() <= 0.5:
            return False
        aside_m = _ASIDE_RADII * self._radius_m * unit(ways[upright] * [1, 1, 0])
        front, behind = (self._points_below(view, xyz_m[upright] + m) for m in (aside_m, -aside_m))
        return front >= PLANE_POINTS and behind < _SHADOW_SHARE * front

    def _points_below(self, view: View, xyz_m: Floats) -> float:
        """Their usual number under one of these places."""
        low_m = xyz_m[:, 2].min() - _BELOW_RADII * self._radius_m
        heights_m = xyz_m[:, 2] - _CLEAR_RADII * self._radius_m - low_m
        half_m, up = float(heights_m.max() / 2), np.tile([0.0, 0.0, 1.0], (len(xyz_m), 1))
        centres_m = np.c_[xyz_m[:, :2], np.full(len(xyz_m), low_m + half_m)]
        found = points_in_cylinder(view.index, centres_m, up, self._radius_m, half_m)
        places = np.repeat(np.arange(len(xyz_m)), np.diff(found.starts))
        under = found.offsets_m[:, 2] + half_m < heights_m[places]
        return float(np.median(np.bincount(places[under], minlength=len(xyz_m))))

    def _scatters_m(self, view: View, xyz_m: Floats) -> Floats:
        planes = planes_in_radius(view.index, xyz_m, self._radius_m)
        return np.sqrt(np.nan_to_num(planes.variances_m2[:, 2]).clip(0))


def _some(ends_m: Floats) -> Floats:
    return np.ascontiguousarray(ends_m[:, :: ends_m.shape[1] // _PROBES + 1])
