"""Kinds of room, and how each is built and furnished."""

import itertools
from dataclasses import dataclass, field

import numpy as np

from pointsure.core.arrays import Floats
from pointsure.core.building import BEAM, CEILING, COLUMN, FLOOR, PIPE, WALL
from pointsure.geometry.rigid import moved
from pointsure.simulate.interiors import furniture as f
from pointsure.simulate.interiors import structure
from pointsure.simulate.interiors.parts import Parts
from pointsure.simulate.interiors.structure import SLAB_M, Opening

Range = tuple[float, float]
Things = dict[f.Thing, float]
"""How often each is drawn."""


@dataclass(frozen=True)
class Kind:
    share: float
    """How often it is drawn."""
    long_m: Range
    wide_m: Range
    high_m: Range
    by_walls: Things
    in_middle: Things = field(default_factory=lambda: {f.pile: 1, f.person: 0.3})
    each_m2: float = 15.0
    """The floor area for each thing in the middle."""
    exposed: float = 0.15
    """The chance that beams show, and that pipes do."""


_WORK: Things = {
    f.desk: 5,
    f.bookcase: 2.5,
    f.cabinet: 2,
    f.chair: 1,
    f.pile: 1,
    f.sofa: 0.6,
    f.gap: 2,
}
_WORK |= {f.board: 2, f.wall_shelf: 0.8, f.hung: 1, f.plant: 0.3, f.radiator: 0.5, f.frame: 0.1}
_SEATS: Things = {f.table: 2, f.chair: 3, f.desk: 2, f.pile: 1, f.screen: 0.5, f.person: 0.3}
_HOME: Things = {
    f.counter: 4,
    f.cabinet: 2.5,
    f.machine: 1.5,
    f.sofa: 1.5,
    f.wall_shelf: 1,
    f.gap: 2,
}
_HOME |= {f.hung: 1.5, f.bookcase: 1, f.plant: 0.3, f.pile: 0.7, f.board: 0.7}
_BARE: Things = {
    f.gap: 12,
    f.board: 2,
    f.hung: 1.5,
    f.cabinet: 1,
    f.pile: 1,
    f.radiator: 1,
    f.sofa: 0.3,
}
_STORE: Things = {
    f.rack: 4,
    f.pile: 3,
    f.cabinet: 2,
    f.bookcase: 1,
    f.frame: 0.7,
    f.gap: 3,
    f.hung: 1,
}
_PLANT: Things = {f.machine: 3, f.tank: 2, f.cabinet: 2, f.hung: 2, f.frame: 1, f.pile: 1, f.gap: 4}
_WORKS: Things = {
    f.machine: 3,
    f.rack: 2,
    f.pile: 3,
    f.frame: 1.5,
    f.table: 1,
    f.person: 1,
    f.screen: 1,
}

KINDS = {
    "office": Kind(6, (3, 7), (2.2, 4.5), (2.4, 3.3), _WORK, _SEATS, 7),
    "open office": Kind(2, (6, 14), (5, 10), (2.5, 3.8), _WORK | {f.gap: 6}, _SEATS, 7, 0.35),
    "home": Kind(3, (2.5, 7), (1.8, 5), (2.3, 3.1), _HOME, _SEATS | {f.counter: 0.5}, 12),
    "corridor": Kind(2.5, (5, 20), (1.2, 3.2), (2.3, 3.8), _BARE, each_m2=40, exposed=0.3),
    "store": Kind(1, (2, 8), (1.6, 6), (2.3, 4), _STORE, exposed=0.4),
    "plant room": Kind(1.5, (4, 10), (3, 8), (2.4, 5), _PLANT, _PLANT, 12, 1),
    "hall": Kind(3, (12, 34), (9, 24), (4, 13), _STORE | _PLANT | {f.gap: 14}, _WORKS, 45, 0.85),
    "car park": Kind(1.5, (10, 26), (8, 18), (2.3, 4.2), _BARE, _WORKS, 50, 0.7),
    "stairs": Kind(0.7, (4.6, 6.5), (2.2, 3.2), (5.6, 7.5), {f.gap: 1}, each_m2=100, exposed=0.1),
}


