"""What stands in a room. Each thing starts at x = 0 with its back at y = 0, and gives its width."""

from collections.abc import Callable

import numpy as np

from pointsure.core.building import PIPE, WALL
from pointsure.simulate.interiors.parts import Parts

Thing = Callable[[Parts, float], float]
"""It takes its frame, and the height of the room."""


def clutter(p: Parts, wide_m: float, deep_m: float, top_m: float, most_m: float = 0.45) -> None:
    """Strew a surface with small things."""
    for _ in range(int(p.between(0, 1) * 14 * wide_m * deep_m + p.between(0, 1.5))):
        own = p.at(p.between(0, wide_m), p.between(0.1, max(deep_m - 0.1, 0.1)), top_m)
        own = own.at(0, 0, 0, p.between(-0.4, 0.4))
        half_m, high_m = np.array([p.around(0.04, 0.25), p.around(0.04, 0.16)]), p.around(0.03, 1)
        high_m *= most_m
        if p.chance(0.55):
            own.box([*-half_m, 0], [*half_m, high_m])
        elif p.chance(0.4):
            own.rod([0, 0, 0], [0, 0, high_m], half_m.min())
        else:
            own.lump([0, 0, high_m / 2], [*half_m, high_m / 2 + 0.01])


def chair(p: Parts, _: float = 0) -> float:
    own = p.at(0.3, 0.3, 0, p.between(-0.6, 0.6) if p.chance(0.6) else p.between(0, 6.3))
    half_m, seat_m, top_m = p.between(0.2, 0.28), p.between(0.42, 0.52), p.between(0.78, 1.25)
    back = own.at(0, -half_m, seat_m, roll=p.between(0, 0.25))
    if p.chance(0.6):
        own.lump([0, 0, seat_m - 0.04], [half_m + 0.02, half_m + 0.02, 0.06])
        back.lump([0, 0, (top_m - seat_m) / 2 + 0.04], [half_m, 0.05, (top_m - seat_m) / 2])
        own.rod([0, 0, 0.1], [0, 0, seat_m], 0.03)
        for angle in np.arange(5) * 1.257:
            own.rod([0, 0, 0.12], [0.33 * np.cos(angle), 0.33 * np.sin(angle), 0.04], 0.028)
    else:
        own.box([-half_m, -half_m, seat_m - 0.04], [half_m, half_m, seat_m])
        back.box([-half_m, -0.03, p.between(0, 0.2)], [half_m, 0, min(top_m - seat_m, 0.5)])
        _legs(own.at(-half_m, -half_m), 2 * half_m, 2 * half_m, seat_m, 0.015)
    for x_m in (-half_m - 0.05, half_m) if p.chance(0.5) else ():
        own.box([x_m, -half_m, seat_m + 0.17], [x_m + 0.05, half_m / 2, seat_m + 0.21])
    return 0.6


def _legs(p: Parts, wide_m: float, deep_m: float, high_m: float, radius_m: float) -> None:
    for x_m in 0.03, wide_m - 0.03:
        for y_m in 0.03, deep_m - 0.03:
            p.rod([x_m, y_m, 0], [x_m, y_m, high_m], radius_m)


def desk(p: Parts, _: float) -> float:
    wide_m, deep_m = p.between(1, 3), p.between(0.55, 0.95)
    top_m = p.between(0.7, 0.78) if p.chance(0.85) else p.between(0.85, 1.15)
    p.box([0, 0, top_m - p.between(0.02, 0.06)], [wide_m, deep_m, top_m])
    if p.chance(0.5):
        _legs(p, wide_m, deep_m, top_m, p.between(0.015, 0.035))
    elif p.chance(0.7):
        for x_m in 0, wide_m - 0.03:
            p.box([x_m, 0, 0], [x_m + 0.03, deep_m, top_m])
    if p.chance(0.25):
        p.box([0, 0, p.between(0, 0.4)], [wide_m, 0.03, top_m + p.chance(0.4) * p.between(0, 0.7)])
    if p.chance(0.6):
        x_m = p.between(0, wide_m - 0.45)
        p.box(
            [x_m, 0.05, 0], [x_m + p.between(0.3, 0.9), deep_m - 0.03, top_m - p.between(0, 0.15)]
        )
    for _ in range(p.count(0, 2)):
        screen = p.at(p.between(0.2, wide_m - 0.2), p.between(0.12, 0.35), top_m, p.between(-1, 1))
        screen.box([-0.27, -0.03, 0.12], [0.27, 0.03, p.between(0.4, 0.6)])
        screen.rod([0, 0, 0], [0, 0, 0.2], 0.04)
    clutter(p, wide_m, deep_m, top_m)
    if p.chance(0.4):
        clutter(p, wide_m, deep_m, 0, 0.6)
    if p.chance(0.7):
        chair(p.at(p.between(0.6, wide_m), deep_m + p.between(0.2, 0.9), 0, np.pi))
    return wide_m


