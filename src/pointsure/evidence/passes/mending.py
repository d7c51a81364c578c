"""Choosing the moves that mend a scan: fine ones alone, or rough poses first where passes clash."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.evidence.passes.contradiction import (
    Contradictions,
    detail_for,
    looks_of_windows,
)
from pointsure.evidence.passes.fitting import Sampled, Solution, fit, rests_on_many_things
from pointsure.evidence.passes.looks import AIRBORNE_CELL_M, Detail, Looks
from pointsure.evidence.passes.motion import as_moves, moves_at
from pointsure.evidence.passes.points import window_places_m
from pointsure.evidence.passes.sample import PassSample, draw_evenly
from pointsure.evidence.passes.sheets import Sheets, lone_sheets
from pointsure.evidence.passes.sources import MOST_STATIONS
from pointsure.evidence.passes.wide.closing import find_rough_poses
from pointsure.evidence.passes.windows import nearest_window
from pointsure.geometry.groups import first_rows
from pointsure.geometry.rigid import fit_poses, inverse, moved

_TO_FIT, _MOST_WIDE_POINTS = Detail(rays=8000, discs=3000, cells=40), 2_500_000
_WIDE_CELLS = 0.5
"""A fine move of so many cells may have stopped short, so rough poses are looked for too."""
_SLIGHT_MARGINS = 3.0
_MOSTLY_MENDED = 0.1
"""Moves are made only if they leave under this share of the points contradicted."""
_AS_MUCH = 0.995
_PLACING_POINTS, _PLACING_TRIES = 20_000, 20


@dataclass(frozen=True, eq=False)
class Mending:
    solution: Solution | None
    clashes: Contradictions
    """For each window, after the solution's moves."""
    sheets: list[Sheets]
    """The moves close these, though they may be the faces of a wall."""
    is_wide: bool = False


def mend(scan: Sampled, overlaps: bool) -> Mending:
    """``overlaps`` says that tie planes were found in the scan as it was given."""
    looks, look_of = _looks(scan, scan.even, None, False)
    given = Mending(None, Contradictions.of(looks).select(look_of), [])

    def fine() -> Mending:
        return _fine(scan, given.clashes, looks) if overlaps else given

    wide_m = _WIDE_CELLS * scan.even_points.cell_m
    if np.mean(given.clashes.depths_m > wide_m) > _MOSTLY_MENDED:
        best = _better(_wide(scan), given) or fine()
    elif _falls_short(best := fine()):
        best = _better(_wide(scan), best) or best
    return _without_harm(scan, best, given) if scan.cautious else best


def _without_harm(scan: Sampled, best: Mending, given: Mending) -> Mending:
    if best.sheets:
        return replace(best, solution=fit(scan, None, best.sheets) or _unmoved(best.solution))
    if not _is_mostly_mended(best):
        return replace(best, solution=_unmoved(best.solution), clashes=given.clashes)
    return best


def _fine(scan: Sampled, given: Contradictions, looks: Looks) -> Mending:
    solution = fit(scan)
    if not (solution and solution.held_out.improved):
        return Mending(solution, given, [])
    # Closing gaps that the rays could hardly tell makes no clash where there was none.
    settled = not given.count and solution.largest_m < _SLIGHT_MARGINS * looks.margin_m
    clashes = given if settled else _contradictions(scan, solution.matrices)
    blind = np.isnan(solution.points.views.scanner_m[:, 0]) & (not looks.airborne)
    sheets = lone_sheets(solution.comparison, scan.passes.windows.pass_of, solution.bodies, blind)
    return Mending(solution, clashes, sheets)


def _wide(scan: Sampled) -> Mending | None:
    sample, windows = scan.even, scan.passes.windows
    wanted = min(_TO_FIT.rays * len(windows), _MOST_WIDE_POINTS)
    if sample.density < 1 and wanted > 1.5 * len(sample.xyz_m):
        sample = draw_evenly(scan.chunks, scan.count, (), wanted)[0]
    looks = _looks(scan, sample, None, True)[0]
    walk_of = 0 * windows.track_of if scan.passes.are_frames else windows.track_of
    poses, bodies, loose_m = find_rough_poses(looks, walk_of, scan.fixed)
    # A part that was lost in a drifting scan is best left beside its neighbours.
    bodies = np.where(loose_m > 0, np.bincount(bodies).argmax(), bodies)
    for body in np.setdiff1d(bodies, bodies[scan.fixed]):
        own = bodies == body
        poses[own] = _keeping_in_place(scan, poses, own, 4 * looks.margin_m) @ poses[own]
    solution = fit(scan, as_moves(poses))
    if (
        solution
        and solution.bodies.rms_m(solution.adjustment.twists).max() > solution.points.cell_m
    ):
        solution = fit(
            scan, solution.matrices
        )  # The fine adjustment is exact only for small moves.
    if not (solution and solution.held_out.improved):
        return None
    return Mending(solution, _contradictions(scan, solution.matrices).with_loose(loose_m), [], True)


