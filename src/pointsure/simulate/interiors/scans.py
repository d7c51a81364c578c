"""Scans of simulated interiors, by a tripod, a scanner that is carried, or a depth camera."""

from typing import NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Integers, Mask
from pointsure.core.building import OTHER
from pointsure.core.cloud import Cloud
from pointsure.geometry.cells import cell_keys
from pointsure.geometry.index import nearest_neighbours
from pointsure.geometry.mesh import MeshTree, build_mesh_tree, cross_mesh
from pointsure.geometry.rigid import as_poses, moved
from pointsure.geometry.vectors import length, unit
from pointsure.simulate.interiors.parts import Parts
from pointsure.simulate.interiors.rooms import KINDS, Range, build_room

MOST_POINTS = 70_000

_RANGE_M, _CLEAR_M = 60.0, 0.35
_RAYS_IN_M2, _MOST_RAYS = (350, 2000), 600_000
_MOST_TILT = np.radians(4)
_STREAM = 64
"""It sets these scenes' random numbers apart from those of the other simulators."""


class _Scanner(NamedTuple):
    share: float
    places: Range
    """In an ordinary room."""
    up: Range
    """The sines of its lowest and its highest beam."""
    noise_m: Range
    misfit_m: Range
    """How far the places disagree."""
    meshed: bool = False
    """Its points are drawn from a surface that was fitted to them, which rounds every edge."""


_SCANNERS = (
    _Scanner(3, (1, 3.5), (-0.87, 1), (0.001, 0.004), (0.0005, 0.004)),
    _Scanner(3, (8, 20), (-0.8, 0.9), (0.004, 0.022), (0.002, 0.025)),
    _Scanner(4, (3, 9), (-0.9, 1), (0.002, 0.008), (0.001, 0.01), True),
)


def scan_interior(seed: int, kind: str | None = None) -> Cloud:
    """Return a scan whose ``classification`` is true. It depends on the arguments alone."""
    p = Parts(np.random.default_rng([_STREAM, seed]))
    kind = kind or p.pick({name: each.share for name, each in KINDS.items()})
    size_m, thick_m = _size_m(p, kind), p.between(0.1, 0.35)
    places_m, area_m2 = build_room(p, kind, size_m, thick_m), float(2 * size_m @ np.roll(size_m, 1))
    alone = size_m[1] > 6 or p.chance(0.6)
    if not alone:
        places_m, area_m2 = np.r_[places_m, _neighbours(p, size_m, thick_m)], 2.2 * area_m2
    corners_m, codes = p.triangles()
    mesh = build_mesh_tree(corners_m, np.arange(len(corners_m)).reshape(-1, 3))
    scanner = p.pick({each: each.share for each in _SCANNERS})
    xyz_m, triangles = _scan(p, mesh, scanner, _clear(p, mesh, places_m), area_m2)
    shown = _shown(p, xyz_m, codes[triangles] == OTHER)
    xyz_m, triangles = xyz_m[shown], triangles[shown]
    kept = _kept(p, xyz_m, np.r_[size_m[:2] + thick_m, np.inf] if alone else None, thick_m)
    xyz_m, codes = xyz_m[kept], codes[triangles[kept]]
    xyz_m = _distorted(p, xyz_m, codes, scanner.meshed)
    fields = {"classification": codes.astype(np.uint8)}
    return Cloud(xyz_m, fields, None, "metre", "metre", name=f"simulated {kind} {seed}")


def _size_m(p: Parts, kind: str) -> Floats:
    own = KINDS[kind]
    return np.array([p.around(*each) for each in (own.long_m, own.wide_m, own.high_m)])


def _neighbours(p: Parts, size_m: Floats, thick_m: float) -> Floats:
    """Build a row of rooms behind one wall, and return their places."""
    x_m, places_m = p.between(-2, 0), []
    while x_m < min(size_m[0], 9):
        kind = p.pick({"office": 3, "home": 1, "store": 1, "corridor": 1})
        own_m, own = _size_m(p, kind), p.at(x_m, size_m[1] + thick_m + 0.051)
        places_m.append(build_room(own, kind, own_m, 0.05))
        x_m += own_m[0] + p.between(0.1, 0.3)
    return np.concatenate(places_m)


def _clear(p: Parts, mesh: MeshTree, places_m: Floats) -> Floats:
    """Return the places that lie in the open, in random order."""
    ways = unit(p.random.normal(size=(24, 3)))
    starts_m = places_m.repeat(len(ways), 0)
    ends_m = starts_m + 2 * _CLEAR_M * np.tile(ways, (len(places_m), 1))
    blocked = np.isfinite(cross_mesh(mesh, starts_m, ends_m).share).reshape(len(places_m), -1)
    crowding = blocked.mean(1)
    return p.random.permutation(places_m[crowding <= max(0.2, np.quantile(crowding, 0.2))])