def table(p: Parts, _: float) -> float:
    """A table with chairs round it."""
    wide_m, deep_m, top_m = p.around(0.7, 4), p.between(0.7, 1.5), p.between(0.7, 0.8)
    if wide_m < 1.3 and p.chance(0.7):
        deep_m = wide_m
        p.rod([wide_m / 2, deep_m / 2, top_m - 0.04], [wide_m / 2, deep_m / 2, top_m], wide_m / 2)
        p.rod([wide_m / 2, deep_m / 2, 0], [wide_m / 2, deep_m / 2, top_m], 0.05)
    else:
        p.box([0, 0, top_m - 0.04], [wide_m, deep_m, top_m])
        _legs(p, wide_m, deep_m, top_m, 0.03)
    for x_m in np.arange(0.1, wide_m - 0.4, 0.75):
        for seat in p.at(x_m, -0.45), p.at(x_m + 0.6, deep_m + 0.45, 0, np.pi):
            if p.chance(0.7):
                chair(seat)
    if p.chance(0.5):
        clutter(p, wide_m, deep_m, top_m, 0.25)
    return wide_m


def _shelves(p: Parts, wide_m: float, deep_m: float, levels_m: np.ndarray, top_m: float) -> None:
    """Boards at these heights, with rows of books or cartons on them."""
    full, step_m = p.between(0.2, 1.1), float(np.diff(np.r_[levels_m, top_m]).min())
    for level_m in levels_m:
        p.box([0, 0, level_m], [wide_m, deep_m, level_m + 0.03])
        x_m = 0.02
        while (end_m := x_m + p.around(0.2, 1.4) * step_m) < wide_m:
            if p.chance(full):
                far_m = [
                    end_m,
                    deep_m * p.between(0.55, 1),
                    level_m + step_m * p.between(0.4, 0.92),
                ]
                p.box([x_m, 0.02, level_m], far_m)
            x_m = end_m + 0.01


def bookcase(p: Parts, room_m: float) -> float:
    wide_m, deep_m = p.between(0.6, 2.2), p.between(0.25, 0.45)
    top_m = min(p.between(0.8, 2.6), room_m - 0.15)
    _shelves(p, wide_m, deep_m, np.linspace(0.05, top_m, round(top_m / 0.36) + 1)[:-1], top_m)
    p.box([0, 0, top_m - 0.03], [wide_m, deep_m, top_m])
    p.box([0, 0, 0], [wide_m, 0.03, top_m])
    for x_m in np.linspace(0, wide_m - 0.02, round(wide_m / 0.85) + 1):
        p.box([x_m, 0, 0], [x_m + 0.02, deep_m, top_m])
    if p.chance(0.4):
        clutter(p, wide_m, deep_m, top_m)
    return wide_m


def wall_shelf(p: Parts, room_m: float) -> float:
    """It takes no room on the floor."""
    levels_m = p.between(1.1, 1.9) + 0.36 * np.arange(p.count(1, 3))
    if (levels_m := levels_m[levels_m < room_m - 0.4]).size:
        _shelves(p, p.between(0.7, 2.5), p.between(0.2, 0.38), levels_m, levels_m[-1] + 0.36)
    return 0.0


