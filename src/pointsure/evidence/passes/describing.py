"""Summing up an adjustment: by pass, by pair, over time, and as a table of corrections."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pointsure.core.arrays import Floats, Rows
from pointsure.core.errors import option
from pointsure.core.notices import check_cancelled, warn
from pointsure.core.words import listed
from pointsure.evidence.passes.motion import Bodies, moves_at
from pointsure.evidence.passes.points import PassModel
from pointsure.evidence.passes.record import (
    STRIP_LIMITS_MM,
    CrossSection,
    PairRow,
    PassesRecord,
    PassRow,
    Timeline,
    Vertical,
)
from pointsure.evidence.passes.solving.adjustment import Adjustment, TiePoints
from pointsure.evidence.passes.solving.agreement import LEAST_TIES, Comparison, HeldOut
from pointsure.evidence.passes.sources import Offer, Passes
from pointsure.evidence.passes.windows import nearest_window
from pointsure.geometry.groups import group_rows
from pointsure.geometry.hashing import number_pairs
from pointsure.geometry.rigid import slopes_in_space

CORRECTION_COLUMNS = (
    *("pass", "time", "x", "y", "z"),
    *(f"shift_{axis}_mm" for axis in "xyz"),
    *(f"turn_{axis}_mrad" for axis in "xyz"),
    *("move_rms_mm", "free"),
)

_LEVEL = math.cos(math.radians(10))
_AIRBORNE_CELL_M = 0.7
_THINNEST_MM = 70.0
"""No slab or partition that stands by itself is thinner."""
_TIMELINE_PARTS, _SECTION_POINTS, _MOST_NAMED = 60, 300, 5


@dataclass(frozen=True, eq=False)
class Drift:
    offer: Offer
    passes: Passes
    model: PassModel
    points: TiePoints
    bodies: Bodies
    adjustment: Adjustment
    """Its twists are zero if they did not improve the held-out ties."""
    held_out: HeldOut
    comparison: Comparison
    """Of all the sample's ties."""

    def record(self) -> PassesRecord:
        """Also warn of what the overlap leaves in doubt."""
        rows, weights = self._pass_rows(), self.bodies.points * self.model.shown
        moves_mm2 = (1000 * self.bodies.rms_m(self.adjustment.twists)) ** 2
        self._warn(rows)
        return PassesRecord(
            count=len(rows),
            source=self.passes.source,
            statement=self._statement(),
            time_field=self.passes.time_field,
            noise_mm=1000 * self.model.noise.scan_m,
            drift_rms_mm=math.sqrt(np.average(moves_mm2, weights=weights)),
            checked_share=float(weights.sum() / self.bodies.points.sum()),
            cell_m=float(self.points.cell_m),
            held_out=self.held_out,
            airborne=self._airborne,
            may_be_faces=any(
                2 * row.drift_rms_mm > _THINNEST_MM for row in self._on_sheets_alone(rows)
            ),
            passes=rows,
            pairs=sorted(self._pair_rows(), key=lambda row: -row.before_mm),
            timeline=self._timeline(),
            section=self._section(),
        )

    def corrections(self) -> list[list[object]]:
        """A row for each window, as ``CORRECTION_COLUMNS`` names it. The turn is about x, y, z."""
        windows, twists = self.passes.windows, self.adjustment.twists
        centres = (self.bodies.centre_m + self.model.origin_m) / self.offer.metres_per_unit
        shifts_m = (slopes_in_space(self.bodies.centre_m) @ twists[:, :, None])[:, :, 0]
        numbers = np.c_[centres, 1000 * np.c_[shifts_m, twists[:, 3:], self.bodies.rms_m(twists)]]
        times = windows.clock.time_at(windows.elapsed).tolist() if windows.clock else None
        return [
            [self._names[number], times[window] if times else "", *values, "; ".join(free)]
            for window, (number, values, free) in enumerate(
                zip(
                    windows.pass_of,
                    (numbers.round(6) + 0.0).tolist(),
                    (self.adjustment.free[track].words for track in windows.track_of),
                    strict=True,
                )
            )
        ]

    @property
    def _airborne(self) -> bool:
        level = abs(self.comparison.ties.planes.normal[:, 2]) > 0.5
        sparse = self.points.cell_m > _AIRBORNE_CELL_M
        return bool(self.passes.source != "stations" and sparse and level.mean() > 0.8)

    @cached_property
    def _names(self) -> list[str]:
        windows, known = self.passes.windows, self.offer.names.get(self.passes.source, {})
        if windows.ids is None:
            return [str(number + 1) for number in range(windows.pass_of.max() + 1)]
        names = [known.get(each, f"{each:.12g}") for each in windows.ids.tolist()]
        distinct = len(set(names)) == len(names)
        return names if distinct else [f"{name} ({n})" for n, name in enumerate(names, 1)]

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
        windows, points = self.passes.windows, self.bodies.points
        pass_of, weights = windows.pass_of, points * self.model.shown
        squares = np.bincount(pass_of, weights * self.bodies.rms_m(self.adjustment.twists) ** 2)
        with np.errstate(invalid="ignore"):
            drift_mm = 1000 * np.sqrt(squares / np.bincount(pass_of, weights))
        tracks = windows.track_of[np.unique(pass_of, return_index=True)[1]]
        figures = np.c_[
            np.bincount(pass_of, points) / points.sum(),
            1000 * self.model.noise.tracks_m[tracks],
            drift_mm,
        ]
        return [
            PassRow(name, share, noise_mm, size_mm, self.adjustment.free[track].words)
            for name, (share, noise_mm, size_mm), track in zip(
                self._names, figures.tolist(), tracks, strict=True
            )
        ]

    def _pair_rows(self) -> list[PairRow]:
        found, pass_of = self.comparison, self.passes.windows.pass_of
        gaps = found.ties.gaps
        pairs, firsts, seconds = number_pairs(pass_of[gaps.first], pass_of[gaps.second])
        before, after = (
            found.rms_mm(gap_m, pairs, len(firsts)).tolist()
            for gap_m in (found.before_m, found.after_m)
        )
        order, starts = group_rows(pairs, len(firsts))
        pair_rows = []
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
                        vertical=self._vertical(rows),
                    )
                )
        return pair_rows

    def _vertical(self, rows: Rows) -> Vertical | None:
        found = self.comparison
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
        windows, found = self.passes.windows, self.comparison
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

    def _section(self) -> CrossSection | None:
        """Cut where the adjustment closed the widest gap: in a wall, unless a floor is worse."""
        found, planes = self.comparison, self.comparison.ties.planes
        closed_m = abs(found.before_m) - 3 * (abs(found.after_m) + found.sigma_m)
        if closed_m.max() <= 0:
            return None
        # Two sheets show only where the gap is wide beside their own thickness.
        closed_m /= planes.noise_m.clip(self.points.noise_m)[found.ties.gaps.plane]
        tie = (
            closed_m * np.where(abs(planes.normal[found.ties.gaps.plane, 2]) < 0.5, 2, 1)
        ).argmax()
        plane, gap_m = found.ties.gaps.plane[tie], abs(found.before_m[tie])
        normal, centre_m, size_m = (
            planes.normal[plane],
            planes.centre_m[plane],
            planes.size_m[plane],
        )
        along = np.cross(normal, [0, 0, 1] if abs(normal[2]) < 0.9 else [0, 1, 0])
        along /= np.linalg.norm(along)
        axes = np.array([along, np.cross(normal, along), normal])
        places_m = (self.points.xyz_m - centre_m) @ axes.T
        reach_m = [size_m, size_m / 2, 1.5 * gap_m + 5 * self.points.noise_m]
        rows = np.flatnonzero((abs(places_m) < reach_m).all(1))
        rows = np.random.default_rng(0).permutation(rows)[:_SECTION_POINTS]
        positions = self.points.positions[rows]
        moves_m = moves_at(self.model.matrices, self.points.xyz_m[rows], positions)
        along_mm, _, before_mm = 1000 * places_m[rows].T
        return CrossSection(
            centre=((centre_m + self.model.origin_m) / self.offer.metres_per_unit).tolist(),
            gap_mm=1000 * float(gap_m),
            along_mm=_rounded(along_mm),
            before_mm=_rounded(before_mm),
            after_mm=_rounded(before_mm + 1000 * moves_m @ normal),
            passes=self.passes.windows.pass_of[nearest_window(positions)].tolist(),
        )

    def _on_sheets_alone(self, rows: list[PassRow]) -> list[PassRow]:
        if self.model.scanner.is_known or self._airborne:
            return []
        sliding = [each.words for each in self.adjustment.free if len(each.shifts) == 2]
        return [row for row in rows if row.drift_rms_mm > row.noise_mm / 2 and row.free in sliding]

    def _warn(self, rows: list[PassRow]) -> None:
        name = self.offer.scan_name
        if alone := [row.name for row in rows if math.isnan(row.drift_rms_mm)]:
            warn(f"Too little of {name} overlaps {_listed(alone)}, so drift is not checked there.")
        groups = len(np.unique(self.adjustment.component_of[self.model.shown]))
        if groups > 1:
            warn(
                f"The scanner passes of {name} fall into {groups} groups that never meet. Drift is "
                "checked within each group, but not between them."
            )
        if far := [row.name for row in rows if row.drift_rms_mm > 1000 * self.points.cell_m]:
            warn(
                f"The drift of {_listed(far)} of {name} is over {self.points.cell_m:.2g} m. Sheets "
                "much further apart look like separate surfaces, so some of it may have been "
                "missed. Look at the adjusted scan, or first place each one with `pointsure "
                "register`."
            )
        if sheets := [row.name for row in self._on_sheets_alone(rows)]:
            warn(
                f"The drift of {_listed(sheets)} of {name} rests on parallel sheets alone. If "
                "they are the two faces of a slab or a wall, it is no drift: give the stations "
                f"or {option('trajectory')}, which tell the sides apart."
            )


def _listed(names: list[str]) -> str:
    return f"the scanner {'pass' if len(names) == 1 else 'passes'} {listed(names, _MOST_NAMED)}"


def _rounded(values: Floats) -> list[float]:
    return [float(f"{value:.4g}") for value in values]