def build_room(p: Parts, name: str, size_m: Floats, thick_m: float) -> Floats:
    """Build a room from the origin to ``size_m``. Return places where a scanner might stand."""
    kind, (long_m, wide_m, high_m) = KINDS[name], size_m
    p.box([-thick_m, -thick_m, -SLAB_M], [long_m + thick_m, wide_m + thick_m, 0], FLOOR)
    pitched = p.chance({"hall": 0.45, "home": 0.15}.get(name, 0))
    rise_m = pitched * wide_m / 2 * p.around(0.08, 0.8)
    sides = [
        (p.at(x_m, y_m, 0, number * np.pi / 2), size_m[number % 2])
        for number, (x_m, y_m) in enumerate([(0, 0), (long_m, 0), (long_m, wide_m), (0, wide_m)])
    ]
    empty, door_at = p.chance(0.07), p.count(0, 3)
    for number, (side, span_m) in enumerate(sides):
        doors = number == door_at or p.chance(0.7 if name == "corridor" else 0.15)
        openings = _openings(p, span_m, high_m, doors) if doors or p.chance(0.4) else []
        structure.wall(side, span_m, high_m + rise_m + SLAB_M, thick_m, openings)
        _along_wall(side, kind, span_m, high_m, min(long_m, wide_m))
        if not empty:
            _furnish_wall(
                side, kind, span_m, high_m, [each for each in openings if not each.sill_m]
            )
    _roof(p, kind, size_m, rise_m, thick_m)
    if min(long_m, wide_m) > 4.5 and p.chance(0.75):
        _columns(p, np.array([long_m, wide_m, high_m + rise_m]))
    if min(long_m, wide_m) > 3.2 and name != "stairs" and p.chance(0.25):
        # A corner belongs to another room, or a wall reaches in.
        side, span_m = sides[p.count(0, 3)]
        x_m, deep_m = p.between(0.2, 0.5) * span_m, p.between(0.15, 0.5) * min(long_m, wide_m)
        side.box([0 if p.chance(0.5) else x_m - 0.12, 0, 0], [x_m, deep_m, high_m + rise_m], WALL)
    for _ in range(0 if empty else int(p.between(0, 2) * long_m * wide_m / kind.each_m2 + 0.5)):
        turn = p.count(0, 3) * np.pi / 2 if p.chance(0.7) else p.between(0, 6.3)
        inset_m = np.minimum(size_m[:2] / 4, 1.5)
        x_m, y_m = p.random.uniform(inset_m, size_m[:2] - inset_m)
        p.pick(kind.in_middle)(p.at(x_m, y_m, 0, turn).at(-0.5, -0.4), high_m)
    levels_m = _upper_floor(p, name, size_m)
    count = int(20 + long_m * wide_m / 4)
    places_m = np.c_[
        p.random.uniform(0.5, size_m[:2] - 0.5, (count, 2)), p.random.choice(levels_m, count)
    ]
    return moved(p.pose, places_m + np.outer(p.random.uniform(1.1, 1.9, count), [0, 0, 1]))


def _openings(p: Parts, span_m: float, high_m: float, doors: bool) -> list[Opening]:
    gate = doors and high_m > 4 and p.chance(0.4)
    wide_m = p.between(2, 4) if gate else p.pick({0.85: 4, 1.0: 3, 1.7: 1})
    sill_m, head_m = 0.0, min(p.between(3, 4) if gate else p.between(2, 2.4), high_m - 0.15)
    if not doors:
        wide_m, sill_m = p.between(0.7, min(span_m - 0.3, 3.5)), p.between(0.1, 0.45) * high_m
        head_m = high_m - p.around(0.03, 0.3 * high_m)
    found, x_m = [], p.around(0.08, max(min(span_m - wide_m, 4), 0.1))
    while x_m + wide_m < span_m:
        found.append(Opening(x_m, x_m + wide_m, sill_m, head_m))
        x_m += wide_m + (p.between(1.5, 8) if doors else p.around(0.25, 3))
    return found