def rack(p: Parts, room_m: float) -> float:
    """Shelving in a store, or for pallets."""
    top_m = min(room_m - 0.3, 7) * p.between(0.6, 1)
    deep_m, step_m = (p.between(0.8, 1.2), 1.3) if top_m > 3 else (p.between(0.4, 0.7), 0.5)
    wide_m = p.between(1.5, 3) * deep_m
    _shelves(p, wide_m, deep_m, np.linspace(0.1, top_m, round(top_m / step_m) + 1)[:-1], top_m)
    _legs(p, wide_m, deep_m, top_m, 0.02 + 0.03 * deep_m)
    return wide_m


def cabinet(p: Parts, room_m: float) -> float:
    wide_m, deep_m = p.around(0.4, 2), p.between(0.35, 0.75)
    top_m = min(p.between(0.5, 2.45), room_m - 0.25)
    p.box([0, 0, 0], [wide_m, deep_m, top_m])
    if p.chance(0.6):
        clutter(p, wide_m, deep_m, top_m)
    return wide_m


def counter(p: Parts, room_m: float) -> float:
    """A kitchen's, with cupboards above."""
    wide_m, deep_m, top_m = p.between(1.2, 3.5), p.between(0.55, 0.8), p.between(0.8, 0.95)
    p.box([0, 0, 0.1], [wide_m, deep_m - 0.03, top_m])
    p.box([0, 0, 0], [wide_m, deep_m - 0.1, 0.1])
    p.box([0, 0, top_m - 0.04], [wide_m, deep_m, top_m])
    clutter(p, wide_m, deep_m, top_m)
    if p.chance(0.7):
        high_m = min(p.between(2, 2.3), room_m - 0.15)
        p.box([0, 0, p.between(1.3, 1.55)], [wide_m, p.between(0.3, 0.42), high_m])
    return wide_m


def sofa(p: Parts, _: float) -> float:
    """Or a bed, if it is deep."""
    wide_m, deep_m = p.between(0.8, 2.3), p.between(0.75, 1) if p.chance(0.8) else 2.0
    seat_m = p.between(0.35, 0.55)
    p.box([0.03, 0, 0.05], [wide_m - 0.03, deep_m - 0.03, seat_m - 0.05])
    p.lump([wide_m / 2, deep_m / 2, seat_m - 0.08], [wide_m / 2, deep_m / 2, 0.12])
    p.lump([wide_m / 2, 0.14, seat_m + 0.1], [wide_m / 1.9, 0.15, p.between(0.25, 0.4)])
    for x_m in (0.1, wide_m - 0.1) if deep_m < 2 else ():
        p.lump([x_m, deep_m / 2, seat_m - 0.05], [0.12, deep_m / 1.9, 0.25])
    return wide_m


def pile(p: Parts, room_m: float) -> float:
    """Cartons, crates, bins or bags."""
    size_m = p.around(0.25, 0.7 if room_m < 4 else 1.5)
    for _ in range(p.count(1, 3)):
        own = p.at(p.between(0.5, 1) * size_m, p.between(0.6, 1) * size_m)
        for _ in range(p.count(1, 3)):
            half_m = size_m * p.random.uniform(0.3, 0.55, 3)
            own = own.at(0, 0, 0, p.between(-0.3, 0.3))
            if p.chance(0.65):
                own.box([*-half_m[:2], 0], [*half_m[:2], 2 * half_m[2]])
            elif p.chance(0.5):
                own.rod([0, 0, 0], [0, 0, 2 * half_m[2]], half_m[0])
            else:
                own.lump([0, 0, half_m[2]], 1.1 * half_m)
            own = own.at(0, 0, 2 * half_m[2])
    return 1.5 * size_m


def machine(p: Parts, room_m: float) -> float:
    """A copier, a boiler or a vehicle: several solids in one another."""
    size_m = np.array([p.between(0.7, 1.5), p.between(0.6, 0.9), p.between(0.8, 1.4)])
    size_m *= p.around(1, max(min(room_m / 2.4, 2.6), 1))
    p.box([0, 0, p.between(0, 0.25)], size_m * [1, 0.9, 0.7])
    for _ in range(p.count(2, 7)):
        centre_m, half_m = size_m * p.random.uniform(0.2, 0.8, 3), size_m * p.between(0.1, 0.35)
        if p.chance(0.6):
            p.box(centre_m - half_m, centre_m + half_m)
        elif p.chance(0.5):
            way_m = half_m * np.eye(3)[p.count(0, 2)]
            p.rod(centre_m - way_m, centre_m + way_m, half_m.min())
        else:
            p.lump(centre_m, 1.3 * half_m)
    return float(size_m[0])


