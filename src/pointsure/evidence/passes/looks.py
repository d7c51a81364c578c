"""What each window saw, and whether another's rays bear that out.

A surface is *confirmed* where another look's rays end on it, and *refuted* where they pass through
it. Unlike tie planes, this sees a gap of any width.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask, Rows
from pointsure.core.notices import check_cancelled
from pointsure.core.threads import map_in_threads
from pointsure.evidence.motion import wall_axes
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import (
    first_rows,
    group_maxima,
    group_means,
    group_medians,
    group_moments,
    group_sums,
)
from pointsure.geometry.hashing import number_keys
from pointsure.geometry.index import nearest_points
from pointsure.geometry.planes import fit_planes
from pointsure.geometry.rays import Discs, Rays
from pointsure.geometry.tree import build_tree
from pointsure.geometry.vectors import dot, length

AIRBORNE_CELL_M, AIRBORNE_SHARE = 0.7, 0.8
"""Airborne lidar needs tie cells this wide, and this share of its surfaces is level."""

_MARGIN_NOISES, _LEAST_MARGIN = 8.0, 0.005
"""Surfaces differ if they are so many noises apart, and this share of the usual range."""
_CELL_NOISES, _FEWEST_CELLS = 8.0, 10.0
"""Discs are fitted to cells at least so many noises wide, unless the range would hold too few."""
_NEIGHBOURS, _BATCH = 12, 2**15
_WIDEST_GAP = 0.25
_MEDIAN_POINTS, _MEDIAN_STEPS = 300, 12
_REFUTED_WEIGHT = 3.0
_FLYING_RANGES = 20.0
"""An aircraft is taken to have been this many of a look's own radii above it."""
_LEAST_REFUTED, _MOST_OF_AN_AXIS = 6, 0.4
"""Two looks clash only if so many of the surfaces that face one way are refuted, and this share."""
_LEAST_SHARE, _NEARLY_ALL, ONE_THING_M = 0.04, 0.75, 1.5
"""Those must be this share of all that were tested, or nearly all that face that way. And they
must spread further than a door or a van does, as an RMS, unless each look refutes the other."""


class Detail(NamedTuple):
    """The most rays and discs that a look keeps, and the cells in its usual range."""

    rays: int
    discs: int
    cells: int


class Tests(NamedTuple):
    """For some pairs of looks, (pairs, 3) counts of discs by the axis that they face."""

    confirmed: Floats
    refuted: Floats
    mutual: Floats
    """The fewer of those that the first refutes, and that the second does."""
    spread_m: Floats
    """How far the refuted discs lie from their middle, as an RMS."""
    depth_m: Floats
    """(pairs,): the median of how far the rays ran on behind them, or NaN."""

    @property
    def clash(self) -> Mask:
        """A wrong pose shows all over, or from both sides. A thing that came or went does not."""
        tested = self.confirmed + self.refuted
        many = self.refuted >= _LEAST_SHARE * tested.sum(1, keepdims=True)
        wide, mutual = self.spread_m > ONE_THING_M, self.mutual >= _LEAST_REFUTED / 2
        all_over = wide & mutual & (self.refuted > _NEARLY_ALL * tested)
        enough = (self.refuted >= _LEAST_REFUTED) & (self.refuted > _MOST_OF_AN_AXIS * tested)
        return (enough & ((many & (wide | mutual)) | all_over)).any(1)

    @property
    def support(self) -> Floats:
        """What bears a pair out, less what speaks against it. A few walls count as a wide floor."""
        net = self.confirmed - _REFUTED_WEIGHT * self.refuted
        return (np.sign(net) * np.sqrt(abs(net))).sum(1)

    def summed(self, groups: Rows, count: int) -> "Tests":
        confirmed, refuted, mutual = (group_sums(groups, each, count) for each in self[:3])
        spread_m = group_maxima(groups, self.spread_m, count)
        return Tests(confirmed, refuted, mutual, spread_m, np.full(count, np.nan))