def _along_wall(p: Parts, kind: Kind, span_m: float, high_m: float, across_m: float) -> None:
    if p.chance(0.4):
        p.box([0, 0, 0], [span_m, 0.015, 0.1], WALL)
    if p.chance(0.2):
        wide_m, deep_m = p.between(0.2, 0.7), p.between(0.12, 0.5) * min(across_m / 3, 1)
        for x_m in np.arange(p.chance(0.4) * p.between(0, span_m), span_m, p.between(4, 7)):
            p.box([x_m, 0, 0], [x_m + wide_m, deep_m, high_m], COLUMN)
    if p.chance(0.18):
        deep_m = min(p.between(0.2, 0.7), across_m / 3)
        p.box(
            [0, 0, max(high_m - p.between(0.2, 0.65), 2.05)], [span_m, deep_m, high_m + 0.01], BEAM
        )
    elif p.chance(0.12):
        # A trough of lights, or a pelmet.
        x_m, top_m = p.between(0, 0.3) * span_m, high_m - p.between(0.1, 0.45)
        p.box([x_m, 0, top_m - p.between(0.1, 0.3)], [span_m - x_m, p.between(0.1, 0.3), top_m])
    for _ in range(p.count(1, 4) * p.chance(0.35 * kind.exposed)):
        radius_m, x_m = p.around(0.025, 0.11), p.between(0, span_m)
        y_m, z_m = radius_m + p.between(0.03, 0.2), p.between(0.2, high_m - 0.3)
        ends_m = [[x_m, y_m, 0], [x_m, y_m, high_m]], [[0, y_m, z_m], [span_m, y_m, z_m]]
        start_m, end_m = ends_m[p.chance(0.4)]
        p.rod(start_m, end_m, radius_m, PIPE)


def _furnish_wall(p: Parts, kind: Kind, span_m: float, high_m: float, doors: list[Opening]) -> None:
    x_m = p.between(0, 0.4)
    while x_m < span_m - 0.5:
        before, thing = len(p.solids), p.pick(kind.by_walls)
        off_m = 0 if thing in (f.board, f.hung, f.wall_shelf) else p.around(0.005, 0.15)
        wide_m = thing(p.at(x_m, off_m), high_m)
        blocks = any(x_m < each.right_m and x_m + wide_m + 0.3 > each.left_m for each in doors)
        if blocks or x_m + wide_m > span_m:
            del p.solids[before:]
            wide_m = 0.15
        x_m += wide_m + p.around(0.01, 0.4)


