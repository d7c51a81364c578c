"""Lines of sight among the places, and what the scanner's own rays say of a hole."""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.spatial import KDTree

from pointsure.completeness.places import UP, Places
from pointsure.completeness.shapes import UPRIGHT_NZ, Found, Shape
from pointsure.completeness.sheets import THICKNESS_CELLS
from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.notices import check_cancelled
from pointsure.geometry.cells import cell_indices, tilted_keys
from pointsure.geometry.groups import group_means, group_rows
from pointsure.geometry.hashing import KeyTable, number_keys
from pointsure.geometry.index import nearest_points
from pointsure.geometry.vectors import dot, length, unit

SEEN_THROUGH = 0.6
"""A hole is surely an opening if rays crossed this share of it."""

_PARTLY_THROUGH = 0.1
"""Rays that reach the sky leave no point, so those through a window may show only a part of it."""
_STEP, _MOST_STEPS, _STEPS_AT_ONCE = 0.6, 600, 12
"""In cells. A longer step would jump over too many of a wall's cells."""
_VIEWPOINT_CELLS, _VIEWPOINTS, _MOST_RAYS = 8, 12, 150_000
"""A scanner's path is cut into viewpoints so wide. The nearest few speak for a hole."""
_PROBES = 16
_EDGE_ON = 0.05
"""The sine of the angle under which a surface returns next to nothing."""
_SILL_M = 0.3
"""A window has wall so far under it, and a door has none."""
_OUTSIDE_SHARE = 0.2
"""One bank of a gap has at least this share of its rim."""
_LEAKS = 0.1
"""This share of the lines finds a way between the cells of a solid thing."""


