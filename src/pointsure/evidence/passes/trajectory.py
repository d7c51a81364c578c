"""The scanner's path as a file gives it: which clock it is on, and which columns hold it.

No reading is trusted until it is checked against the scan. The scanner must have been able to see
the points from where it is said to have been.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.errors import InputError
from pointsure.core.notices import warn
from pointsure.formats.clocks import ADJUSTED_S, UNIX_S, WEEK_S
from pointsure.formats.fields import time_fields
from pointsure.formats.text.columns import from_headings
from pointsure.formats.text.lines import is_number
from pointsure.formats.text.table import Table, read_table
from pointsure.geometry.rays import ScannerPath, Spell, spells_of

Columns = tuple[int, int, int]

_USUAL: Columns = (1, 2, 3)
_IN_A_MATRIX: Columns = (4, 8, 12)
_IN_A_TURNED_MATRIX: Columns = (13, 14, 15)
"""After the time, the last column of a matrix that is written row by row, or column by column."""
_LAST_TRIED = 16
_LONGEST_STEP_S = 5.0
"""A moving scanner logs its place more often. So a file with longer steps is in a finer unit."""
_FARTHEST_M = 2000.0
"""In plan, beyond the scan's own size. An aircraft's swath is narrower."""
_MOST_HIDDEN, _MOST_HIDDEN_IF_IT_FOLLOWS = 0.16, 0.3
"""From the true paths of real walks, up to 8% of the points seem to lie behind a surface. Glass
adds to that, so a path that follows the points is allowed more."""
_CLEARLY_FEWER = 0.1
_FOLLOWS = 0.5
"""A path follows the points if it explains this share of how their middle moves over time."""
_TRIED_POSES, _GLANCE_ROWS = 5000, 1000


class _Trial(NamedTuple):
    columns: Columns
    hidden: float
    """The share of the points that would lie behind a surface, or on a wall seen edge-on."""
    follows: bool
    apart_m: float
    """Their median distance in plan."""

    @property
    def is_possible(self) -> bool:
        return self.hidden <= (_MOST_HIDDEN_IF_IT_FOLLOWS if self.follows else _MOST_HIDDEN)

    def beats(self, other: "_Trial") -> bool:
        if abs(self.hidden - other.hidden) > _CLEARLY_FEWER:
            return self.hidden < other.hidden
        return self.follows and not other.follows


@dataclass(frozen=True, eq=False)
class Trajectory:
    name: str
    table: Table
    times: Floats
    """For each row of the table, on the file's own clock."""
    layouts: list[Columns]
    """The columns that may hold x, y and z."""
    metres_per_unit: Floats

    @classmethod
    def read(cls, path: Path, metres_per_unit: Floats) -> "Trajectory":
        """Read a table with named columns, or one that starts with the time."""
        table = read_table(path)
        time, layouts = _named(path, table) if table.header else (0, _unnamed(path, table))
        times = table.numbers(time)[:, 0]
        if len(np.unique(times[np.isfinite(times)])) < 2:
            raise InputError(f"{path.name} holds fewer than two times. Give the whole trajectory.")
        return cls(path.name, table, times, layouts, metres_per_unit)

    def path_for(
        self, times: Floats, xyz_m: Floats, scan_name: str, offset_s: float | None = None
    ) -> ScannerPath:
        """Return the path on the clock of these points. Refuse it if it is not theirs.

        ``offset_s`` is that of the points' clock, if their file states it.
        """
        clocks = on_clock_of(self.times, times, offset_s)
        if not clocks:
            raise InputError(
                f"{self.name} runs from {np.nanmin(self.times):,.3f} to "
                f"{np.nanmax(self.times):,.3f}, but the times of {scan_name} run from "
                f"{times.min():,.3f} to {times.max():,.3f}. Give the trajectory of this scan, on "
                "the same clock."
            )
        near = np.flatnonzero(np.any([_next_to(each, times) for each in clocks], axis=0))
        tried = np.unique(np.r_[near[:: len(near) // _TRIED_POSES + 1], near[-1]])
        spells = spells_of(times, xyz_m)
        trials = [_try(each, self._path(clocks, each, tried), spells) for each in self.layouts]
        columns = self._choose(trials, np.ptp(xyz_m, axis=0).max(), scan_name)
        return self._path(clocks, columns, np.arange(len(self.times)))

    def _path(self, clocks: list[Floats], columns: Columns, rows: np.ndarray) -> ScannerPath:
        wanted = np.isin(np.arange(len(self.times)), rows)
        xyz_m = self.table.select(wanted.tolist()).numbers(*columns) * self.metres_per_unit
        times = np.concatenate([clock[wanted] for clock in clocks])
        xyz_m = np.tile(xyz_m, (len(clocks), 1))
        known = np.isfinite(times) & np.isfinite(xyz_m).all(1)
        times, order = np.unique(times[known], return_index=True)
        return ScannerPath(times, xyz_m[known][order])

    def _choose(self, trials: list[_Trial], extent_m: float, scan_name: str) -> Columns:
        near = [each for each in trials if each.apart_m <= _FARTHEST_M + extent_m]
        if not near:
            raise InputError(
                f"{self.name} lies {trials[0].apart_m / 1000:,.1f} km from the points of "
                f"{scan_name}. Give the trajectory in the scan's own coordinates and units."
            )
        possible = [each for each in near if each.is_possible]
        if not possible:
            raise InputError(
                f"The scanner cannot have seen {scan_name} from the places in {self.name}: at "
                f"best, {min(each.hidden for each in near):.0%} of the points would lie behind a "
                "surface or edge-on. Give the trajectory of this scan, in its coordinates and "
                "units, with a header that names time, x, y and z."
            )
        best = [each.columns for each in possible if not any(o.beats(each) for o in possible)]
        if self.layouts[0] in best:
            return self.layouts[0]
        if len(best) != 1:
            raise InputError(
                f"{self.name} has no header, and it is not clear which of its columns hold the "
                "scanner's place. Add a header that names time, x, y and z."
            )
        x, y, z = (column + 1 for column in best[0])
        warn(f"In {self.name}, the columns {x}, {y} and {z} fit the scan as x, y and z.")
        return best[0]


def on_clock_of(own: Floats, wanted: Floats, offset_s: float | None = None) -> list[Floats]:
    """Return a trajectory's times on the clock of some points, or nothing if they do not meet.

    Points whose clock starts again with the week need them twice, a week apart.
    """
    wanted_unit_s = _dated_unit_s(wanted) or _finer_unit_s(wanted, own)
    own_s, wanted_s = own * (_dated_unit_s(own) or 1), wanted * wanted_unit_s
    while _is_too_slow(own_s, wanted_s):
        own_s = own_s / 1000
    ends = np.r_[False, np.diff(own_s) < -WEEK_S / 2] & (np.nanmax(own_s) <= WEEK_S)
    own_s = own_s + WEEK_S * ends.cumsum()

    own_offsets_s = _offsets_s(own_s)
    wanted_offsets_s = _offsets_s(wanted_s) if offset_s is None else [offset_s]
    if own_offsets_s and wanted_offsets_s:
        choices = [[0.0], *([one - other] for one in own_offsets_s for other in wanted_offsets_s)]
    else:  # Every dated clock is a whole number of weeks from seconds of the week.
        choices = [[0.0]] if own_offsets_s or wanted_offsets_s else []
        for one in own_offsets_s or [0.0]:
            for other in wanted_offsets_s or [0.0]:
                weeks = np.rint((wanted_s - np.nanmedian(own_s) - one + other) / WEEK_S)
                choices.append((np.unique(weeks)[:2] * WEEK_S + one - other).tolist())
    for shifts_s in choices:
        clocks = [own_s + shift_s for shift_s in shifts_s]
        inside = [(wanted_s >= np.nanmin(c)) & (wanted_s <= np.nanmax(c)) for c in clocks]
        if np.any(inside, axis=0).mean() >= 0.5:
            return [clock / wanted_unit_s for clock in clocks]
    return []


def _dated_unit_s(times: Floats) -> float | None:
    """Times since 1970 or 1980 show their unit by their size, if it is finer than a second."""
    size = np.nanmedian(times)
    if np.ptp(np.nanpercentile(times, [25, 75])) > 0.01 * size:  # They count from the start.
        return None
    return next((u for u in (1e-9, 1e-6, 1e-3) if 1e9 <= size * u < 3e9), None)


def _finer_unit_s(wanted: Floats, own: Floats) -> float:
    """Points cannot have taken hundreds of times as long as the path, so their unit is finer."""
    spans = np.ptp(np.percentile(wanted, [1, 99])), np.nanmax(own) - np.nanmin(own)
    if wanted.max() <= 2 * WEEK_S or spans[0] < 300 * spans[1]:
        return 1.0
    return 1000.0 ** -round(np.log10(spans[0] / spans[1]) / 3)


def _is_too_slow(own_s: Floats, wanted_s: Floats) -> bool:
    steps_s = np.diff(np.unique(own_s[np.isfinite(own_s)]))
    return bool(np.median(steps_s) >= _LONGEST_STEP_S and steps_s.sum() > 500 * np.ptp(wanted_s))


def _offsets_s(times_s: Floats) -> list[float]:
    """The clocks that times of this size can be on. Seconds of a week or a session have none."""
    size_s = np.nanmedian(times_s)
    if size_s >= ADJUSTED_S:
        return [0.0, UNIX_S]
    return [ADJUSTED_S] if abs(size_s) > 2 * WEEK_S else []


def _next_to(clock: Floats, times: Floats) -> np.ndarray:
    """Mark the rows from the last before these times to the first after them."""
    first = np.max(clock, where=clock <= times.min(), initial=-np.inf)
    last = np.min(clock, where=clock >= times.max(), initial=np.inf)
    return (clock >= first) & (clock <= last)


def _try(columns: Columns, path: ScannerPath, spells: list[Spell]) -> _Trial:
    covered = [
        each for each in spells if len(path.times) and np.isfinite(path.at(each.times)).any()
    ]
    if not covered:
        return _Trial(columns, 1.0, False, 0.0)
    middles_m = np.array([np.median(each.xyz_m[:, :2], axis=0) for each in covered])
    places_m = np.array([np.nanmedian(path.at(each.times)[:, :2], axis=0) for each in covered])
    hidden = np.concatenate([each.hidden(path) for each in covered])
    return _Trial(
        columns,
        hidden=float(hidden.sum() / max(len(hidden), 1)),
        follows=(middles_m - places_m).var(0).sum() < (1 - _FOLLOWS) * middles_m.var(0).sum(),
        apart_m=float(np.median(np.hypot(*(middles_m - places_m).T))),
    )


def _named(path: Path, table: Table) -> tuple[int, list[Columns]]:
    # ROS and EuRoC put the name of the message before that of the axis.
    headings = [re.sub(r"^(.*position\.|p_\w+_)", "", name.strip()) for name in table.header]
    try:
        x, y, z = map(from_headings(path, headings).names.index, "xyz")
    except InputError:
        raise InputError(
            f"{path.name} has no clear columns for x, y and z (found: {', '.join(table.header)}). "
            "Rename them in its header."
        ) from None
    stamps = [name for name in table.header if re.search("sec|time|stamp", name.lower())]
    if not (timed := time_fields(table.header) + stamps):
        raise InputError(
            f"{path.name} has no column of time (found: {', '.join(table.header)}). "
            "Give a trajectory with the columns time, x, y and z."
        )
    return table.header.index(timed[0]), [(x, y, z)]


def _unnamed(path: Path, table: Table) -> list[Columns]:
    """The usual layout comes first. In others, angles or a quaternion stand before the place."""
    numbers = {column for column, cell in enumerate(table.rows[0]) if is_number(cell)}
    if not numbers >= {0, *_USUAL}:
        raise InputError(
            f"{path.name} has only {len(numbers)} columns of numbers. "
            "Give a trajectory that starts with time, x, y and z."
        )
    some = table.select([row < _GLANCE_ROWS for row in range(len(table.rows))])
    first, second = some.numbers(0, 1).T
    counts_rows = (np.diff(first) == 1).all() and first[0] in (0, 1) and (np.diff(second) > 0).all()
    if 4 in numbers and (counts_rows or (np.diff(first) == 0).mean() > 0.5):
        raise InputError(
            f"{path.name} has no header, and its first column looks like a row number, a week or "
            "whole seconds. Add a header that names time, x, y and z, with the time in one column."
        )
    if numbers >= {*range(13)}:
        turns = some.numbers(*range(1, 13))
        turns, last = np.split(turns.reshape(-1, 3, 4), [3], axis=2)
        if np.allclose(turns @ turns.mT, np.eye(3), atol=0.01):
            return [_IN_A_TURNED_MATRIX if 16 in numbers and not last.any() else _IN_A_MATRIX]
    others = [(first, first + 1, first + 2) for first in range(4, _LAST_TRIED - 1)]
    return [each for each in (_USUAL, (2, 1, 3), *others) if numbers >= {*each}]
