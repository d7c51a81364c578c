"""How far evidence reaches: bending is interpolated between its places, never extrapolated."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pointsure.core.arrays import Floats, Mask
from pointsure.evidence.motion import SiteAxes

STOREY_M = 5.0
"""Evidence vouches this far above and below itself. It is a tall storey, as in a workshop."""

_ANGLES = np.linspace(0, np.pi, 16, endpoint=False)
_BEARINGS = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
_BOX_POINTS = 2000
_STRAY_SHARE = 0.002
"""On each side, this share of a cloud's points is left out of its hull. Strays would stretch it."""
_LEAST_MARGIN_M = 1.5
"""Points down the middle of a corridor vouch for its walls."""
_SLAB_M, _SLAB_SHARE, _HEADROOM_M = 0.05, 0.02, 1.9
"""A floor or a ceiling holds this share of the scan, within so much of one height."""
_ROOM_M = 6.0
"""Even one point vouches for what lies this near to it, inside the hull."""
_POINTS_ACROSS, _WIDEST_GAP = 80, 0.3
"""Each point lets the gaps grow by this fraction of the hull's length, up to the widest."""


@dataclass(frozen=True, eq=False)
class Lattice:
    """Cells over a site, so that what varies slowly is worked out once, and then looked up.

    Unlike a grid of ``geometry.cells``, it is fitted to the site, and its empty cells count too.
    """

    site: SiteAxes
    turn: Floats
    low_m: Floats
    step_m: Floats
    shape: tuple[int, int, int]

    @classmethod
    def over(cls, site: SiteAxes, xyz_m: Floats, shape: tuple[int, int, int]) -> Self:
        """It lies along the site, so that a long one has narrow cells across it."""
        arms_m, turn = xyz_m - site.centre_m, np.eye(3)
        arms_m = arms_m.clip(*np.quantile(arms_m, [0.004, 0.996], axis=0))
        turn[:2, :2] = _box_axes(arms_m[:, :2])
        local_m = arms_m @ turn.T
        size_m = np.ptp(local_m, axis=0).clip(1e-3)
        return cls(site, turn, local_m.min(0), size_m / shape, shape)

    @property
    def centres_m(self) -> Floats:
        local_m = self.low_m + (np.indices(self.shape).reshape(3, -1).T + 0.5) * self.step_m
        return local_m @ self.turn + self.site.centre_m

    def cells(self, xyz_m: Floats) -> NDArray[np.intp]:
        """A point beyond the lattice gets the nearest cell."""
        places = ((xyz_m - self.site.centre_m) @ self.turn.T - self.low_m) / self.step_m
        places = places.clip(0, np.subtract(self.shape, 1)).astype(np.intp)
        return np.ravel_multi_index(tuple(places.T), self.shape)

    def near(self, xyz_m: Floats) -> Mask:
        """Mark the points that are within a storey of its heights."""
        height_m = xyz_m[:, 2] - self.site.centre_m[2] - self.low_m[2]
        return (height_m > -STOREY_M) & (height_m < self.step_m[2] * self.shape[2] + STOREY_M)


