"""From groups of changed points to changes: which belong together, and the body of each.

One event leaves several groups. A box that is taken away leaves its vanished sides, and a floor
that seems to have sunk from the height of its lid. They lie in one body, so they are one change.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, product

import numpy as np

from pointsure.changes.bodies import Body
from pointsure.changes.growth import Seeds, Site, grow
from pointsure.changes.lookalikes import Lookalikes
from pointsure.changes.record import Kind
from pointsure.changes.regions import FEWEST_CYLINDERS, MOST_REGIONS, Group, without_rims
from pointsure.core.arrays import Floats, Mask
from pointsure.geometry.hashing import KeyTable
from pointsure.geometry.index import PointIndex
from pointsure.geometry.radius import heights_in_cylinder
from pointsure.geometry.vectors import unit

_NEARLY_ALL, _MOST = 0.85, 0.6
"""The share of a group that a body must hold to stand for it: of its volume, or else its area."""
_TOUCHING = np.array(list(product((-1, 0, 1), repeat=3)))
_OVER_USUAL = 3
"""Real error has long tails, so a group must exceed the usual change by this much."""
_UPRIGHT = 0.05
"""With less of a rise than this, a normal does not say which side of a surface is the air."""
_TALL = {"vanished": 0.1, "appeared": 0.3}
"""What stands proud is a thing if its sides were scanned, or its height is this share of its width.
A slab may be lifted from the ground, but hardly sinks until it is just flush with it."""
_BRINK_RELIEF = 0.7
"""Of the movement. A face gives about 1, and the flank of a heap under a half."""
_SLENDER = 2
"""A body is slender if it is this much higher than wide."""


@dataclass(eq=False)
class Change:
    groups: list[Group]
    """The first is the one that it was found from."""
    has_stations: bool
    body: Body | None = None
    rest_m3: float = 0.0
    """What moved along with the body, but turns away from its columns."""
    leaves: bool = False
    """It may be no more than a deeper view into leaves."""

    @property
    def facing(self) -> Floats:
        """The mean normal of what moved."""
        moved = [each for each in self.groups if each.kind == "moved"] or self.groups
        return unit(np.concatenate([each.cells.sums["facing_m2"] for each in moved]).sum(0))

    @property
    def sided(self) -> bool:
        """Whether the normals are known to point into the air, so cut can be told from fill."""
        return self.has_stations or abs((self.body.way if self.body else self.facing)[2]) > _UPRIGHT

    @property
    def sign(self) -> float:
        """1 if it moved along the normals, and -1 if against them."""
        if self.body is None:
            return float(np.sign(self.groups[0].total("swept_m3")))
        return float(np.copysign(1, self.facing @ self.body.raster.axes[2]))

    @property
    def kind(self) -> Kind:
        if (kind := self._thing()) is None or self.body is None:
            return self.groups[0].kind
        scanned = self.body.has_sides(int(kind == "appeared"))
        return kind if scanned or self._tallness() > _TALL[kind] else "moved"

    @property
    def may_be_shadow(self) -> bool:
        """A shaft may be slender. Anything else that is may only stand in front of its shadow."""
        hollow = self.body and self.body.flush_epoch is not None and self._thing() is None
        return not hollow and self._tallness() > _SLENDER

    def _thing(self) -> Kind | None:
        """What it would be, if it stands proud of the ground in one epoch and not in the other."""
        if self.body is None or (flush := self.body.flush_epoch) is None:
            return None
        kind: Kind = "vanished" if flush else "appeared"
        return kind if not self.sided or (self.sign > 0) == (kind == "appeared") else None

    def _tallness(self) -> float:
        return float(np.median(self.body.movements_m) / self.body.seen_m2**0.5) if self.body else 0


@dataclass(frozen=True, eq=False)
class CoreLimit:
    """Core points of the user's own say where to measure."""

    index: PointIndex
    radius_m: float
    depth_m: float

    def outside(self, xyz_m: Floats, axis: Floats, change_m: Floats) -> Mask:
        depth_m = self.depth_m + np.nanmax(abs(change_m), initial=0)
        ways = np.tile(axis, (len(xyz_m), 1))
        return heights_in_cylinder(self.index, xyz_m, ways, self.radius_m, depth_m).counts == 0