def _roof(p: Parts, kind: Kind, size_m: Floats, rise_m: float, thick_m: float) -> None:
    long_m, wide_m, high_m = size_m
    slope, ribbed = np.arctan2(2 * rise_m, wide_m), high_m > 4 and p.chance(0.3)
    halves = [p.at(0, 0, high_m, roll=slope), p.at(long_m, wide_m, high_m, np.pi, roll=slope)]
    span_m = np.hypot(wide_m / 2, rise_m) if rise_m else wide_m
    shape = p.pick({"solid": 3, "steel": 1.5, "truss": 2 * (high_m > 4)})
    deep_m = p.between(0.15, min(0.25 * high_m - 0.25, 1))
    broad_m, step_m = min(p.between(0.35, 1) * deep_m + 0.05, 0.6), p.around(2.2, 14) * deep_m + 0.3
    beams, purlins, pipes = p.chance(kind.exposed), p.chance(0.4), p.chance(kind.exposed)
    for half in halves if rise_m else halves[:1]:
        recesses = structure.lights(half, long_m, span_m, high_m)
        _ceiling(half, -thick_m, np.array([long_m, span_m]) + thick_m, recesses)
        for y_m in np.arange(0, span_m, 0.3) if ribbed else ():
            half.box([0, y_m, -0.07], [long_m, y_m + 0.12, 0], CEILING)
        for x_m in np.arange(p.between(0.3, 1) * step_m, long_m, step_m) if beams else ():
            structure.beam(half.at(x_m, 0, 0, np.pi / 2), span_m, broad_m, deep_m, shape)
        for y_m in np.arange(1, span_m, p.between(1.2, 4)) if beams and purlins else ():
            structure.beam(half.at(0, y_m), long_m, broad_m / 1.5, deep_m / 1.5, "solid")
    for _ in range(p.count(1, 2 + int(long_m * wide_m) // 60 + 2) if pipes else 0):
        run, run_m = p.at(0, p.between(0.1, wide_m - 0.3), high_m), long_m
        if p.chance(0.35):
            run, run_m = p.at(p.between(0.3, long_m), 0, high_m, np.pi / 2), wide_m
        under_m = p.around(0.06, max(0.3 * high_m - 0.4, 0.2))
        if p.chance(0.85):
            structure.pipe_run(run, run_m, under_m, high_m)
        else:
            run.box([0, 0, -under_m - 0.16], [run_m, p.between(0.15, 0.5), -under_m - 0.1])


def _ceiling(p: Parts, low_m: float, high_m: Floats, recesses: list[tuple[float, ...]]) -> None:
    holes_m = np.reshape(recesses, (-1, 4))
    xs_m, ys_m = (np.unique(np.r_[low_m, holes_m[:, n::2].ravel(), high_m[n]]) for n in (0, 1))
    for x, east in itertools.pairwise(xs_m):
        cuts_m = ys_m if (holes_m[:, 0] == x).any() else ys_m[[0, -1]]
        for y, north in itertools.pairwise(cuts_m):
            if not ((holes_m[:, 0] == x) & (holes_m[:, 1] == y)).any():
                p.box([x, y, 0], [east, north, SLAB_M], CEILING)


def _columns(p: Parts, size_m: Floats) -> None:
    shape = p.pick({"square": 3, "round": 2, "steel": 1.2})
    wide_m, steps_m = p.between(0.22, 0.5 + 0.04 * size_m[2]), p.random.uniform(3.5, 8, 2)
    for x_m in np.arange(p.between(1, 4), size_m[0] - 0.5, steps_m[0]):
        for y_m in np.arange(steps_m[1] / 2, size_m[1] - 0.5, steps_m[1]):
            structure.column(p.at(x_m, y_m), size_m[2], wide_m, shape)


def _upper_floor(p: Parts, name: str, size_m: Floats) -> list[float]:
    """Add stairs, and what they lead to. Return the heights that one can stand at."""
    long_m, wide_m, high_m = size_m
    if name == "stairs":
        top_m, run_m, flight_m = high_m / 2, long_m - 2.4, wide_m / 2 - 0.05
        structure.flight(p.at(1.2, 0), flight_m, top_m / 2, run_m)
        structure.slab(p, (long_m - 1.2, 0), (long_m, wide_m), top_m / 2)
        structure.flight(p.at(long_m - 1.2, wide_m, top_m / 2, np.pi), flight_m, top_m / 2, run_m)
        structure.slab(p, (0, 0), (1.2, wide_m), top_m)
        return [0, top_m / 2, top_m]
    if high_m < 5.5 or p.chance(0.5):
        return [0]
    deep_m, top_m = p.between(1.5, 6), p.between(2.7, high_m - 2.4)
    structure.slab(p, (0, 0), (deep_m, wide_m), top_m)
    structure.railing(p.at(deep_m - 0.05, 0, top_m), np.array([0, wide_m, 0]))
    structure.flight(p.at(deep_m + 1.5 * top_m, 1.3, 0, np.pi), 1.2, top_m, 1.5 * top_m)
    return [0, 0, 0, top_m]
