"""What a room is built of: walls with their openings, lights, columns, beams, pipes and stairs."""

import itertools
from typing import NamedTuple

import numpy as np

from pointsure.core.building import BEAM, CEILING, COLUMN, FLOOR, OTHER, PIPE, WALL
from pointsure.simulate.interiors.parts import Parts

SLAB_M = 0.25


class Opening(NamedTuple):
    left_m: float
    right_m: float
    sill_m: float
    head_m: float


def wall(p: Parts, long_m: float, high_m: float, thick_m: float, openings: list[Opening]) -> None:
    """It runs along x, with the room at y > 0. The openings are in order, and apart."""
    x_m = -thick_m
    for each in openings:
        p.box([x_m, -thick_m, 0], [each.left_m, 0, high_m], WALL)
        for low_m, top_m in (0, each.sill_m), (each.head_m, high_m):
            p.box([each.left_m, -thick_m, low_m], [each.right_m, 0, top_m], WALL)
        (_window if each.sill_m else _door)(p, each, thick_m)
        x_m = each.right_m
    p.box([x_m, -thick_m, 0], [long_m + thick_m, 0, high_m], WALL)


def _door(p: Parts, opening: Opening, thick_m: float) -> None:
    left_m, right_m, _, head_m = opening
    for x_m in (left_m - 0.06, right_m) if p.chance(0.6) else ():
        p.box([x_m, -thick_m - 0.02, 0], [x_m + 0.06, 0.02, head_m + 0.06], WALL)
    wide_m, state = right_m - left_m, p.pick({"shut": 4, "open": 4, "none": 2})
    if state == "shut" or (state == "open" and wide_m > 1.3):
        y_m = -p.between(0, thick_m)
        p.box([left_m, y_m - 0.04, 0], [right_m, y_m, head_m], WALL)
    elif state == "open":
        angle = p.between(1.3, 1.75) if p.chance(0.7) else p.between(0.3, 2.6)
        leaf = p.at(left_m, 0, 0, angle) if p.chance(0.5) else p.at(right_m, 0, 0, np.pi - angle)
        leaf.box([0, -0.02, 0.01], [wide_m, 0.025, head_m], WALL)


def _window(p: Parts, opening: Opening, thick_m: float) -> None:
    left_m, right_m, sill_m, head_m = opening
    y_m = -p.between(0.02, thick_m)
    for x_m in np.linspace(left_m, right_m - 0.05, p.count(2, 4)):
        p.box([x_m, y_m - 0.06, sill_m], [x_m + 0.05, y_m, head_m], WALL)
    for z_m in np.linspace(sill_m, head_m - 0.05, p.count(2, 3)):
        p.box([left_m, y_m - 0.06, z_m], [right_m, y_m, z_m + 0.05], WALL)
    if p.chance(0.4):
        p.box([left_m, y_m, sill_m - 0.03], [right_m, p.between(0, 0.1), sill_m + 0.001], WALL)
    if p.chance(0.65):
        # A blind, or glass that is dirty enough to be seen.
        low_m = sill_m + p.chance(0.3) * p.between(0, 0.8) * (head_m - sill_m)
        folds_m = np.linspace(left_m, right_m, 2 + p.chance(0.4) * int(12 * (right_m - left_m)))
        for x_m, end_m in itertools.pairwise(folds_m):
            p.box([x_m, y_m - 0.02, low_m], [end_m, y_m + p.between(0, 0.06), head_m], WALL)


def column(p: Parts, high_m: float, wide_m: float, shape: str) -> None:
    half_m = wide_m / 2
    if shape == "round":
        p.rod([0, 0, 0], [0, 0, high_m], half_m, COLUMN)
    elif shape == "square":
        p.box([-half_m, -half_m, 0], [half_m, half_m, high_m], COLUMN)
    else:
        _profile(
            p.at(half_m, 0, 0, pitch=-np.pi / 2).at(0, 0, wide_m), high_m, wide_m, wide_m, COLUMN
        )


def beam(p: Parts, long_m: float, wide_m: float, deep_m: float, shape: str) -> None:
    """It runs along x, with its top at z = 0."""
    if shape == "steel":
        _profile(p, long_m, wide_m, deep_m, BEAM)
    elif shape == "truss":
        deep_m = 0.4 + deep_m
        for z_m in 0, -deep_m:
            p.box([0, -0.06, z_m - 0.1], [long_m, 0.06, z_m], BEAM)
        for number, x_m in enumerate(np.arange(0, long_m - deep_m, deep_m)):
            down_m = -deep_m * (number % 2)
            p.rod([x_m, 0, down_m], [x_m + deep_m, 0, -deep_m - down_m], 0.035, BEAM)
    else:
        p.box([0, -wide_m / 2, -deep_m], [long_m, wide_m / 2, 0.01], BEAM)


def _profile(p: Parts, long_m: float, wide_m: float, deep_m: float, code: int) -> None:
    p.box([0, -0.01, -deep_m], [long_m, 0.01, 0], code)
    for z_m in 0, 0.02 - deep_m:
        p.box([0, -wide_m / 2, z_m - 0.02], [long_m, wide_m / 2, z_m], code)


