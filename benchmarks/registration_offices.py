"""Offices whose furniture moves between two scans. Both scans are in one frame."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

import pointsure
from benchmarks.common import labelled
from pointsure.geometry.cells import cell_indices, cell_keys
from pointsure.geometry.regions import grow_regions

RAYS = 90_000
FURNITURE_CLASSES = (7, 8, 9, 10, 12)
"""Table, chair, sofa, bookcase and clutter."""


class Piece(NamedTuple):
    boxes_m: np.ndarray
    """(k, 2, 3): the corners of its parts, with its middle over the origin."""
    place_m: np.ndarray
    heading: float


def _desk(random):
    x, y = random.choice([0.6, 0.8, 0.9]), 0.4
    at, tall = random.uniform(-0.3, 0.3), random.uniform(1.1, 1.25)
    top, screen = [(-x, -y, 0.71), (x, y, 0.75)], [(at - 0.28, 0.2, 0.85), (at + 0.28, 0.25, tall)]
    return [top, screen, *([(s * x - 0.02, -y, 0), (s * x + 0.02, y, 0.71)] for s in (-1, 1))]


def _chair(random):
    z = random.uniform(0.42, 0.52)
    seat, post = [(-0.24, -0.24, z - 0.07), (0.24, 0.24, z)], [(-0.04, -0.04, 0), (0.04, 0.04, z)]
    return [seat, post, [(-0.22, 0.2, z), (0.22, 0.26, z + 0.55)]]


def _block(low_m, high_m):
    def make(random):
        x, y, z = random.uniform(low_m, high_m)
        return [[(-x / 2, -y / 2, 0), (x / 2, y / 2, z)]]

    return make


_cabinet, _carton = _block([0.8, 0.4, 1.1], [1.6, 0.6, 2.1]), _block([0.3] * 3, [0.7] * 3)


def _placed(random, boxes_m, size_m):
    """What is long stands against a wall more often than not."""
    boxes_m = np.array(boxes_m, float)
    half_m = abs(boxes_m).max((0, 1))[:2]
    place_m = random.uniform(half_m.max(), size_m[:2] - half_m.max())
    if half_m[0] < 0.38 or random.random() < 0.3:
        return Piece(boxes_m, place_m, random.uniform(0, 2 * np.pi))
    axis, far = random.integers(0, 2, 2)
    gap_m = half_m[1] + random.uniform(0.01, 0.08)
    place_m[axis] = size_m[axis] - gap_m if far else gap_m
    return Piece(boxes_m, place_m, np.pi * (1 - far) - np.pi / 2 * (axis == 0))


def _furnished(random, size_m):
    count = round(size_m[0] * size_m[1] / 9)
    kinds = [_desk, _chair, _chair, _cabinet, _carton] * count
    return [_placed(random, kind(random), size_m) for kind in kinds]


def _rearranged(random, pieces, size_m, share):
    """Of the pieces that move, a third are pushed a little, and the rest go anywhere."""
    pieces = list(pieces)
    for number in random.permutation(len(pieces))[: round(share * len(pieces))]:
        boxes_m, place_m, heading = pieces[number]
        pushed = Piece(boxes_m, random.normal(place_m, 0.08), random.normal(heading, 0.05))
        pieces[number] = pushed if random.random() < 1 / 3 else _placed(random, boxes_m, size_m)
    return pieces


def _seen(random, pieces, size_m, stations):
    """Cast rays from some stations, and keep one point in each cube of 20 mm."""
    parts = []
    for _ in range(stations):
        start_m = random.uniform([0.2, 0.2, 0], [0.8, 0.8, 0]) * size_m + [0, 0, 1.6]
        ways = random.normal(size=(3, RAYS // stations))
        ranges = (np.where(ways > 0, size_m[:, None], 0) - start_m[:, None]) / ways
        ranges = ranges.min(0)
        for boxes_m, place_m, heading in pieces:
            back = Rotation.from_euler("z", -heading).as_matrix()
            steps = 1 / (back @ ways)
            for corners_m in boxes_m - back @ (start_m - [*place_m, 0]):
                one, other = corners_m[:, :, None] * steps
                enter, leave = np.minimum(one, other).max(0), np.maximum(one, other).min(0)
                ranges = np.where((enter > 0) & (enter < leave), np.minimum(ranges, enter), ranges)
        parts.append(start_m + (ranges * ways).T)
    xyz = np.concatenate(parts)
    return xyz[np.unique(cell_keys(xyz + 0.005, 0.02), return_index=True)[1]]


def warped(random, xyz, rms_m):
    """Bend a scan as drift does, by waves that are from a third to three times its size."""
    lengths_m = np.ptp(xyz, axis=0).max() * np.geomspace(1 / 3, 3, 12)
    waves = random.normal(size=(12, 3))
    waves *= (2 * np.pi / lengths_m / np.linalg.norm(waves, axis=1))[:, None]
    sizes_m = random.normal(0, rms_m / np.sqrt(18), (12, 3))
    return xyz + np.sin(xyz @ waves.T + random.uniform(0, 2 * np.pi, 12)) @ sizes_m


def office(random, moved=0.5, handheld=False):
    """A plain box of a room, so that only its furniture tells one end from the other.

    A handheld scanner is noisier, bends the room by 5 to 15 mm, and leaves out the ceiling.
    """
    size_m = random.uniform([4.5, 3.5, 2.6], [9, 6, 3.2])
    before = _furnished(random, size_m)

    def scanned(pieces):
        xyz = _seen(random, pieces, size_m, 6 if handheld else 3)
        if not handheld:
            return random.normal(xyz, 0.002)
        xyz = xyz[xyz[:, 2] < random.uniform(2, 2.5)]
        return random.normal(warped(random, xyz, random.uniform(0.005, 0.015)), 0.004)

    return scanned(_rearranged(random, before, size_m, moved)), scanned(before)


def twin_offices(random):
    """Two rooms of one size with the same pieces, of which none stands in the same place."""
    size_m = random.uniform([4.5, 3.5, 2.6], [9, 6, 3.2])
    one = _furnished(random, size_m)
    other = [_placed(random, piece.boxes_m, size_m) for piece in one]
    return tuple(random.normal(_seen(random, p, size_m, 3), 0.002) for p in (one, other))


def real_office(random):
    """Half of a real office's points against the rest, with simulated moves and simulated drift.

    Pieces are moved in random order, until they hold half of the furniture's points.
    """
    cloud = pointsure.read(random.choice(sorted(labelled().glob("rooms/*/office*.laz"))))
    later = random.random(len(cloud)) < 0.5
    xyz, classes, pieces = cloud.xyz[later], cloud.fields["classification"][later], []
    for code in FURNITURE_CLASSES:
        if len(rows := np.flatnonzero(classes == code)):
            cells, places = np.unique(cell_indices(xyz[rows], 0.1), axis=0, return_inverse=True)
            groups = grow_regions(cells, corners=True, widest=20)[places]
            pieces += [rows[groups == group] for group in np.unique(groups)]
    left, (low_m, high_m) = sum(map(len, pieces)) / 2, np.quantile(xyz, [0, 1], axis=0)
    for number in random.permutation(len(pieces)):
        if left < len(rows := pieces[number]) / 2:
            continue
        left, middle_m = left - len(rows), xyz[rows].mean(0)
        piece = Rotation.from_euler("z", random.normal(0, 0.4)).apply(xyz[rows] - middle_m)
        place_m = middle_m + random.normal(0, [0.6, 0.6, 0])
        xyz[rows] = piece + place_m.clip(low_m - piece.min(0), high_m - piece.max(0))
    scan = random.normal(warped(random, xyz, random.uniform(0.005, 0.015)), 0.003)
    return scan, cloud.xyz[~later]