def _scan(
    p: Parts, mesh: MeshTree, scanner: _Scanner, places_m: Floats, area_m2: float
) -> tuple[Floats, Integers]:
    places_m = places_m[: round(p.between(*scanner.places) * max(area_m2 / 100, 1) ** 0.6)]
    count = int(min(p.around(*_RAYS_IN_M2) * area_m2 * (1 + scanner.meshed), _MOST_RAYS))
    numbers, ups = (
        p.random.integers(len(places_m), size=count),
        p.random.uniform(*scanner.up, count),
    )
    numbers.sort()
    headings = p.random.uniform(0, 2 * np.pi, count)
    if len(places_m) < 4 and not scanner.meshed:
        # Far from a tripod, its rings and its columns show.
        step = np.sqrt(12 * len(places_m) / count)
        ups, headings = np.sin(np.round(np.arcsin(ups) / step) * step), headings // step * step
    level = np.sqrt(1 - ups**2)
    beams = np.c_[level * np.cos(headings), level * np.sin(headings), ups]
    found = cross_mesh(mesh, places_m[numbers], places_m[numbers] + _RANGE_M * beams)
    ranges_m = _RANGE_M * found.share + p.random.normal(0, p.around(*scanner.noise_m), count)
    misfits_m = p.random.normal(0, p.around(*scanner.misfit_m), places_m.shape)
    xyz_m, hit = (places_m + misfits_m)[numbers] + ranges_m[:, None] * beams, found.triangle >= 0
    return xyz_m[hit], found.triangle[hit]


def _shown(p: Parts, xyz_m: Floats, furniture: Mask) -> Mask:
    """Users cut the ceiling off, and nobody crawls under the tables."""
    z_m, shown = xyz_m[:, 2], np.ones(len(xyz_m), bool)
    if p.chance(0.18):
        shown = z_m < max(p.between(0.45, 0.92) * np.quantile(z_m, 0.98), 1.2)
    if p.chance(0.35):
        columns = cell_keys(xyz_m * [1, 1, 0], 0.1)
        covered = np.isin(columns, columns[furniture & (abs(z_m - 0.8) < 0.12)])
        shown &= ~(covered & (z_m < 0.65) & (p.random.random(len(z_m)) < p.between(0.85, 1.1)))
    return shown


def _kept(p: Parts, xyz_m: Floats, high_m: Floats | None, thick_m: float) -> Integers:
    """Thin a scan evenly, punch holes in it, and cut a large one down to one part."""
    rows = p.random.permutation(len(xyz_m))
    # In a tall hall, a part as wide as the network sees must still fit.
    side_m = p.between(0.025, 0.04) * max(np.ptp(xyz_m[:, 2]) / 5, 1) ** 0.6
    rows = rows[np.unique(cell_keys(xyz_m[rows], side_m), return_index=True)[1]]
    rows = rows[p.random.random(len(rows)) < min(p.around(0.3, 1.8), 1)]
    if high_m is not None:
        rows = rows[((xyz_m[rows] > -thick_m - 0.05) & (xyz_m[rows] < high_m + 0.05)).all(1)]
    for centre_m in xyz_m[p.random.choice(rows, p.count(0, 6))]:
        rows = rows[length((xyz_m[rows] - centre_m) / p.random.uniform(0.15, 0.7, 3)) > 1]
    away_m = abs(xyz_m[rows, :2] - xyz_m[p.random.choice(rows), :2]).max(1)
    return rows[np.argsort(away_m, kind="stable")[:MOST_POINTS]]


def _distorted(p: Parts, xyz_m: Floats, codes: Integers, meshed: bool) -> Floats:
    """Make walls askew or curved, surfaces uneven and soft things lumpy, and tilt it all."""
    xyz_m = xyz_m.copy()
    if meshed:
        near_m = xyz_m[nearest_neighbours(xyz_m, 8)]
        close = length(near_m - xyz_m[:, None])[..., None] < 0.09
        xyz_m += p.between(0.3, 0.9) * ((near_m * close).sum(1) / close.sum(1) - xyz_m)
    for wave_m, size_m, rows in (
        (1.5, p.around(0.001, 0.012), np.s_[:]),
        (0.25, p.around(0.0005, 0.006 if meshed else 0.002), np.s_[:]),
        (0.2, p.around(0.002, 0.025 if meshed else 0.008), codes == OTHER),
    ):
        phases = xyz_m[rows] @ p.random.normal(0, np.pi / wave_m, (3, 6)) + p.random.uniform(
            0, 7, 6
        )
        xyz_m[rows] += np.sin(phases) @ p.random.normal(0, size_m / 2, (6, 3))
    xyz_m -= xyz_m.mean(0)
    if p.chance(0.15):
        xyz_m[:, 0] += p.between(-0.5, 0.5) * xyz_m[:, 1]
    elif p.chance(0.1):
        radius_m = p.around(1.5, 6) * np.ptp(xyz_m[:, :2])
        arc = (radius_m - xyz_m[:, 1]) * np.exp(1j * xyz_m[:, 0] / radius_m)
        xyz_m[:, :2] = np.c_[arc.imag, radius_m - arc.real]
    tilt = p.chance(0.25) * p.random.uniform(-_MOST_TILT, _MOST_TILT, 2)
    return moved(as_poses(np.r_[0, 0, 0, tilt, 0][None], np.zeros((1, 3)))[0], xyz_m)