class Sight:
    """A cell that holds a place blocks the lines that meet it."""

    def __init__(self, places: Places) -> None:
        self._places, self._cells = places, KeyTable()
        self._cells.add(places.keys)

    def clear(self, spots_m: Floats, normals: Floats, rough_m: Floats, eyes_m: Floats) -> Mask:
        """Mark the lines from (n, 3) spots to eyes that meet nothing but the spot's own surface."""
        places, lines_m = self._places, eyes_m - spots_m
        steps_m = _STEP * places.side_m * unit(lines_m)
        # The last cells hold whoever carried the scanner.
        counts = np.minimum((length(lines_m) / places.side_m - 2) / _STEP, _MOST_STEPS)
        own_m = THICKNESS_CELLS * places.side_m + 2 * rough_m
        clear, rows = np.ones(len(spots_m), bool), np.arange(len(spots_m))
        taken = np.arange(1, _STEPS_AT_ONCE + 1)
        while len(rows := rows[clear[rows] & (counts[rows] >= taken[0])]):
            check_cancelled()
            at_m = spots_m[rows, None] + taken[:, None] * steps_m[rows, None]
            met = self._cells.find(tilted_keys(at_m.reshape(-1, 3), places.side_m))
            hits = np.flatnonzero(met >= 0)
            lines, met = rows[hits // len(taken)], met[hits]
            off = abs(dot(places.xyz_m[met] - spots_m[lines], normals[lines])) > own_m[lines]
            off &= ~places.stray[met] & (taken[hits % len(taken)] <= counts[lines])
            clear[lines[off]] = False
            taken += _STEPS_AT_ONCE
        return clear


class Views:
    """The ray of each place whose scanner is known, by where that stood."""

    def __init__(self, places: Places, scanner_m: Floats) -> None:
        self._places, self._scanner_m = places, scanner_m
        rows = np.flatnonzero(np.isfinite(scanner_m[:, 0]))
        groups, keys = number_keys(cell_indices(scanner_m[rows], _VIEWPOINT_CELLS * places.side_m))
        order, self._starts = group_rows(groups, len(keys))
        self._rows = rows[order]
        self.viewpoints_m = scanner_m[self._rows[self._starts[:-1]]]

    @classmethod
    def of(cls, places: Places) -> "Views | None":
        if places.scanner_m is None or not np.isfinite(places.scanner_m).any():
            return None
        return cls(places, places.scanner_m)

    def seen_through(self, shape: Shape) -> float:
        """The share of its parts that a ray crossed, to end well behind it."""
        near = self._nearest(shape)
        near = near[: np.searchsorted(np.diff(self._starts)[near].cumsum(), _MOST_RAYS) + 1]
        rows = np.concatenate([self._rows[self._starts[n] : self._starts[n + 1]] for n in near])
        probes_m, crossings_m = shape.probes_m(_PROBES), self._crossings(shape, rows)[1]
        return len(np.unique(KDTree(probes_m).query(crossings_m)[1])) / len(probes_m)

    def through_windows(self, found: list[Found], rows: Integers) -> Mask:
        """Mark those of some places that were seen through a window, or in a mirror."""
        through = np.zeros(len(rows), bool)
        for each in found:
            if each.kind == "opening" and not self._is_door(each.shape):
                with_frame = each.shape.grown(self._places.side_m)
                through[self._crossings(with_frame, rows)[0]] = True
        return through

    def _is_door(self, shape: Shape) -> bool:
        places, points_m = self._places, shape.points_m()
        below_m = points_m[points_m[:, 2] < points_m[:, 2].min() + shape.cell_m] - _SILL_M * UP
        met = nearest_points(places.tree, below_m, 1, _SILL_M / 2)[1][:, 0]
        wall = (met >= 0) & places.flat[met] & (abs(places.normals[met, 2]) < UPRIGHT_NZ)
        return shape.upright and bool(wall.mean() < 0.5)

    def _crossings(self, shape: Shape, rows: Integers) -> tuple[Integers, Floats]:
        """Return which of some places' rays went through it, and where."""
        starts_m, ends_m = self._scanner_m.take(rows, 0), self._places.xyz_m.take(rows, 0)
        level_m = shape.corner_m @ shape.normal
        before_m, behind_m = starts_m @ shape.normal - level_m, ends_m @ shape.normal - level_m
        margin_m = 2 * (THICKNESS_CELLS * self._places.side_m + shape.rough_m)
        over = np.flatnonzero((before_m * behind_m < 0) & (abs(behind_m) > margin_m))
        shares = before_m[over] / (before_m[over] - behind_m[over])
        crossings_m = starts_m[over] + shares[:, None] * (ends_m[over] - starts_m[over])
        through = shape.holds(shape.locate(crossings_m)[0])
        return over[through], crossings_m[through]

    def hidden(self, spots_m: Floats, normals: Floats, rough_m: Floats, sight: Sight) -> Mask:
        """Mark the (n, 3) spots on a surface that the nearest viewpoints could not see."""
        count = min(_VIEWPOINTS, len(self.viewpoints_m))
        eyes_m = self.viewpoints_m[KDTree(self.viewpoints_m).query(spots_m, count)[1].ravel()]
        spots_m, normals, rough_m = (each.repeat(count, 0) for each in (spots_m, normals, rough_m))
        clear = abs(dot(normals, unit(eyes_m - spots_m))) > _EDGE_ON
        clear &= sight.clear(spots_m, normals, rough_m, eyes_m)
        return clear.reshape(-1, count).mean(1) <= _LEAKS

    def explain(self, found: list[Found], sight: Sight) -> list[Found]:
        """Tell shadows and openings from voids, in which the scanner looked and got nothing."""
        if not found:
            return found
        probes = [each.shape.probes_m(_PROBES) for each in found]
        owners = np.arange(len(found)).repeat([len(each) for each in probes])
        normals = np.array([each.shape.normal for each in found])[owners]
        rough_m = np.array([each.shape.rough_m for each in found])[owners]
        hidden = self.hidden(np.concatenate(probes), normals, rough_m, sight)
        shares = group_means(owners, hidden.astype(float), len(found))
        found = [self._explained(*each) for each in zip(found, shares, strict=True)]
        return self._within_site([replace(e, may_reflect=self._may_reflect(e)) for e in found])

    def _may_reflect(self, found: Found) -> bool:
        if found.kind != "opening" or found.shape.upright:
            return False
        return bool(found.shape.points_m()[:, 2].mean() < self.viewpoints_m[:, 2].min())

    def _within_site(self, found: list[Found]) -> list[Found]:
        """The floor beyond a window is level with that before it, but none is missing between."""
        banks = [np.empty(0, int) if each.banks is None else each.banks for each in found]
        owners = np.arange(len(found)).repeat([len(each) for each in banks])
        if not len(owners):
            return found
        through = self.through_windows(found, np.concatenate(banks))
        shares = group_means(owners, through.astype(float), len(found))
        return list(compress(found, ~(shares > _OUTSIDE_SHARE)))

    def _explained(self, found: Found, hidden: float) -> Found:
        if found.kind == "opening":
            return found
        through = self.seen_through(found.shape)
        partly = found.shape.upright and through >= max(_PARTLY_THROUGH, hidden)
        if through >= SEEN_THROUGH or partly:
            return replace(found, kind="opening", seen_through=through)
        return replace(found, kind="shadow" if hidden >= 0.5 else "void", seen_through=through)

    def _nearest(self, shape: Shape) -> Integers:
        middle_m = shape.corner_m + np.divide(shape.cells.shape, 2) @ shape.steps_m
        return np.argsort(length(self.viewpoints_m - middle_m), kind="stable")
