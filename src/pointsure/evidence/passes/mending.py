"""Choosing the moves that mend a scan: fine ones alone, or rough poses first where passes clash."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pointsure.core.arrays import Floats, Mask
from pointsure.evidence.passes.contradiction import (
    RAYS_AND_DISCS,
    Contradictions,
    looks_of_windows,
)
from pointsure.evidence.passes.fitting import Sampled, Solution, fit
from pointsure.evidence.passes.looks import Looks
from pointsure.evidence.passes.motion import as_moves, moves_at
from pointsure.evidence.passes.points import window_places_m
from pointsure.evidence.passes.sample import PassSample, draw_evenly
from pointsure.evidence.passes.sheets import Sheets, lone_sheets
from pointsure.evidence.passes.wide.closing import find_rough_poses
from pointsure.evidence.passes.windows import nearest_window
from pointsure.geometry.rigid import fit_poses, inverse, moved
from pointsure.geometry.spacing import box_sides_m

AIRBORNE_CELL_M = 0.7

_WIDE_RAYS_AND_DISCS, _MOST_WIDE_POINTS = (6000, 3000), 3_000_000
_WIDE_CELLS = 0.5
"""A fine move of so many cells may have stopped short, so rough poses are looked for too."""
_MOSTLY_MENDED = 0.1
"""Moves are made only if they leave under this share of the points contradicted."""
_LOW = 0.2
"""Airborne strips are under this share as high as they are long."""


@dataclass(frozen=True, eq=False)
class Mending:
    solution: Solution | None
    clashes: Contradictions
    """For each window, after the solution's moves."""
    sheets: list[Sheets]
    """The moves close these, though they may be the faces of a wall."""
    is_wide: bool = False


def mend(scan: Sampled, overlaps: bool, cautious: bool) -> Mending:
    """``overlaps`` says that tie planes were found in the scan as it was given.

    If it is ``cautious``, it makes no move that may do harm. Otherwise it gives its best estimate.
    """
    given, margin_m = _contradictions(scan, None)
    narrow = _fine(scan, given, margin_m) if overlaps and not given.found.any() else None
    best = narrow or Mending(None, given, [])
    if best.clashes.found.any() or (best.solution and _may_be_wide(best.solution)):
        rough = _rough_matrices(scan)
        if (solution := fit(scan, rough)) and solution.held_out.improved:
            wide = Mending(solution, _contradictions(scan, solution.matrices)[0], [], True)
            if wide.clashes.count <= best.clashes.count / 2 and _is_mostly_mended(wide):
                best = wide
    if not best.is_wide and not narrow and overlaps:
        best = _fine(scan, given, margin_m)
    if best.solution and not best.is_wide:
        best = replace(best, sheets=_lone_sheets(scan, best.solution))
    if cautious and best.sheets:
        return replace(best, solution=fit(scan, None, best.sheets) or _unmoved(best.solution))
    if cautious and not _is_mostly_mended(best):
        return replace(best, solution=_unmoved(best.solution), clashes=given)
    return best


def _fine(scan: Sampled, given: Contradictions, margin_m: float) -> Mending:
    solution = fit(scan)
    if solution and solution.largest_m > margin_m / 4:
        return Mending(solution, _contradictions(scan, solution.matrices)[0], [])
    return Mending(solution, given, [])


def _may_be_wide(solution: Solution) -> bool:
    return solution.largest_m > _WIDE_CELLS * solution.points.cell_m


def _is_mostly_mended(mending: Mending) -> bool:
    points = mending.solution.bodies.points if mending.solution else None
    return bool(np.average(mending.clashes.found, weights=points) < _MOSTLY_MENDED)


def _unmoved(solution: Solution | None) -> Solution | None:
    if solution is None:
        return None
    held_out = replace(solution.held_out, after_mm=solution.held_out.before_mm, improved=False)
    errors = solution.errors + solution.twists
    return replace(solution, matrices=0 * solution.matrices, held_out=held_out, errors=errors)


