"""From a cloud's chunks to its passes, their usual noise and their drift."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.notices import check_cancelled, done_share, warn
from pointsure.evidence.passes.calibration import LEAST_NOISE_M, UsualNoise, find_usual_noise
from pointsure.evidence.passes.describing import Drift
from pointsure.evidence.passes.motion import Bodies, as_matrices, moves_at
from pointsure.evidence.passes.points import PassModel, find_scanner, noise_groups, window_places_m
from pointsure.evidence.passes.record import PassesRecord
from pointsure.evidence.passes.sample import (
    Chunks,
    PassSample,
    draw_blocks,
    draw_evenly,
    restarting_times,
)
from pointsure.evidence.passes.solving.adjustment import LEVELS, TiePoints, adjust_windows
from pointsure.evidence.passes.solving.agreement import (
    LEAST_PLANES,
    LEAST_TIES,
    Comparison,
    HeldOut,
)
from pointsure.evidence.passes.sources import Offer, Passes, candidates, usable_time
from pointsure.evidence.passes.ties import Views
from pointsure.evidence.passes.windows import nearest_window, window_count
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.groups import group_boxes, group_rows
from pointsure.geometry.hashing import chosen, number_keys
from pointsure.geometry.rays import Scanner
from pointsure.geometry.spacing import rounded_side_m, side_holding_m

TIE_POINTS = 48
"""What a typical cell of the finest size holds."""
HELD_OUT_SHARE = 0.2

_CELL_NOISES, _SPLIT_NOISES = 16, 6


@dataclass(frozen=True, eq=False)
class Analysis:
    record: PassesRecord
    model: PassModel | None = None
    """None if there are no passes, and noise was not asked for."""
    corrections: list[list[object]] = field(default_factory=list)


def analyse(chunks: Chunks, count: int, offer: Offer, needs_noise: bool) -> Analysis:
    """``chunks`` gives ``count`` points, with the fields that ``offer`` names.

    Unless it ``needs_noise``, it stops as soon as it knows that there are no passes.
    """
    tried: list[str] = []
    if not (offer.may_have_passes or needs_noise):
        return Analysis(PassesRecord(statement=_why_none(offer, tried)))
    even, ids = draw_evenly(chunks, count, set(offer.id_fields.values()))
    done_share(0.1)
    time_field = usable_time(offer, even, restarting_times(chunks, offer.time_fields))
    scanner = find_scanner(offer, even, time_field)
    for bare, passes in candidates(offer, even, ids, time_field, window_count(count)):
        tried.append(passes.source)
        points = _tie_points(even, bare, scanner)
        if not _overlap(points):
            continue
        sample = draw_blocks(chunks, count, even, points.cell_m)
        if sample is not even or passes is not bare:
            points = _tie_points(sample, passes, scanner)
        done_share(0.2)
        if drift := _find_drift(offer, points, passes, scanner, sample, even):
            if untimed := np.isnan(passes.locate(even.fields)).mean():
                warn(
                    f"{untimed:.2%} of the points of {offer.scan_name} have no "
                    f"{passes.id_field or time_field}, so their drift is not known."
                )
            return Analysis(drift.record(), drift.model, drift.corrections())

    record = PassesRecord(statement=_why_none(offer, tried))
    if not needs_noise:
        return Analysis(record)
    none = np.zeros(len(even.xyz_m), np.int32)
    sample = draw_blocks(chunks, count, even, side_holding_m(even.xyz_m, none, TIE_POINTS))
    none = np.zeros(len(sample.xyz_m), np.int32)
    noise = find_usual_noise(sample.xyz_m, 0 * sample.xyz_m, none, none, 1, sample.density)
    model = PassModel(even.origin_m, noise, scanner)
    return Analysis(replace(record, noise_mm=1000 * noise.scan_m), model)


def _why_none(offer: Offer, tried: list[str]) -> str:
    if offer.asked == "none":
        return "No scanner passes were looked for."
    if tried:
        return f"No scanner passes were found: by {' or '.join(tried)}, too little is seen twice."
    if offer.asked != "auto":
        return f"No scanner passes were found: {offer.asked} has only one value."
    return "No scanner passes were found: no stations, ids, files or times tell them apart."


def _tie_points(sample: PassSample, passes: Passes, scanner: Scanner) -> TiePoints:
    check_cancelled()
    positions = passes.locate(sample.fields)
    rows = np.flatnonzero(~np.isnan(positions))
    xyz_m = sample.xyz_m.take(rows, axis=0)
    cell_m = side_holding_m(xyz_m, nearest_window(positions[rows]), TIE_POINTS)
    # Points that are close in memory are tied several times faster.
    cells, distinct = number_keys(tilted_keys(xyz_m, 4 * cell_m))
    rows = rows[group_rows(cells, len(distinct))[0]]
    xyz_m, positions = sample.xyz_m.take(rows, axis=0), positions[rows]
    bodies = Bodies.of(xyz_m, nearest_window(positions), len(passes.windows), cell_m / 4)
    scanner_m = window_places_m(scanner, passes) - sample.origin_m
    views = Views(passes.windows.run_of, scanner_m, bodies.centre_m.copy(), bodies.covariance_m2)
    return TiePoints(xyz_m, positions, views, cell_m, LEAST_NOISE_M)


def _overlap(points: TiePoints) -> bool:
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


def _usual_noise(points: TiePoints, passes: Passes, moves_m: Floats, density: float) -> UsualNoise:
    tracks, groups = noise_groups(passes.windows, points.positions)
    count = passes.windows.track_of.max() + 2
    return find_usual_noise(points.xyz_m, moves_m, tracks, groups, count, density)


def _test(unseen: TiePoints, matrices: Floats, sizes_m: Floats) -> HeldOut:
    """Score moves of these sizes on points that had no part in finding them."""
    # A cell must be wide enough to hold both sheets of a doubled wall.
    wide_m = 4 * np.quantile(sizes_m, 0.9)
    level = next((level for level in LEVELS if level * unseen.cell_m >= wide_m), LEVELS[-1])
    tests = [unseen.ties(matrices, (level,), 4)]
    if level > 1:  # Few cells so wide are flat. Smaller ones hold both sheets once they are moved.
        tests.append(unseen.ties(matrices, (2,), 4, lattice=1))
    return Comparison(max(tests, key=lambda ties: len(ties.planes.size_m))).held_out()


def _find_drift(
    offer: Offer,
    points: TiePoints,
    passes: Passes,
    scanner: Scanner,
    sample: PassSample,
    even: PassSample,
) -> Drift | None:
    """Return None if too few ties remain to show anything."""
    windows = passes.windows
    noise = _usual_noise(points, passes, 0 * points.xyz_m, sample.density)
    noise_m = points.cell_m / 50 if math.isnan(noise.scan_m) else noise.scan_m
    cell_m = max(points.cell_m, rounded_side_m(_CELL_NOISES * noise_m))
    points = replace(points, cell_m=cell_m, noise_m=max(noise_m, 1e-4 * cell_m))
    located = nearest_window(passes.locate(even.fields))
    bodies = Bodies.of(even.xyz_m[located >= 0], located[located >= 0], len(windows), cell_m / 4)

    held = chosen(tilted_keys(points.xyz_m, cell_m), HELD_OUT_SHARE, 3)
    adjustment = adjust_windows(points.select(~held), windows, bodies)
    matrices = as_matrices(adjustment.twists, bodies.centre_m)
    held_out = _test(points.select(held), matrices, bodies.rms_m(adjustment.twists))
    if held_out.tie_planes < LEAST_PLANES:
        return None
    if not held_out.improved:
        adjustment, matrices = replace(adjustment, twists=0 * adjustment.twists), 0 * matrices
    elif windows.clock:  # Drift within a pass was taken for noise at first.
        moves_m = moves_at(matrices, points.xyz_m, points.positions)
        noise = _usual_noise(points, passes, moves_m, sample.density)

    ties = points.ties(matrices, LEVELS[:3], 3, lattice=1)
    comparison = Comparison(ties.select(ties.gaps.overlapping))
    ends = np.concatenate([comparison.ties.gaps.first, comparison.ties.gaps.second])
    shown = np.bincount(ends, np.tile(comparison.same_surface, 2), len(windows)) >= LEAST_TIES
    if not (shown & (bodies.points > 0)).any():
        return None
    unseen = np.bincount(windows.track_of, shown)[windows.track_of] == 0
    adjustment.twists[unseen], matrices[unseen] = 0, 0
    unexplained_m = comparison.unexplained_m(windows.pass_of)[windows.pass_of]
    model = PassModel(sample.origin_m, noise, scanner, passes, matrices, shown, unexplained_m)
    return Drift(offer, passes, model, points, bodies, adjustment, held_out, comparison)
