"""A *body* is the space between the epochs' surfaces at one change: its volume, and its shape."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, eye_array
from scipy.sparse.linalg import spsolve

from pointsure.changes.growth import AROUND, Growth
from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.geometry.groups import linked_groups
from pointsure.geometry.planes import PLANE_POINTS, principal_axes
from pointsure.geometry.radius import heights_in_cylinder
from pointsure.geometry.vectors import unit

_BESIDE = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
_NEAR = 1.5
"""In radii. An edge disturbs the columns this far from the last one that surely changed."""
_EDGE_DOUBT, _SKIRT_DOUBT, _LEAST_DOUBT = 0.25, 0.25, 0.02
"""How far an edge may be misplaced, in radii; the share of the faint skirt that may lie beyond it;
and the share of any volume that rounding off its corners may cost."""
_WEAK_NOISES, _MOST_SMOOTHINGS = 4, 8
"""A change of under so many times its noise is smoothed, up to so often, to find its edge."""
_AT_STEP, _AT_TOE, _RISING = 0.5, 0.15, 1.3
"""The share of the thickness nearby that a column shows at a step, and at the toe of a slope. A
slope is so much thicker twice as far in."""
_OPEN_SHARE, _GUESSED_SHARE = 0.1, 0.25
"""A body is partial if one epoch lacks so much of its rim, or of its volume."""
_CLOSED_SHARE = 0.5
_ABRUPT_SHARE, _FLUSH_SHARE = 0.4, 0.25
"""Of its height. An upright side reaches the first at once. Flush ground is within the other."""
_SIDE_POINTS, _SIDES_SHARE = 3, 0.2
"""One side in four is enough, since a scanner may see no more."""


class Volume(NamedTuple):
    size_m3: float
    doubt_m3: float
    """The half-width of its 95% range."""
    partial: bool


class Body:
    """Thickness is measured along the columns' axis, which points the way of the change."""

    def __init__(self, growth: Growth) -> None:
        self._growth, self._columns, self.raster = growth, growth.columns, growth.raster
        self._column_m2, self.level_m = self.raster.step_m**2, growth.level_m
        self._beside = self._neighbours(_BESIDE)
        apart_m, self._nearest = growth.nearest_members()
        self._near = apart_m <= _NEAR * growth.reach_m
        self._rim = ~growth.expanded
        self._border = growth.members & ~np.append(growth.members, False)[self._beside].all(1)
        self._thickness_m, self._guessed = self._thicknesses_m()

    @cached_property
    def volume(self) -> Volume:
        growth, columns, thickness_m = self._growth, self._columns, self._thickness_m
        cancelled_m3, chance = self._cancelled_m3(), growth.site.chance
        size_m3 = self._column_m2 * thickness_m.sum() + cancelled_m3
        counted_m2 = self._column_m2 * np.count_nonzero(thickness_m)
        steps_m = abs(np.append(thickness_m, 0)[self._beside] - thickness_m[:, None])
        unsure = ~columns.clear[:, None] | ~np.append(columns.clear, True)[self._beside]
        # Each step is met from both sides.
        faces_m2 = self.raster.step_m * steps_m[unsure].sum() / 2
        skirt_m3 = self._column_m2 * thickness_m[columns.clear & ~growth.members].sum()
        doubts_m3 = (
            counted_m2 * chance.doubt_of_mean_m(self.level_m, counted_m2),
            _EDGE_DOUBT * growth.reach_m * faces_m2,
            (_SKIRT_DOUBT + self._unfinished_share()) * skirt_m3,
            cancelled_m3,
            _LEAST_DOUBT * size_m3,
        )
        # An unseen side may stand upright at either end of its gap, and most do.
        guessed_m3 = self._column_m2 * abs(thickness_m[self._guessed]).sum()
        goes_on = (columns.epochs == 1) & ~growth.excluded
        goes_on |= growth.excluded & (columns.change_m > np.maximum(columns.noise_m, self.level_m))
        partial = goes_on[self._rim].mean() > _OPEN_SHARE or guessed_m3 > _GUESSED_SHARE * size_m3
        return Volume(float(size_m3), float(np.linalg.norm(doubts_m3) + guessed_m3), bool(partial))

    @property
    def footprint(self) -> Mask:
        return self._inside_and_blurred[0]

    @cached_property
    def _inside_and_blurred(self) -> tuple[Mask, Mask]:
        """A column blurs an edge, so that lies where a share of the thickness nearby is reached."""
        thickness_m, around = self._thickness_m, self._neighbours(AROUND)
        # Or the edge would run round every column that noise has made thinner.
        members = self._columns.pick(self._growth.members)
        noise_m = min(self.level_m, np.median(members.noise_m))
        weakness = _WEAK_NOISES * noise_m / np.median(members.change_m)
        for _ in range(min(int(weakness**2), _MOST_SMOOTHINGS)):
            sums_m = thickness_m + np.append(thickness_m, 0)[around].sum(1)
            thickness_m = sums_m / (1 + (around >= 0).sum(1))
        highest_m = [thickness_m]
        for _ in range(4):
            highest_m.append(np.maximum(highest_m[-1], np.append(highest_m[-1], 0)[around].max(1)))
        shares = np.where(highest_m[4] > _RISING * highest_m[2], _AT_TOE, _AT_STEP)
        edge_m, least_m = shares * highest_m[2], max(self.level_m / 2, self._growth.site.least_m)
        inside = (thickness_m > np.maximum(edge_m, least_m)) & (self._near | self._guessed)
        inside = inside if inside.any() else self._growth.members
        return inside, ~inside & (edge_m > np.maximum(thickness_m, least_m))

    @cached_property
    def way(self) -> Floats:
        """The mean normal of its surfaces, on the side to which they moved."""
        slopes = self._columns.slopes[self._growth.members & self._columns.clear]
        return unit(np.append(-slopes.sum(0), max(len(slopes), 1))) @ self.raster.axes

    @property
    def area_m2(self) -> float:
        return float(self._column_m2 * self.footprint.sum() / (self.way @ self.raster.axes[2]))

    @property
    def mean_m(self) -> float:
        """Along its ``way``. It has what was blurred over its edge, but not the faint skirt."""
        inside, blurred = self._inside_and_blurred
        along = self.way @ self.raster.axes[2]
        return float(self._thickness_m[inside | blurred].sum() / inside.sum() * along)

    @property
    def seen_m2(self) -> float:
        """The area in which both epochs show it."""
        return self._growth.area_m2

    def centre_m(self, epoch: int) -> Floats:
        """Of its earlier surface, 0, or its later one, 1, where that was seen."""
        seen = ~self._guessed[self.footprint]
        return self.surfaces_m[epoch, seen if seen.any() else ~seen].mean(0)

    @property
    def movements_m(self) -> Floats:
        """Along its ``way``, in each column that surely changed."""
        return self._columns.change_m[self._growth.members] * (self.way @ self.raster.axes[2])

    @cached_property
    def surfaces_m(self) -> Floats:
        """(2, n, 3): the earlier and the later surface, over its footprint."""
        columns = self._columns.pick(self.footprint)
        thickness_m = self._thickness_m[self.footprint]
        before_m = np.where(
            np.isnan(columns.before_m), columns.after_m - thickness_m, columns.before_m
        )
        before_m = np.where(
            np.isnan(before_m), (columns.low_m + columns.high_m - thickness_m) / 2, before_m
        )
        heights_m = before_m, before_m + thickness_m
        return np.array([self.raster.places_m(columns.indices, each) for each in heights_m])

    @cached_property
    def box_m(self) -> Floats:
        """(2, 3): round all that it can hold."""
        columns, margin_m = self._columns, self.raster.step_m
        ends_m = np.r_[columns.low_m, columns.high_m]
        places_m = self.raster.places_m(np.tile(columns.indices, (2, 1)), ends_m)
        return np.array([places_m.min(0) - margin_m, places_m.max(0) + margin_m])

    @property
    def closed(self) -> bool:
        """Whether the epochs share one surface round most of it."""
        return bool((self._columns.clear | self._growth.foreign)[self._rim].mean() > _CLOSED_SHARE)

    @property
    def joins_two_surfaces(self) -> bool:
        """Whether both epochs have both its surfaces round most of it.

        Then nothing moved. One epoch missed a patch of a floor, and the other the ceiling over it.
        """
        growth, indices = self._growth, self._columns.indices[self._rim]
        nearest = self._nearest[self._rim]
        heights_m = self._columns.before_m[nearest], self._columns.after_m[nearest]
        if np.median(heights_m[1] - heights_m[0]) < 2 * growth.reach_m:
            return False
        both = [
            growth.sounding.measure(indices, each - growth.reach_m, each + growth.reach_m).clear
            for each in heights_m
        ]
        return bool(np.all(both, axis=0).mean() > _CLOSED_SHARE)

    def has_sides(self, epoch: int) -> bool:
        """Whether the earlier epoch, 0, or the later one, 1, has points halfway up its edge."""
        sounding, border = self._growth.sounding, self._columns.pick(self._border)
        height_m = np.median(border.change_m)
        middle_m = self.raster.places_m(border.indices, (border.before_m + border.after_m) / 2)
        index = sounding.after if epoch else sounding.before
        ways = np.tile(self.raster.axes[2], (len(middle_m), 1))
        found = heights_in_cylinder(index, middle_m, ways, _NEAR * sounding.radius_m, height_m / 4)
        return bool(np.mean(found.counts >= _SIDE_POINTS) > _SIDES_SHARE)

    @cached_property
    def flush_epoch(self) -> int | None:
        """If it has upright sides: the epoch, 0 or 1, that is flush with the ground round it."""
        columns, members = self._columns, self._growth.members
        height_m = np.median(columns.change_m[members])
        ground = self._rim & columns.clear & ~self._growth.foreign
        abrupt = np.median(columns.change_m[self._border]) > _ABRUPT_SHARE * height_m
        # The user's least change ends the members, but not the slope on which they lie.
        beyond = ~members & columns.clear & self._near & ~self._growth.foreign
        if self._growth.site.least_m > self.level_m and beyond.any():
            abrupt &= np.median(columns.change_m[beyond]) < _FLUSH_SHARE * self._growth.site.least_m
        if not abrupt or height_m < self._growth.sounding.radius_m or ground.sum() < PLANE_POINTS:
            return None
        # The usual half of it, since another surface may stand beside it.
        off_m = abs(columns.after_m - np.median(columns.after_m[ground]))
        ground &= off_m <= np.median(off_m[ground])
        ground_m = self.raster.places_m(columns.indices[ground], columns.after_m[ground])
        middle_m = ground_m.mean(0)
        normal = principal_axes(ground_m - middle_m)[2]
        apart_m = np.median(abs((self.surfaces_m - middle_m) @ normal), axis=1)
        return int(apart_m.argmin()) if apart_m.min() < _FLUSH_SHARE * height_m else None

    def holds(self, xyz_m: Floats) -> Mask:
        """Mark the places that lie in it, or at its edge."""
        inside = self._near | (self._guessed & (self._thickness_m > 0))
        return np.append(inside, False)[self._rows_at(xyz_m)]

    def thickness_at_m(self, xyz_m: Floats) -> Floats:
        """What was only guessed does not count."""
        return np.append(self._thickness_m * ~self._guessed, 0)[self._rows_at(xyz_m)]

    def _cancelled_m3(self) -> float:
        """What the columns blur across its edge, where a change the other way cancels it.

        The mean over a disc differs from the middle by r²/8 times the curvature. Over the body,
        that adds up to r²/8 times the slope across its edge.
        """
        growth, columns = self._growth, self._columns
        opposite = np.append(columns.clear & growth.foreign & (columns.change_m < 0), False)
        own, side = np.nonzero((columns.clear & ~growth.foreign)[:, None] & opposite[self._beside])
        steps_m = columns.change_m[own] - columns.change_m[self._beside[own, side]]
        return float(growth.sounding.radius_m**2 / 8 * steps_m.sum())

    def _unfinished_share(self) -> float:
        """Of its skirt: how much more may lie beyond, where the user's least change cut it off."""
        rim, least_m = self._rim & self._columns.clear, self._growth.site.least_m
        if least_m <= self.level_m or not rim.any():
            return 0.0
        return float(np.clip(2 * np.median(self._columns.change_m[rim]) / least_m, 0, 1))

    def _rows_at(self, xyz_m: Floats) -> Rows:
        indices, heights_m = self.raster.locate(xyz_m)
        rows, columns = self._growth.table.find(indices), self._columns
        within = (heights_m >= columns.low_m[rows]) & (heights_m <= columns.high_m[rows])
        return np.where(within, rows, -1)

    def _neighbours(self, steps: Rows) -> Rows:
        indices = (self._columns.indices[:, None] + steps).reshape(-1, 2)
        return self._growth.table.find(indices).reshape(-1, len(steps))

    def _thicknesses_m(self) -> tuple[Floats, Mask]:
        """Return them, and mark those that are guessed since an epoch has a gap."""
        growth, columns = self._growth, self._columns
        own_m, epochs = columns.after_m - columns.before_m, columns.epochs
        sure = columns.clear | growth.members
        cluttered = ~sure & (epochs == 2)
        # The floor at the foot of a wall would drown a small movement, but not a large one.
        drowned = cluttered & (columns.change_m[self._nearest] < growth.sounding.radius_m)
        guessed = ((epochs == 1) | self._enclosed(epochs == 0)) & ~growth.foreign
        known_m = np.select([sure, cluttered & self._near], [own_m, own_m.clip(0)], 0)
        known_m[growth.foreign] = 0
        return self._interpolated_m(known_m, guessed | (drowned & ~growth.foreign)), guessed

    def _enclosed(self, empty: Mask) -> Mask:
        """Mark the small holes. Where the emptiness goes on, the surface has ended."""
        first, side = np.nonzero(empty[:, None] & np.append(empty, False)[self._beside])
        holes = linked_groups(first, self._beside[first, side], len(empty))
        return empty & (np.bincount(holes, self._rim) == 0)[holes]

    def _interpolated_m(self, known_m: Floats, unknown: Mask) -> Floats:
        """Give each unknown column the mean of the four beside it, as a stretched sheet has."""
        values_m, size = np.where(unknown, 0, known_m), int(unknown.sum())
        if size:
            beside = self._beside[unknown]
            numbers = np.append(np.where(unknown, unknown.cumsum() - 1, -1), -1)[beside]
            first, side = np.nonzero(numbers >= 0)
            links = coo_array((np.ones(len(first)), (first, numbers[first, side])), (size, size))
            balance = (len(_BESIDE) * eye_array(size) - links).tocsc()
            values_m[unknown] = spsolve(balance, np.append(values_m, 0)[beside].sum(1))
        return values_m