@dataclass(frozen=True, eq=False)
class Hull:
    """The convex hull of some places in plan, widened on each side by a share of its width."""

    centre_m: Floats
    bearings: Floats
    low_m: Floats
    high_m: Floats

    @classmethod
    def of(cls, xyz_m: Floats, margin: float) -> Self:
        if not len(xyz_m):
            return cls(np.zeros(3), _BEARINGS, *np.full((2, len(_BEARINGS)), np.nan))
        arms_m = (xyz_m - (centre_m := xyz_m.mean(0)))[:, :2]
        if strays := int(_STRAY_SHARE * len(arms_m)):
            order = np.argsort(np.argsort(arms_m @ _BEARINGS.T, axis=0), axis=0)
            ranks = np.minimum(order, len(arms_m) - 1 - order).min(1)
            arms_m = arms_m[ranks >= strays]
        reaches_m = arms_m @ (bearings := _BEARINGS @ _box_axes(arms_m)).T
        widths_m = np.ptp(reaches_m, axis=0)[[0, len(_BEARINGS) // 2]]
        least_m = min(_LEAST_MARGIN_M, 2 * margin * widths_m.max())
        sides_m = np.maximum(margin * widths_m, least_m)
        margins_m = abs(_BEARINGS) @ sides_m  # A room has corners, so the margin has too.
        return cls(centre_m, bearings, reaches_m.min(0) - margins_m, reaches_m.max(0) + margins_m)

    @property
    def length_m(self) -> float:
        return float((self.high_m - self.low_m).max())

    def holds(self, xyz_m: Floats) -> Mask:
        reaches_m = self.bearings @ (xyz_m - self.centre_m)[:, :2].T
        between = (reaches_m >= self.low_m[:, None]) & (reaches_m <= self.high_m[:, None])
        return np.asarray(between.all(0))


def _box_axes(arms_m: Floats) -> Floats:
    """Rows: the axes of the smallest rectangle round some places in plan, to a degree."""
    angles = np.radians(np.arange(180))
    ways = np.c_[np.cos(angles), np.sin(angles)]
    widths_m = np.ptp(ways @ arms_m[:_BOX_POINTS].T, axis=1) + 1e-6
    best = np.argmin(widths_m[:90] * widths_m[90:])
    return ways[[best, best + 90]]


def vouched(
    places_m: Floats, evidence_m: Floats, worth: float, margin: float, facing_m: Floats
) -> Mask:
    """Mark the places at which the evidence on one direction bounds the bending.

    It is ``worth`` so many separate points. ``facing_m`` samples the scan's surfaces that face the
    direction. No evidence could have been nearer to a place than those are.
    """
    if not len(evidence_m):
        return np.zeros(len(places_m), bool)
    hull = Hull.of(evidence_m, margin)
    gaps_m, nearest = KDTree(evidence_m[:, :2]).query(places_m[:, :2])
    # Ground may rise between the points, but a building's floors lie over one another.
    _, around = KDTree(evidence_m).query(places_m, min(4, len(evidence_m)))
    heights_m = evidence_m[np.c_[around, nearest], 2]
    room_m = STOREY_M + gaps_m / 2
    level = (places_m[:, 2] >= heights_m.min(1) - room_m) & (
        places_m[:, 2] <= heights_m.max(1) + room_m
    )
    # The few nearest may be edges, whose normals point anywhere.
    facing = KDTree(np.r_[facing_m, evidence_m][:, :2])
    gaps_m = gaps_m - facing.query(places_m[:, :2], [1 + len(facing_m) // 10])[0][:, 0]
    widest_m = hull.length_m / (1 + 2 * margin) * min(worth / _POINTS_ACROSS, _WIDEST_GAP)
    return hull.holds(places_m) & level & (gaps_m <= max(widest_m, _ROOM_M))


def storeys_m(evidence_m: Floats, site_m: Floats) -> tuple[float, float]:
    """From the heights of both: where the evidence's own storeys end. It vouches for no others."""
    site_m = np.sort(site_m)
    near, around = (
        np.searchsorted(site_m, site_m + reach_m) - np.searchsorted(site_m, site_m - reach_m)
        for reach_m in (_SLAB_M, 10 * _SLAB_M)
    )
    slabs_m = site_m[(near >= _SLAB_SHARE * len(site_m)) & (3 * near > around)]
    low_m, high_m = evidence_m.min(), evidence_m.max()
    floor_m = slabs_m.max(where=slabs_m <= low_m + _SLAB_M, initial=-np.inf)
    above = slabs_m >= max(high_m - _SLAB_M, max(floor_m, low_m - STOREY_M) + _HEADROOM_M)
    ceiling_m = slabs_m.min(where=above, initial=np.inf)
    return (
        floor_m - 4 * _SLAB_M if (slabs_m < floor_m - _HEADROOM_M).any() else -np.inf,
        ceiling_m + 4 * _SLAB_M if (slabs_m > ceiling_m + _HEADROOM_M).any() else np.inf,
    )