def tank(p: Parts, room_m: float) -> float:
    radius_m, top_m = p.between(0.25, 0.7), min(p.between(1, 2.4), room_m - 0.7)
    p.rod([radius_m, radius_m, 0], [radius_m, radius_m, top_m], radius_m)
    p.lump([radius_m, radius_m, top_m], [radius_m, radius_m, 0.2])
    p.rod([radius_m, radius_m, top_m], [radius_m, radius_m, room_m], p.around(0.03, 0.1), PIPE)
    return 2 * radius_m


def screen(p: Parts, _: float) -> float:
    """A low partition, or a board on a stand."""
    wide_m, low_m = p.between(0.8, 2.2), p.chance(0.4) * p.between(0.2, 0.9)
    p.box([0, 0.2, low_m], [wide_m, p.between(0.23, 0.28), p.between(1.2, 1.85)])
    _legs(p.at(0, 0.2), wide_m, 0.06, low_m, 0.02)
    return wide_m


def person(p: Parts, _: float) -> float:
    own = p.at(0.3, 0.3, 0, p.between(0, 6.3))
    for side in -1, 1:
        own.rod([0.12 * side, p.between(-0.2, 0.2), 0], [0.1 * side, 0, 0.9], 0.08)
        own.rod([0.24 * side, 0, 1.4], [0.28 * side, p.between(-0.2, 0.3), 0.85], 0.045)
    own.lump([0, 0, 1.15], [0.24, 0.15, 0.38])
    own.lump([0, 0, 1.62], [0.1, 0.11, 0.13])
    return 0.6


def plant(p: Parts, _: float) -> float:
    p.rod([0.35, 0.35, 0], [0.35, 0.35, 0.35], p.between(0.12, 0.22))
    for place_m in p.random.normal([0.35, 0.4, 1], [0.14, 0.14, p.between(0.15, 0.35)], (50, 3)):
        p.at(*place_m, *p.random.uniform(0, 3, 3)).box([0, 0, 0], [0.14, 0.08, 0.004])
    return 0.7


def frame(p: Parts, room_m: float) -> float:
    """A ladder, a scaffold or a stand."""
    size_m = np.array([p.around(0.4, 2.4), p.around(0.3, 1.2), p.between(0.4, 0.8) * room_m])
    _legs(p, size_m[0], size_m[1], size_m[2], 0.024)
    for z_m in np.arange(0.3, size_m[2], p.around(0.28, 1)):
        for y_m in 0.03, size_m[1] - 0.03:
            p.rod([0, y_m, z_m], [size_m[0], y_m, z_m + 0.3 * p.chance(0.2)], 0.02)
    return float(size_m[0])


def radiator(p: Parts, _: float) -> float:
    wide_m = p.between(0.6, 2)
    p.box([0, 0.03, p.between(0.05, 0.2)], [wide_m, p.between(0.1, 0.22), p.between(0.45, 0.9)])
    return wide_m


def board(p: Parts, room_m: float) -> float:
    """It is a part of its wall, and takes no room on the floor."""
    low_m = p.between(0.8, 1.2)
    far_m = [p.between(0.6, 3), p.between(0.015, 0.045), min(low_m + p.between(0.6, 1.3), room_m)]
    p.box([0, 0, low_m], far_m, WALL)
    return 0.0


def hung(p: Parts, room_m: float) -> float:
    """A coat, a screen, a basin or a switch box on a wall."""
    half_m = np.array([p.around(0.1, 0.6), p.around(0.04, 0.18), p.around(0.1, 0.45)])
    centre_m = np.array([half_m[0], half_m[1], p.between(0.6, min(room_m - 0.5, 2.4))])
    if p.chance(0.6):
        p.box(centre_m - half_m, centre_m + half_m)
    else:
        p.lump(centre_m, 1.2 * half_m)
    return float(half_m[0])


def gap(p: Parts, _: float) -> float:
    return p.between(0.4, 2)