@dataclass(kw_only=True, eq=False)
class Finder:
    site: Site
    usual_level_m: float
    """The site's median level of detection, or NaN if there is none."""
    usual_change_m: float
    """What 95% of the site would stay under, where the level does not allow for that; or else 0."""
    least_relief_m: float
    """What noise does not explain, of the difference between the epochs' spreads."""
    max_depth_m: float
    has_stations: bool
    limit: CoreLimit | None
    lookalikes: Lookalikes
    mistaken: list[Group] = field(default_factory=list)
    """The groups that come only from seeing a thing from two sides."""
    _solid: list[tuple[Body, Change]] = field(default_factory=list)
    _boxes_m: Floats = field(default_factory=lambda: np.empty((0, 2, 3)))

    def changes(self, groups: Sequence[Group]) -> list[Change]:
        backs = [
            each.kind == "moved" and self.lookalikes.are_two_faces(np.array(each.ends_m))
            for each in groups
        ]
        self.mistaken = list(compress(groups, backs))
        groups = list(compress(groups, np.logical_not(backs)))
        things, radius_m = _Things(groups), self.site.chance.radius_m
        feet = [(each, things.standing_on(each, radius_m)) for each in groups]
        moving = [each for each, thing in feet if each.kind == "moved" and thing is None]
        moving, left = sorted(moving, key=_by_weight), [g for g in groups if g.kind != "moved"]
        for group in sorted(moving[:MOST_REGIONS], key=self._turn):
            if not (self._joins(group, _NEARLY_ALL) or self._settles(group)):
                left.append(group)
        left = [each for each in left if not self._joins(each, _MOST)]
        left = without_rims([g for g in left if not (g.far or g.lone)], moving + self.mistaken)
        changes = [change for _, change in self._solid]
        changes += [Change([each], self.has_stations) for each in left]
        owners = {id(group): change for change in changes for group in change.groups}
        for foot, thing in feet:
            if thing is not None:
                if id(thing) not in owners:
                    changes.append(owners.setdefault(id(thing), Change([thing], self.has_stations)))
                owners[id(thing)].groups.append(foot)
        brinks = [each for each in changes if self._is_brink(each)]
        self.mistaken += [group for each in brinks for group in each.groups]
        changes = [each for each in changes if each not in brinks]
        for change in changes:
            if change.kind == "moved":
                ends_m = change.body.surfaces_m if change.body else change.groups[0].ends_m
                change.leaves = self.lookalikes.are_leaves(np.array(ends_m))
        return changes

    def _is_brink(self, change: Change) -> bool:
        """A face that only one epoch saw pulls down the mean of the roof at its brink.

        That spreads the points by about as much as it moves them, and lies beside a shadow.
        """
        beside = change.body.volume.partial if change.body else change.groups[0].borders_unmeasured
        return beside and all(
            group.kind == "moved"
            and group.size_m <= self.site.chance.radius_m
            and group.mean("relief_m3") > max(_BRINK_RELIEF * group.size_m, self.least_relief_m)
            for group in change.groups
        )

    def _turn(self, group: Group) -> tuple[bool, np.float32]:
        """Columns can follow a change from its deepest part upwards, but cannot step down into it.

        A far group that the cylinders could reach only stands in for one that they may have missed.
        """
        return group.far and group.size_m < self.max_depth_m, -np.float32(group.size_m)

    def _settles(self, group: Group) -> bool:
        """Grow the group's body. Return whether that stands for it, or shows it to be no change."""
        level_m = self.usual_level_m if group.far else group.mean("level_m3")
        if np.isnan(level_m) or not group.goes_one_way:
            return False
        # Under too low a level, the columns would follow error all over the site.
        if group.size_m < _OVER_USUAL * self.usual_change_m:
            return False
        level_m = max(level_m, self.usual_change_m)
        seeds = Seeds(*group.ends_m, group.total("area_m2"), float(f"{level_m:.4g}"))
        if not (growth := grow(self.site, seeds, self._excluded)):
            return False
        body = Body(growth)
        if body.joins_two_surfaces:
            return True
        change = Change([group], self.has_stations, body)
        large = body.area_m2 >= FEWEST_CYLINDERS * self.site.chance.cylinder_m2
        if group.far:
            sure = large and body.closed and not change.may_be_shadow
        else:
            others = [each for each, _ in self._near(np.concatenate(group.ends_m))]
            share = _share_in(group, [body, *others])
            sure = share >= _NEARLY_ALL and (large or not (others or group.lone))
            change.rest_m3 = abs(group.total("swept_m3")) * (1 - share)
        if sure := sure and body.volume.size_m3 > 0:
            self._solid.append((body, change))
            self._boxes_m = np.r_[self._boxes_m, [body.box_m]]
        return sure

    def _joins(self, group: Group, least_share: float) -> bool:
        near = list(self._near(group.places_m))
        if not near or _share_in(group, [body for body, _ in near]) < least_share:
            return False
        max(near, key=lambda each: _share_in(group, [each[0]]))[1].groups.append(group)
        return True

    def _excluded(self, xyz_m: Floats, axis: Floats, change_m: Floats) -> Mask:
        """No space is counted twice."""
        counted = np.zeros(len(xyz_m), bool)
        for body, _ in self._near(xyz_m):
            counted |= body.thickness_at_m(xyz_m) > np.nan_to_num(abs(change_m)) / 2
        return counted | self.limit.outside(xyz_m, axis, change_m) if self.limit else counted

    def _near(self, xyz_m: Floats) -> Iterator[tuple[Body, Change]]:
        low_m, high_m = self._boxes_m.transpose(1, 0, 2)
        meets = ((low_m <= xyz_m.max(0)) & (high_m >= xyz_m.min(0))).all(1)
        return (self._solid[row] for row in np.flatnonzero(meets))


