"""The fine adjustment of a sample, from rough poses or from none, and the test of its result."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pointsure.core.arrays import Floats, Mask, Rows
from pointsure.core.cloud import Fields
from pointsure.core.notices import check_cancelled, done_share
from pointsure.evidence.passes.calibration import LEAST_NOISE_M, UsualNoise, find_usual_noise
from pointsure.evidence.passes.looks import ONE_THING_M
from pointsure.evidence.passes.motion import Bodies, as_matrices, as_twists, composed, moves_at
from pointsure.evidence.passes.points import noise_groups, window_places_m
from pointsure.evidence.passes.sample import Chunks, PassSample, draw_blocks
from pointsure.evidence.passes.sheets import Sheets
from pointsure.evidence.passes.solving.adjustment import (
    LEVELS,
    Adjustment,
    TiePoints,
    adjust_windows,
)
from pointsure.evidence.passes.solving.agreement import (
    LEAST_PLANES,
    LEAST_TIES,
    Comparison,
    HeldOut,
)
from pointsure.evidence.passes.solving.errors import draw_errors
from pointsure.evidence.passes.solving.graph import with_shifts
from pointsure.evidence.passes.sources import Passes
from pointsure.evidence.passes.ties import Views
from pointsure.evidence.passes.windows import nearest_window
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_boxes, group_means, group_rows
from pointsure.geometry.hashing import chosen, number_keys
from pointsure.geometry.rays import Scanner
from pointsure.geometry.rigid import moves_of
from pointsure.geometry.spacing import rounded_side_m, side_holding_m
from pointsure.geometry.vectors import length

TIE_POINTS = 48
"""What a typical cell of the finest size holds."""
HELD_OUT_SHARE = 0.2

_CELL_NOISES, _SPLIT_NOISES = 16, 6
_CLEAR_NOISES, _NO_WORSE = 10.0, 1.05
_LOOSE_NOISES, _LOOSER = 2.0, 4.0
"""A shift is not fixed if it is uncertain by so many noises, and so many times the surest one."""


@dataclass(frozen=True, eq=False)
class Sampled:
    """A scan with one choice of its passes."""

    chunks: Chunks
    count: int
    even: PassSample
    passes: Passes
    scanner: Scanner
    fixed: Mask
    """The windows that must not move."""
    cautious: bool
    """The moves are going to be made. Otherwise a best estimate of the drift is wanted."""

    @cached_property
    def positions(self) -> Floats:
        """Of the even sample."""
        return self.passes.locate(self.even.fields)

    @cached_property
    def even_points(self) -> TiePoints:
        return tie_points(self.even, self.passes, self.scanner)

    @cached_property
    def noise(self) -> UsualNoise:
        """Of the even sample, as it was given."""
        points = self.even_points
        return _usual_noise(points, self.passes, 0 * points.xyz_m, self.even.density)

    def bodies(self, least_radius_m: float, matrices: Floats | None = None) -> Bodies:
        rows, xyz_m = ~np.isnan(self.positions), self.even.xyz_m
        if matrices is not None:
            xyz_m = xyz_m + moves_at(matrices, xyz_m, self.positions)
        windows = nearest_window(self.positions[rows])
        return Bodies.of(xyz_m[rows], windows, len(self.passes.windows), least_radius_m)


@dataclass(frozen=True, eq=False)
class Solution:
    points: TiePoints
    bodies: Bodies
    """Both as they were given."""
    matrices: Floats
    """For each window, the map from a point to its move. They are zero if no move helped."""
    adjustment: Adjustment
    """The fine part of that."""
    noise: UsualNoise
    held_out: HeldOut
    comparison: Comparison
    """Of all the sample's ties."""
    shown: Mask
    """Whether overlap shows the window's drift."""
    errors: Floats
    """(trials, windows, 6): twists by which the corrections may be off."""
    slides: Mask
    """For each track, whether it can shift even against its neighbours."""

    @cached_property
    def twists(self) -> Floats:
        return as_twists(self.matrices, self.bodies.centre_m)

    @property
    def largest_m(self) -> float:
        """How far any window is moved against the scan as a whole."""
        return float(self.bodies.rms_m(self.twists - self.bodies.common(self.twists)).max())