def _lone_sheets(scan: Sampled, solution: Solution) -> list[Sheets]:
    if _is_airborne(scan) or not solution.held_out.improved:
        return []
    blind = np.isnan(solution.points.views.scanner_m[:, 0])
    return lone_sheets(solution.comparison, scan.passes.windows.pass_of, solution.bodies, blind)


def _is_airborne(scan: Sampled) -> bool:
    *plan_m, height_m = box_sides_m(scan.even.xyz_m[::20])
    sparse = scan.even_points.cell_m > AIRBORNE_CELL_M
    return scan.passes.source != "stations" and sparse and height_m < _LOW * max(plan_m)


def _looks(
    scan: Sampled, sample: PassSample, matrices: Floats | None, sizes: tuple[int, int], join: bool
) -> tuple[Looks, np.ndarray]:
    """Also return each window's look. With ``join``, windows of few points share one."""
    positions = scan.positions if sample is scan.even else scan.passes.locate(sample.fields)
    located, count = ~np.isnan(positions), len(scan.passes.windows)
    xyz_m, positions = sample.xyz_m[located], positions[located]
    xyz_m += sample.origin_m - scan.even.origin_m
    scanner_m = window_places_m(scan.scanner, scan.passes) - scan.even.origin_m
    if matrices is not None:
        xyz_m += moves_at(matrices, xyz_m, positions)
        scanner_m += moves_at(matrices, scanner_m, np.arange(count, dtype=float))
    windows, look_of = nearest_window(positions), np.arange(count, dtype=np.int32)
    if join:
        look_of, scanner_m = looks_of_windows(np.bincount(windows, minlength=count), scanner_m)
    noise_m = scan.even_points.cell_m / 50 if math.isnan(scan.noise.scan_m) else scan.noise.scan_m
    return Looks.of(xyz_m, look_of[windows], scanner_m, noise_m, sizes, _is_airborne(scan)), look_of


def _contradictions(scan: Sampled, matrices: Floats | None) -> tuple[Contradictions, float]:
    """For each window. Also return the least gap that counts as one."""
    looks, look_of = _looks(scan, scan.even, matrices, RAYS_AND_DISCS, True)
    return Contradictions.of(looks).select(look_of), looks.margin_m


def _rough_matrices(scan: Sampled) -> Floats:
    sample, windows = scan.even, scan.passes.windows
    wanted = min(_WIDE_RAYS_AND_DISCS[0] * len(windows), _MOST_WIDE_POINTS)
    if sample.density < 1 and wanted > 1.5 * len(sample.xyz_m):
        sample = draw_evenly(scan.chunks, scan.count, (), wanted)[0]
    looks = _looks(scan, sample, None, _WIDE_RAYS_AND_DISCS, False)[0]
    poses = find_rough_poses(looks, windows.run_of, scan.fixed)
    return as_moves(poses if scan.fixed.any() else _in_place(scan, poses, 4 * looks.margin_m))


def _in_place(scan: Sampled, poses: Floats, near_m: float) -> Floats:
    """Keep the scan where it was: most of it, if most of it agrees, or else the whole."""
    rows = np.flatnonzero(~np.isnan(scan.positions))
    rows = rows[:: len(rows) // 20_000 + 1]
    windows, given_m = nearest_window(scan.positions[rows]), scan.even.xyz_m[rows]
    placed_m = moved(poses[windows], given_m[:, None])[:, 0]
    tried = inverse(poses[np.unique(np.linspace(0, len(poses) - 1, 20).astype(int))])
    stays: Mask = np.linalg.norm(moved(tried, placed_m) - given_m, axis=2) < near_m
    most = stays[stays.sum(1).argmax()]
    weights = (most | (most.mean() <= 0.5)).astype(float)
    return fit_poses(placed_m, given_m, weights[None])[0] @ poses
