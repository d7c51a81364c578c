"""Summing up an adjustment: by pass, by pair, over time, and as a table of corrections."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pointsure.core.arrays import Floats, Rows
from pointsure.core.errors import option
from pointsure.core.notices import check_cancelled, warn
from pointsure.core.words import listed
from pointsure.evidence.passes.doubt import Doubt, best_additions
from pointsure.evidence.passes.fitting import Sampled, Solution
from pointsure.evidence.passes.looks import AIRBORNE_CELL_M, AIRBORNE_SHARE
from pointsure.evidence.passes.mending import Mending
from pointsure.evidence.passes.motion import as_small_matrices, moves_at
from pointsure.evidence.passes.points import PassModel
from pointsure.evidence.passes.record import (
    STRIP_LIMITS_MM,
    Certainty,
    PairRow,
    PassesRecord,
    PassRow,
    Timeline,
    Vertical,
)
from pointsure.evidence.passes.section import worst_section
from pointsure.evidence.passes.solving.agreement import LEAST_TIES
from pointsure.evidence.passes.sources import Offer, Passes, pass_names
from pointsure.geometry.groups import group_rows
from pointsure.geometry.hashing import number_pairs
from pointsure.geometry.rigid import moved, slopes_in_space

CORRECTION_COLUMNS = (
    *("pass", "time", "x", "y", "z"),
    *(f"shift_{axis}_mm" for axis in "xyz"),
    *(f"turn_{axis}_mrad" for axis in "xyz"),
    *("move_rms_mm", "free"),
)

_KINK_SHARE = 0.25
"""Between its knots, a track strays from their blend by about this share of their kink."""
_LEVEL = math.cos(math.radians(10))
_TIMELINE_PARTS, _MOST_NAMED = 60, 5


@dataclass(frozen=True, eq=False)
class Drift:
    offer: Offer
    scan: Sampled
    mending: Mending
    solution: Solution

    @property
    def passes(self) -> Passes:
        return self.scan.passes

    @cached_property
    def error_maps(self) -> Floats:
        """(trials, windows, 3, 4): from a given point to draws of its error once mended."""
        small, moves = as_small_matrices(self.solution.errors), self.solution.matrices
        return small + small[..., :3] @ moves

    @cached_property
    def model(self) -> PassModel:
        found, pass_of = self.solution, self.passes.windows.pass_of
        unexplained_m = found.comparison.unexplained_m(pass_of)[pass_of]
        clash_m = self.mending.clashes.depths_m
        return PassModel(
            origin_m=self.scan.even.origin_m,
            noise=found.noise,
            scanner=self.scan.scanner,
            passes=self.passes,
            matrices=found.matrices,
            shown=found.shown,
            unexplained_m=unexplained_m,
            clash_m=clash_m,
            doubt=self.doubt_of(self.error_maps, unexplained_m),
            height_doubt=self.doubt_of(self.error_maps[:, :, 2:], unexplained_m),
        )

    def doubt_of(self, errors: Floats, unexplained_m: Floats, held: bool = False) -> Doubt:
        """Add what the gaps, the rays and the turns of a blended track show beyond the draws.

        Unless control points have ``held`` them, parts that never meet the largest one get none.
        """
        found, run_of = self.solution, self.passes.windows.run_of
        kinks = np.diff(found.twists, 2, axis=0, prepend=0, append=0)
        inner = np.r_[False, run_of[2:] == run_of[:-2], False][: len(run_of)]
        ways = errors.shape[2]
        kinks_m = inner * _KINK_SHARE * found.bodies.rms_m(kinks) / math.sqrt(3)
        more_m2 = ways * (unexplained_m**2 + kinks_m**2) + self.mending.clashes.depths_m**2
        parts = found.adjustment.component_of
        joined = np.isin(
            parts, [np.bincount(parts, found.bodies.points).argmax(), *parts[self.scan.fixed]]
        )
        return Doubt.of(errors, np.sqrt(more_m2), joined | held | self.mending.clashes.found)

    def certainty(self, doubt: Doubt, errors: Floats, whole_m: Floats) -> Certainty:
        """``whole_m`` is the pose that follows the moves of the passes."""
        bodies = self.solution.bodies
        sizes_mm = 1000 * doubt.rms_m(bodies) * ((weights := bodies.points * doubt.known) > 0)
        moves_m = moves_at(
            self.solution.matrices, bodies.centre_m.copy(), np.arange(len(sizes_mm), dtype=float)
        )
        places_m = moved(whole_m, bodies.centre_m + moves_m + self.scan.even.origin_m)
        places = (places_m / self.offer.metres_per_unit).round(3).tolist()
        control, loop = best_additions(errors, bodies)
        return Certainty(
            rms_mm=math.sqrt(np.average(sizes_mm**2, weights=weights)),
            largest_mm=float(sizes_mm.max()),
            least_certain=places[sizes_mm.argmax()],
            control_point=places[control],
            loop=[places[each] for each in loop],
        )

    def record(self) -> PassesRecord:
        """Also warn of what the overlap leaves in doubt."""
        rows, weights = self._pass_rows(), self.solution.bodies.points * self.model.shown
        moves_mm2 = (1000 * self.solution.bodies.rms_m(self.solution.twists)) ** 2
        clashing, doubt = self.mending.clashes.found, self.model.doubt
        self._warn(rows)
        return PassesRecord(
            count=len(rows),
            source=self.passes.source,
            statement=self._statement(),
            time_field=self.passes.time_field,
            noise_mm=1000 * self.model.noise.scan_m,
            drift_rms_mm=math.sqrt(np.average(moves_mm2, weights=weights)),
            checked_share=float(weights.sum() / self.solution.bodies.points.sum()),
            cell_m=float(self.solution.points.cell_m),
            held_out=self.solution.held_out,
            airborne=self._airborne,
            may_be_faces=bool(self.mending.sheets),
            wide=self.mending.is_wide,
            contradicted_share=float(np.average(clashing, weights=self.solution.bodies.points)),
            contradicted=[self._names[n] for n in np.unique(self.passes.windows.pass_of[clashing])],
            certainty=self.certainty(doubt, self.error_maps, np.eye(4)) if doubt else None,
            passes=rows,
            pairs=sorted(self._pair_rows(), key=lambda row: -row.before_mm),
            timeline=self._timeline(),
            section=worst_section(
                self.solution,
                self.passes.windows.pass_of,
                self.model.origin_m,
                self.offer.metres_per_unit,
                self.offer.mends,
            ),
        )

    def corrections(self) -> list[list[object]]:
        """A row for each window, as ``CORRECTION_COLUMNS`` names it. The turn is about x, y, z."""
        windows, twists = self.passes.windows, self.solution.twists
        centres = (self.solution.bodies.centre_m + self.model.origin_m) / self.offer.metres_per_unit
        shifts_m = (slopes_in_space(self.solution.bodies.centre_m) @ twists[:, :, None])[:, :, 0]
        numbers = np.c_[
            centres, 1000 * np.c_[shifts_m, twists[:, 3:], self.solution.bodies.rms_m(twists)]
        ]
        times = windows.clock.time_at(windows.elapsed).tolist() if windows.clock else None
        return [
            [self._names[number], times[window] if times else "", *values, "; ".join(free)]
            for window, (number, values, free) in enumerate(
                zip(
                    windows.pass_of,
                    (numbers.round(6) + 0.0).tolist(),
                    (self.solution.adjustment.free[track].words for track in windows.track_of),
                    strict=True,
                )
            )
        ]

    @property
    def _airborne(self) -> bool:
        level = abs(self.solution.comparison.ties.planes.normal[:, 2]) > 0.5
        sparse = self.solution.points.cell_m > AIRBORNE_CELL_M
        return bool(self.passes.source != "stations" and sparse and level.mean() > AIRBORNE_SHARE)

    @cached_property
    def _names(self) -> list[str]:
        return pass_names(self.offer, self.passes)

    def _statement(self) -> str:
        passes, count = self.passes, len(self._names)
        if passes.source == "time":
            how = "at its pauses" if passes.windows.track_of.any() else "in equal parts"
            cut = f"{count} scanner passes were cut from {passes.time_field} {how}"
            return f"{cut}. Drift may vary smoothly."
        by = {"stations": "the stations", "file": "the files"}.get(passes.source, passes.source)
        each = f"may drift smoothly in {passes.time_field}" if passes.time_field else "is rigid"
        return f"{count:,} scanner passes were taken from {by}, and each {each}."

    def _pass_rows(self) -> list[PassRow]:
        windows, points = self.passes.windows, self.solution.bodies.points
        pass_of, weights = windows.pass_of, points * self.model.shown
        squares = np.bincount(
            pass_of, weights * self.solution.bodies.rms_m(self.solution.twists) ** 2
        )
        with np.errstate(invalid="ignore"):
            drift_mm = 1000 * np.sqrt(squares / np.bincount(pass_of, weights))
        tracks = windows.track_of[np.unique(pass_of, return_index=True)[1]]
        figures = np.c_[
            np.bincount(pass_of, points) / points.sum(),
            1000 * self.model.noise.tracks_m[tracks],
            drift_mm,
        ]
        return [
            PassRow(name, share, noise_mm, size_mm, self.solution.adjustment.free[track].words)
            for name, (share, noise_mm, size_mm), track in zip(
                self._names, figures.tolist(), tracks, strict=True
            )
        ]

    def _pair_rows(self) -> list[PairRow]:
        found, pass_of = self.solution.comparison, self.passes.windows.pass_of
        gaps = found.ties.gaps
        pairs, firsts, seconds = number_pairs(pass_of[gaps.first], pass_of[gaps.second])
        before, after = (
            found.rms_mm(gap_m, pairs, len(firsts)).tolist()
            for gap_m in (found.before_m, found.after_m)
        )
        order, starts = group_rows(pairs, len(firsts))
        pair_rows, with_heights = [], self._airborne or not self.passes.are_frames
        for pair in np.flatnonzero(firsts != seconds):
            check_cancelled()
            rows = order[starts[pair] : starts[pair + 1]]
            rows = rows[found.same_surface[rows]]
            if len(rows) >= LEAST_TIES:
                first, second = self._names[firsts[pair]], self._names[seconds[pair]]
                pair_rows.append(
                    PairRow(
                        first,
                        second,
                        ties=len(rows),
                        before_mm=before[pair],
                        after_mm=after[pair],
                        vertical=self._vertical(rows) if with_heights else None,
                    )
                )
        return pair_rows

    def _vertical(self, rows: Rows) -> Vertical | None:
        found = self.solution.comparison
        up = found.ties.planes.normal[found.ties.gaps.plane[rows], 2]
        # The largest difference would otherwise come from a cell of two or three points.
        level = (abs(up) > _LEVEL) & (found.sigma_m[rows] <= 2 * np.median(found.sigma_m[rows]))
        if level.sum() < LEAST_TIES:
            return None
        before, after = (1000 * m[rows][level] / up[level] for m in (found.before_m, found.after_m))
        return Vertical(
            ties=len(before),
            mean_mm=float(before.mean()),
            rmsd_mm=math.sqrt(np.mean(before**2)),
            largest_mm=float(abs(before).max()),
            shares_over=[float(np.mean(abs(before) > limit)) for limit in STRIP_LIMITS_MM],
            rmsd_after_mm=math.sqrt(np.mean(after**2)),
        )

    def _timeline(self) -> Timeline:
        windows, found = self.passes.windows, self.solution.comparison
        order = np.argsort(windows.elapsed, kind="stable")
        count = min(len(order), _TIMELINE_PARTS)
        part_of = (order.argsort() * count // len(order)).astype(np.int32)
        firsts = order[np.searchsorted(part_of[order], range(count))]
        labels = [self._names[number] for number in windows.pass_of[firsts]]
        if windows.clock:
            labels = [f"{float(f'{each:.4g}'):g}" for each in windows.elapsed[firsts]]
        ends = part_of[np.stack([found.ties.gaps.first, found.ties.gaps.second])]
        before, after = (
            found.rms_mm(gap_m, ends, count).round(3).tolist()
            for gap_m in (found.before_m, found.after_m)
        )
        return Timeline(labels, before, after)

    def _on_sheets_alone(self, rows: list[PassRow]) -> list[PassRow]:
        if self.model.scanner.is_known or self._airborne:
            return []
        sliding = [each.words for each in self.solution.adjustment.free if len(each.shifts) == 2]
        return [row for row in rows if row.drift_rms_mm > row.noise_mm / 2 and row.free in sliding]

    def _warn(self, rows: list[PassRow]) -> None:
        name = self.offer.scan_name
        if alone := [row.name for row in rows if math.isnan(row.drift_rms_mm)]:
            warn(f"Too little of {name} overlaps {_listed(alone)}, so drift is not checked there.")
        groups = len(np.unique(self.solution.adjustment.component_of[self.model.shown]))
        if groups > 1:
            warn(
                f"The scanner passes of {name} fall into {groups} groups that never meet. Drift is "
                "checked within each group, but not between them."
            )
        doubtful = [self._names[each.pass_number] for each in self.mending.sheets]
        if sheets := doubtful or [row.name for row in self._on_sheets_alone(rows)]:
            left = ", so that gap is not closed" if doubtful and self.offer.mends else ""
            warn(
                f"The drift of {_listed(sheets)} of {name} rests on parallel sheets alone. They "
                f"may be the two faces of a slab or a wall{left}. Give the stations or "
                f"{option('trajectory')}, which tell the sides apart."
            )


def _listed(names: list[str]) -> str:
    return f"the scanner {'pass' if len(names) == 1 else 'passes'} {listed(names, _MOST_NAMED)}"