def tie_points(
    sample: PassSample, passes: Passes, scanner: Scanner, rough: Floats | None = None
) -> TiePoints:
    """``rough`` matrices move the points first."""
    check_cancelled()
    positions, count = passes.locate(sample.fields), len(passes.windows)
    rows = np.flatnonzero(~np.isnan(positions))
    given_m, positions = sample.xyz_m.take(rows, axis=0), positions[rows]
    xyz_m, scanner_m = given_m, window_places_m(scanner, passes) - sample.origin_m
    if rough is not None:
        xyz_m = given_m + moves_at(rough, given_m, positions)
        scanner_m += moves_at(rough, scanner_m, np.arange(count, dtype=float))
    cell_m = side_holding_m(xyz_m, nearest_window(positions), TIE_POINTS)
    # Points that are close in memory are tied several times faster.
    cells, distinct = number_keys(tilted_keys(xyz_m, 4 * cell_m))
    order = group_rows(cells, len(distinct))[0]
    xyz_m, positions = xyz_m.take(order, axis=0), positions[order]
    bodies = Bodies.of(xyz_m, nearest_window(positions), count, cell_m / 4)
    views = Views(passes.windows.run_of, scanner_m, bodies.centre_m.copy(), bodies.covariance_m2)
    given = None if rough is None else given_m.take(order, axis=0)
    return TiePoints(xyz_m, positions, views, cell_m, LEAST_NOISE_M, given)


def overlap(points: TiePoints) -> bool:
    """Tiles of one survey share the cells on their borders too, but only side by side.

    A border may also split a wall through its noise. That makes two sheets that touch.
    """
    count, windows = len(points.views.run_of), nearest_window(points.positions)
    low_m, high_m = group_boxes(windows, points.xyz_m, count)
    for level in (1, 4, 16):
        planes, gaps = points.ties(np.zeros((count, 3, 4)), (level,))
        a, b = gaps.first, gaps.second
        apart = ((low_m[a] >= high_m[b]) | (low_m[b] >= high_m[a])).any(1)
        split = apart & (abs(gaps.gap_m) < _SPLIT_NOISES * planes.noise_m[gaps.plane])
        if (gaps.overlapping & ~split).sum() >= max(LEAST_TIES, len(split) / 5):
            return True
    return False


def fit(
    scan: Sampled, rough: Floats | None = None, left_out: list[Sheets] | None = None
) -> Solution | None:
    """Return None if too few ties remain to show anything."""
    windows, (points, noise, density) = scan.passes.windows, _prepare(scan, rough)
    placed = scan.bodies(points.cell_m / 4, rough)
    held = chosen(tilted_keys(points.xyz_m, points.cell_m), HELD_OUT_SHARE, 3)
    used = np.ones(len(held), bool)
    for sheets in left_out or ():
        used &= ~sheets.hold(points.xyz_m)
    adjustment = adjust_windows(points.select(~held & used), windows, placed, scan.fixed)
    matrices, bodies = as_matrices(adjustment.twists, placed.centre_m), placed
    if rough is not None:
        matrices, bodies = composed(matrices, rough), scan.bodies(points.cell_m / 4)
        points = points.as_given(bodies)
    sizes_m = bodies.rms_m(as_twists(matrices, bodies.centre_m))
    held_out = _test(points.select(held & used), matrices, sizes_m)
    if held_out.tie_planes < LEAST_PLANES:
        return None
    if not held_out.improved and sizes_m.max() > _CLEAR_NOISES * points.noise_m:
        # A move that only pillars show leaves too few held-out planes to prove it.
        shows = rests_on_many_things(_compare(points.select(used), matrices))
        held_out = replace(
            held_out, improved=shows and held_out.after_mm < _NO_WORSE * held_out.before_mm
        )
    unmade = as_twists(matrices, bodies.centre_m) * (not held_out.improved)
    if not held_out.improved:
        matrices = 0 * matrices
    elif windows.clock and rough is None:  # Drift within a pass was taken for noise at first.
        moves_m = moves_at(matrices, points.xyz_m, points.positions)
        noise = _usual_noise(points, scan.passes, moves_m, density)

    comparison = _compare(points, matrices)
    ends = np.concatenate([comparison.ties.gaps.first, comparison.ties.gaps.second])
    shown = np.bincount(ends, np.tile(comparison.same_surface, 2), len(windows)) >= LEAST_TIES
    if not (shown & (bodies.points > 0)).any():
        return None
    unseen = np.bincount(windows.track_of, shown)[windows.track_of] == 0
    matrices[unseen] = 0 if rough is None else rough[unseen]
    twists = as_twists(matrices, bodies.centre_m)
    errors = draw_errors(adjustment.residuals, twists, windows, placed, scan.fixed, scan.cautious)
    errors += unmade * ~unseen[:, None]
    slides = np.array([bool(each.shifts) for each in adjustment.free])
    slides &= np.bincount(windows.track_of, shown) > 0
    adjustment = _with_loose_shifts(adjustment, errors, placed, windows.track_of, points.noise_m)
    return Solution(
        points, bodies, matrices, adjustment, noise, held_out, comparison, shown, errors, slides
    )