def _better(wide: Mending | None, narrow: Mending) -> Mending | None:
    """With no clash to tell by, rough poses win unless fewer surfaces meet by them."""
    if wide is None:
        return None
    if narrow.clashes.found.any():
        wins = wide.clashes.count <= narrow.clashes.count / 2 and _is_mostly_mended(wide)
    else:
        assert wide.solution
        as_good = wide.clashes.support >= _AS_MUCH * narrow.clashes.support
        sound = rests_on_many_things(wide.solution.comparison) and not wide.clashes.found.any()
        wins = as_good and sound
    return wide if wins else None


def _falls_short(narrow: Mending) -> bool:
    """A pass that slides where most others are held may have missed their surfaces."""
    if not (solution := narrow.solution) or narrow.clashes.found.any():
        return bool(narrow.clashes.found.any())
    is_far = solution.largest_m > _WIDE_CELLS * solution.points.cell_m
    few_slide = len(solution.slides) <= MOST_STATIONS and 0 < solution.slides.mean() < 0.5
    return is_far or bool(few_slide and not narrow.sheets)


def _is_mostly_mended(mending: Mending) -> bool:
    points = mending.solution.bodies.points if mending.solution else None
    return bool(np.average(mending.clashes.found, weights=points) < _MOSTLY_MENDED)


def _unmoved(solution: Solution | None) -> Solution | None:
    if solution is None:
        return None
    held_out = replace(solution.held_out, after_mm=solution.held_out.before_mm, improved=False)
    errors = solution.errors + solution.twists
    return replace(solution, matrices=0 * solution.matrices, held_out=held_out, errors=errors)


def _looks(
    scan: Sampled, sample: PassSample, matrices: Floats | None, to_fit: bool
) -> tuple[Looks, np.ndarray]:
    """Also return each window's look. Unless ``to_fit``, windows of few points share one."""
    positions = scan.positions if sample is scan.even else scan.passes.locate(sample.fields)
    count, rows = len(scan.passes.windows), np.flatnonzero(~np.isnan(positions))
    windows, look_of = nearest_window(positions[rows]), np.arange(count, dtype=np.int32)
    scanner_m = window_places_m(scan.scanner, scan.passes) - scan.even.origin_m
    if matrices is not None:
        scanner_m += moves_at(matrices, scanner_m, np.arange(count, dtype=float))
    if not to_fit:
        look_of, scanner_m = looks_of_windows(np.bincount(windows, minlength=count), scanner_m)
    detail, looks = _TO_FIT if to_fit else detail_for(len(scanner_m)), look_of[windows]
    kept = np.sort(first_rows(looks, len(scanner_m), detail.rays))
    xyz_m = sample.xyz_m.take(rows[kept], axis=0) + (sample.origin_m - scan.even.origin_m)
    if matrices is not None:
        xyz_m += moves_at(matrices, xyz_m, positions[rows[kept]])
    noise_m = scan.even_points.cell_m / 50 if math.isnan(scan.noise.scan_m) else scan.noise.scan_m
    sparse = scan.passes.source != "stations" and scan.even_points.cell_m > AIRBORNE_CELL_M
    return Looks.of(xyz_m, looks[kept], scanner_m, noise_m, detail, sparse), look_of


def _contradictions(scan: Sampled, matrices: Floats) -> Contradictions:
    looks, look_of = _looks(scan, scan.even, matrices, False)
    return Contradictions.of(looks).select(look_of)


def _keeping_in_place(scan: Sampled, poses: Floats, own: Mask, near_m: float) -> Floats:
    """The pose that brings some windows back: most of them, if most agree, or else their whole."""
    rows = np.flatnonzero(np.append(own, False)[nearest_window(scan.positions)])[:_PLACING_POINTS]
    if own.sum() == 1 or len(rows) < 3:
        return inverse(poses[own][0])
    windows, given_m = nearest_window(scan.positions[rows]), scan.even.xyz_m[rows]
    placed_m = moved(poses[windows], given_m[:, None])[:, 0]
    tried = inverse(poses[own][:: own.sum() // _PLACING_TRIES + 1])
    stays: Mask = np.linalg.norm(moved(tried, placed_m) - given_m, axis=2) < near_m
    most = stays[stays.sum(1).argmax()]
    weights = (most | (most.mean() <= 0.5)).astype(float)
    return fit_poses(placed_m, given_m, weights[None])[0]