class _Things:
    """The groups that appeared or vanished, by their cells."""

    def __init__(self, groups: Sequence[Group]) -> None:
        self._groups, self._cells = [each for each in groups if each.kind != "moved"], KeyTable(3)
        owners = dict[int, int]()
        for number, group in enumerate(self._groups):
            owners |= dict.fromkeys(self._cells.add(group.cells.indices).tolist(), number)
        self._owners = np.array([*owners.values(), -1])

    def standing_on(self, group: Group, radius_m: float) -> Group | None:
        """A thing's sides lift the mean of the floor at its foot, which is no movement."""
        if group.kind != "moved" or group.size_m > radius_m:
            return None
        around = (group.cells.indices[:, None] + _TOUCHING).reshape(-1, 3)
        touched = self._owners[self._cells.find(around)].reshape(-1, len(_TOUCHING)).max(1)
        if np.mean(touched >= 0) < _NEARLY_ALL:
            return None
        return self._groups[np.bincount(touched[touched >= 0]).argmax()]


def _share_in(group: Group, bodies: Sequence[Body]) -> float:
    moved = group.kind == "moved"
    places_m = np.mean(group.ends_m, axis=0) if moved else group.places_m
    weights = abs(group.cells.sums["swept_m3" if moved else "area_m2"])
    return float(np.average(np.any([body.holds(places_m) for body in bodies], 0), weights=weights))


def _by_weight(group: Group) -> tuple[bool, np.float32]:
    """What is sure comes first. In 32 bits, the rounding of the sums cannot change the order."""
    return group.far, -np.float32(group.total("square_m4"))