@dataclass(frozen=True, eq=False)
class Looks:
    rays: Rays
    """Each look is one of its stations."""
    discs: Discs
    """By look, and within that in random order. A normal faces the look's station."""
    starts: Integers
    """Where each look's discs start."""
    axis_of: Rows
    """The axis of the site that each disc faces most."""
    middles_m: Floats
    ranges_m: Floats
    """Where each look's points lie, and the median distance of its discs from there."""
    margin_m: float
    airborne: bool

    @classmethod
    def of(
        cls,
        xyz_m: Floats,
        looks: Rows,
        scanner_m: Floats,
        noise_m: float,
        detail: Detail,
        sparse: bool = False,
    ) -> Self:
        """Take (n, 3) points in random order, each in one of the looks.

        ``scanner_m`` is NaN where it is unknown. A scan that is ``sparse`` and nearly all level
        was seen from the air.
        """
        count = len(scanner_m)
        some = first_rows(looks, count, _MEDIAN_POINTS)
        middles_m = _geometric_medians(xyz_m[some], looks[some], count)
        own_m = np.nan_to_num(
            group_medians(looks[some], length(xyz_m[some] - middles_m[looks[some]]), count)
        )
        usual_m = np.median(own_m[looks])
        check_cancelled()

        cell_m = (
            np.clip(_CELL_NOISES * noise_m, usual_m / detail.cells, usual_m / _FEWEST_CELLS) + 1e-9
        )
        cells = number_keys(np.c_[tilted_keys(xyz_m, cell_m), looks])[0]
        kept = np.flatnonzero(np.diff(np.maximum.accumulate(cells), prepend=-1))
        discs, owners, scatter_m = _discs(xyz_m[kept], looks[kept], detail.discs)
        noise_m = min(noise_m, 2 * scatter_m)  # Wide drift may have been taken for noise.
        airborne = sparse and np.sum(abs(discs.normals[:, 2]) > 0.5) > AIRBORNE_SHARE * len(owners)
        above_m = np.outer(airborne * _FLYING_RANGES * own_m, [0, 0, 1])
        stations_m = np.where(np.isnan(scanner_m), middles_m + above_m, scanner_m)
        away = dot(discs.normals, discs.centres_m - stations_m[owners]) > 0
        discs.normals[away] *= -1
        ranges_m = group_medians(owners, length(discs.centres_m - middles_m[owners]), count)
        return cls(
            rays=Rays.numbered(xyz_m, stations_m, looks, _WIDEST_GAP),
            discs=discs,
            starts=np.searchsorted(owners, np.arange(count + 1)),
            axis_of=abs(discs.normals @ wall_axes(discs.normals).T).argmax(1).astype(np.int32),
            middles_m=middles_m,
            ranges_m=np.nan_to_num(ranges_m),
            airborne=bool(airborne),
            margin_m=float(max(_MARGIN_NOISES * noise_m, _LEAST_MARGIN * usual_m)),
        )

    def __len__(self) -> int:
        return len(self.ranges_m)

    @cached_property
    def by_turns(self) -> Integers:
        """The rows of each look's discs, with the three axes taking turns as far as they can.

        In a corridor, the few discs that face along it must all take part in a fit.
        """
        owners = np.repeat(np.arange(len(self)), np.diff(self.starts))
        order = np.lexsort((self.axis_of, owners))
        groups, ranks = (3 * owners + self.axis_of)[order], np.empty(len(order), np.int64)
        ranks[order] = np.arange(len(order)) - np.searchsorted(groups, groups)
        return np.lexsort((ranks, owners))

    def first_discs(self, looks: Rows, most: int) -> tuple[Rows, Rows]:
        """Return the rows of some discs of each of these looks, and the place of their looks."""
        sizes = np.minimum(np.diff(self.starts)[looks], most)
        places = np.repeat(np.arange(len(looks), dtype=np.int32), sizes)
        ranks = np.arange(len(places)) - (sizes.cumsum() - sizes)[places]
        return self.starts[looks][places] + ranks, places

    def compare(
        self,
        first: Rows,
        second: Rows,
        most: int,
        poses: Floats | None = None,
        margins: float = 1.0,
    ) -> Tests:
        """Test pairs of looks both ways, on ``most`` discs of each.

        ``poses`` bring each second look to its first.
        """
        check_cancelled()
        count, shown, seeing = len(first), np.r_[second, first], np.r_[first, second]
        rows, places = self.first_discs(shown, most)
        discs, pairs = self.discs.select(rows), places % max(count, 1)
        if poses is not None:
            discs = discs.moved(np.r_[poses, np.linalg.inv(poses)][places])
        ends_on, depths_m = self.rays.meet_discs(discs, seeing[places], margins * self.margin_m)
        slots, refuted = 3 * places + self.axis_of[rows], depths_m > 0
        confirmed = np.bincount(slots[ends_on], minlength=6 * count).reshape(2, -1, 3).sum(0)
        found = group_moments(slots[refuted], discs.centres_m[refuted], 6 * count)
        each_way = found.counts.reshape(2, -1, 3)
        spreads_m2 = np.trace(found.covariances_m2, axis1=1, axis2=2).reshape(2, -1, 3)
        return Tests(
            confirmed=confirmed.astype(float),
            refuted=each_way.sum(0),
            mutual=each_way.min(0),
            spread_m=np.sqrt(spreads_m2.max(0).clip(0)),
            depth_m=group_medians(pairs[refuted], depths_m[refuted], count),
        )


def _geometric_medians(xyz_m: Floats, looks: Rows, count: int) -> Floats:
    """The place from which a look's points lie evenly all round, by Weiszfeld's steps.

    For a scanner that sweeps evenly, that is where it stood. A wrong place costs sight and little
    else, since only the space before the look's own nearest points counts as free.
    """
    middles_m = group_means(looks, xyz_m, count)
    for _ in range(_MEDIAN_STEPS):
        weights = 1 / length(xyz_m - middles_m[looks]).clip(1e-6)
        sums = group_means(looks, np.c_[xyz_m * weights[:, None], weights], count)
        middles_m = sums[:, :3] / sums[:, 3:].clip(1e-300)
    return middles_m


def _discs(xyz_m: Floats, looks: Rows, most: int) -> tuple[Discs, Rows, float]:
    """Fit planes within each look, so that drift does not blur them. Also return their scatter."""
    step_m = 3 * np.ptp(xyz_m, axis=0).max() + 1
    apart_m = xyz_m + np.outer(looks, [step_m, 0, 0])
    tree, wanted = build_tree(apart_m), first_rows(looks, looks.max() + 1, most)

    def fit(rows: Rows) -> tuple[np.ndarray, ...]:
        near = nearest_points(tree, apart_m[rows], _NEIGHBOURS, step_m / 2)[1]
        rows, near = rows[near[:, -1] >= 0], near[near[:, -1] >= 0]
        planes = fit_planes(xyz_m[near] - xyz_m[rows, None])
        return (
            *Discs.of(xyz_m[rows], planes),
            looks[rows][planes.flat],
            planes.scatter_m[planes.flat],
        )

    parts = map_in_threads(fit, np.array_split(wanted, len(wanted) // _BATCH + 1))
    *discs, owners, scatters_m = map(np.concatenate, zip(*parts, strict=True))
    return Discs(*discs), owners, float(np.median(scatters_m)) if len(owners) else np.inf