def pipe_run(p: Parts, long_m: float, under_m: float, floor_m: float) -> None:
    """Pipes side by side or a duct, along x and ``under_m`` below the ceiling at z = 0."""
    if p.chance(0.3):
        wide_m, high_m = p.around(0.25, 0.9), p.between(0.2, 0.45)
        p.box([0, 0, -under_m - high_m], [long_m, wide_m, -under_m], PIPE)
        for x_m in np.arange(0.5, long_m, 1.5):
            p.box(
                [x_m, -0.02, -under_m - high_m - 0.02], [x_m + 0.03, wide_m + 0.02, -under_m], PIPE
            )
        return
    y_m, radius_m = 0.0, p.around(0.025, 0.3)
    for _ in range(p.count(1, 4 if radius_m < 0.1 else 1)):
        corners_m = [np.array([0, y_m, -under_m - radius_m])]
        corners_m.append(corners_m[0] + [long_m * min(p.between(0.3, 1.6), 1), 0, 0])
        if corners_m[1][0] < long_m:
            turn_m = [[0, 0, -floor_m], [0, 0, under_m + 1], [0, p.between(1, 5), 0]][p.count(0, 2)]
            corners_m.append(corners_m[1] + turn_m)
            p.lump(corners_m[1], [1.1 * radius_m] * 3, PIPE)
        for start_m, end_m in itertools.pairwise(corners_m):
            p.rod(start_m, end_m, radius_m, PIPE)
        y_m += 2 * radius_m + p.between(0.05, 0.2)
        radius_m *= p.between(0.7, 1.2)


def lights(p: Parts, long_m: float, wide_m: float, room_m: float) -> list[tuple[float, ...]]:
    """Hang them from z = 0. Return the boxes of those that need a recess in the ceiling."""
    kind = p.pick({"sunk": 3, "flat": 2, "strip": 3, "round": 1, "none": 1.5})
    drop_m, step_m = p.between(0.1, 0.25 * room_m - 0.2), p.between(1.2, 2.4) * max(room_m / 3, 1)
    size_m = np.array([p.pick({0.6: 2, 1.2: 1}), p.pick({0.6: 2, 0.3: 1})])
    run_m, half_m, recesses = p.between(0.5, 1) * step_m, p.between(0.04, 0.16), []
    for x_m in _centred(long_m, step_m):
        for y_m in _centred(wide_m, 1.3 * step_m):
            own = p.at(x_m, y_m)
            if kind == "sunk":
                recesses.append((*([x_m, y_m] - size_m / 2), *([x_m, y_m] + size_m / 2)))
                _troffer(own, size_m / 2, half_m)
            elif kind == "flat":
                own.box([*-size_m / 2, -half_m / 2 - 0.02], [*size_m / 2, 0])
            elif kind == "strip":
                own.box([-run_m / 2, -half_m, -drop_m - 0.07], [run_m / 2, half_m, -drop_m])
            elif kind == "round":
                own.lump([0, 0, -drop_m], [2 * half_m, 2 * half_m, 0.12])
    return recesses


def _troffer(p: Parts, half_m: np.ndarray, deep_m: float) -> None:
    for side in -1, 1:
        slope = p.at(0, side * half_m[1], 0, np.pi * (side > 0), roll=np.arctan(deep_m / 0.12))
        slope.box([-half_m[0], 0, 0], [half_m[0], np.hypot(deep_m, 0.12), 0.01])
        x_m = side * (half_m[0] - 0.005)
        p.box([x_m - 0.005, -half_m[1], 0.002], [x_m + 0.005, half_m[1], deep_m])
    p.box([*-half_m, deep_m], [*half_m, deep_m + 0.01])
    p.rod([-half_m[0], 0, deep_m], [half_m[0], 0, deep_m], 0.6 * deep_m)


def _centred(long_m: float, step_m: float) -> np.ndarray:
    count = max(int(long_m / step_m), 1)
    return long_m / 2 + step_m * (np.arange(count) - (count - 1) / 2)


def slab(p: Parts, low_m: tuple[float, float], high_m: tuple[float, float], top_m: float) -> None:
    """A gallery or a landing, which is a floor above and a ceiling below."""
    p.box([*low_m, top_m - 0.002], [*high_m, top_m], FLOOR)
    p.box([*low_m, top_m - SLAB_M + 0.002], [*high_m, top_m - 0.002], BEAM)
    p.box([*low_m, top_m - SLAB_M], [*high_m, top_m - SLAB_M + 0.002], CEILING)


def railing(p: Parts, end_m: np.ndarray) -> None:
    for up_m in np.linspace(1, 0.2, p.count(1, 4)):
        p.rod([0, 0, up_m], end_m + np.array([0, 0, up_m]), 0.022)
    for share in np.linspace(0, 1, 2 + int(np.hypot(*end_m[:2]) / p.around(0.13, 1.2))):
        p.rod(share * end_m, share * end_m + [0, 0, 1], 0.012)


def flight(p: Parts, wide_m: float, rise_m: float, run_m: float) -> None:
    """Stairs that climb along x."""
    steps = max(round(rise_m / 0.175), 1)
    tread_m, thick_m = run_m / steps, 0.04 if p.chance(0.3) else rise_m / steps + 0.1
    for number in range(steps):
        top_m = (number + 1) * rise_m / steps
        p.box(
            [number * tread_m, 0, top_m - thick_m], [(number + 1.1) * tread_m, wide_m, top_m], OTHER
        )
    if thick_m > 0.1:
        under = p.at(0, 0, -0.1, pitch=-np.arctan2(rise_m, run_m))
        under.box([0, 0, -0.1], [np.hypot(rise_m, run_m), wide_m, 0], OTHER)
    railing(p.at(0, wide_m - 0.04), np.array([run_m, 0, rise_m]))