def rests_on_many_things(found: Comparison) -> bool:
    """Gaps that close in one small place may be those of a trolley that was moved."""
    places_m = found.closed_places_m()
    if len(places_m) < 2 * LEAST_PLANES:
        return False
    return bool(np.quantile(length(places_m - np.median(places_m, axis=0)), 0.75) > ONE_THING_M)


def _compare(points: TiePoints, matrices: Floats) -> Comparison:
    ties = points.ties(matrices, LEVELS[:3], 3, lattice=1)
    return Comparison(ties.select(ties.gaps.overlapping))


def _with_loose_shifts(
    adjustment: Adjustment, errors: Floats, bodies: Bodies, track_of: Rows, noise_m: float
) -> Adjustment:
    """A pass that its neighbours hold may still slide with them, as along a corridor."""
    shifts_m = moves_of(errors, bodies.centre_m).transpose(1, 0, 2)
    spreads_m2 = group_means(track_of, shifts_m.mT @ shifts_m / len(errors), len(adjustment.free))
    free = [
        with_shifts(
            own,
            axes[
                :, sizes_m2 > max(_LOOSE_NOISES * noise_m, _LOOSER * abs(sizes_m2[0]) ** 0.5) ** 2
            ],
        )
        for own, sizes_m2, axes in zip(adjustment.free, *np.linalg.eigh(spreads_m2), strict=True)
    ]
    return replace(adjustment, free=free)


def _prepare(scan: Sampled, rough: Floats | None) -> tuple[TiePoints, UsualNoise, float]:
    """Draw the points to tie. Also return their noise, and their share of the scan's density."""

    def place(xyz_m: Floats, fields: Fields) -> Floats:
        return (
            xyz_m if rough is None else xyz_m + moves_at(rough, xyz_m, scan.passes.locate(fields))
        )

    points, noise = scan.even_points, scan.noise
    sample = draw_blocks(scan.chunks, scan.count, scan.even, points.cell_m, place)
    if sample is not scan.even or rough is not None:
        points = tie_points(sample, scan.passes, scan.scanner, rough)
        noise = _usual_noise(points, scan.passes, 0 * points.xyz_m, sample.density)
    done_share(0.1)
    noise_m = points.cell_m / 50 if math.isnan(noise.scan_m) else noise.scan_m
    cell_m = max(points.cell_m, rounded_side_m(_CELL_NOISES * noise_m))
    return (
        replace(points, cell_m=cell_m, noise_m=max(noise_m, 1e-4 * cell_m)),
        noise,
        sample.density,
    )


def _usual_noise(points: TiePoints, passes: Passes, moves_m: Floats, density: float) -> UsualNoise:
    tracks, groups = noise_groups(passes.windows, points.positions)
    count = passes.windows.track_of.max() + 2
    return find_usual_noise(points.xyz_m, moves_m, tracks, groups, count, density)


def _test(unseen: TiePoints, matrices: Floats, sizes_m: Floats) -> HeldOut:
    """Score moves of these sizes on points that had no part in finding them."""
    # A cell must be wide enough to hold both sheets of a doubled wall.
    wide_m = 4 * np.quantile(sizes_m, 0.9)
    level = next((level for level in LEVELS if level * unseen.cell_m >= wide_m), LEVELS[-1])
    tests = [unseen.ties(matrices, (level,), 4)] if unseen.given_m is None else []
    if level > 1 or not tests:
        # Few cells so wide are flat. Smaller ones hold both sheets once they are moved.
        tests.append(unseen.ties(matrices, (2,), 4, lattice=1))
    return Comparison(max(tests, key=lambda ties: len(ties.planes.size_m))).held_out()
