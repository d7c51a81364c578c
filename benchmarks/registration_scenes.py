"""Scenes for the trials of registration. Each is a scan and a reference in one frame."""

from functools import cache

import numpy as np

import pointsure
from benchmarks import common
from benchmarks.common import PAIRS, labelled, pair
from benchmarks.registration_offices import warped


@cache
def real(name):
    if name == "construction":
        paths = (common.real(f"change/{name}/{date}.ply") for date in ("after", "before"))
        return tuple(pointsure.read(path).xyz for path in paths)
    return tuple(pointsure.read(path).xyz for path in pair(name))


def cropped(name, random, share=0.3):
    """Cut both clouds across a random bearing, so that this share of each is common."""
    scan, reference = real(name)
    scan = scan[scan[:, 1] < reference[:, 1].max()]  # The hall's reference covers half its scan.
    bearing = random.uniform(0, 2 * np.pi)
    across, kept = np.array([np.cos(bearing), np.sin(bearing), 0]), 1 / (2 - share)
    low, high = np.quantile(scan[::10] @ across, [1 - kept, kept])
    return scan[scan @ across < high], reference[reference @ across > low]


def trunk(random):
    """A cylinder 1 to 2 m high, with 3 to 12 mm RMS of relief. The scan sees two thirds of it."""
    radius_m, height_m, relief_m = random.uniform([0.2, 1, 0.003], [0.5, 2, 0.012])
    lengths_m, waves = np.geomspace(0.06, 0.8, 60), random.normal(size=(60, 3))
    waves *= (2 * np.pi / lengths_m / np.linalg.norm(waves, axis=1))[:, None]
    phases, heights_m = random.uniform(0, 2 * np.pi, 60), lengths_m**0.6
    heights_m *= relief_m / np.sqrt((heights_m**2).sum() / 2)

    def scanned(points, noise_m, arc):
        angles = random.uniform(0, arc, points)
        outward = np.c_[np.cos(angles), np.sin(angles), np.zeros(points)]
        xyz = radius_m * outward + np.outer(random.uniform(0, height_m, points), [0, 0, 1])
        xyz += outward * (np.sin(xyz @ waves.T + phases) @ heights_m)[:, None]
        return xyz + random.normal(0, noise_m, xyz.shape)

    return scanned(60_000, 0.002, 4 * np.pi / 3), scanned(120_000, 0.0007, 2 * np.pi)


def tree(random, points=50_000):
    """A trunk that tapers and leans, with bark whose furrows run up it.

    Each scan sees its own side and its own height of it, and the later one is slightly bent.
    """
    radius_m, height_m, relief_m = random.uniform([0.15, 1.2, 0.0015], [0.4, 3, 0.005])
    lengths_m, waves = np.geomspace(0.03, 0.6, 60), random.normal(size=(60, 3))
    waves *= (2 * np.pi / lengths_m / np.linalg.norm(waves, axis=1))[:, None]
    waves[:, 2] /= random.uniform(2, 5)
    phases, heights_m = random.uniform(0, 2 * np.pi, 60), lengths_m**0.3
    heights_m *= relief_m / np.sqrt((heights_m**2).sum() / 2)
    taper, oval, lean = random.uniform([0, 0, 0], [0.01, 0.04, 0.1])

    def scanned(noise_m, arc, low, high):
        angles, z = random.uniform(*arc, points), random.uniform(low, high, points) * height_m
        outward = np.c_[np.cos(angles), np.sin(angles), np.zeros(points)]
        radii_m = (radius_m - taper * z) * (1 + oval * np.cos(2 * angles))
        xyz = radii_m[:, None] * outward + np.outer(z, [lean, 0, 1])
        xyz += outward * (np.sin(xyz @ waves.T + phases) @ heights_m)[:, None]
        return random.normal(xyz, noise_m)

    side = random.uniform(-0.8, 0.8)
    scan = scanned(random.uniform(0.001, 0.003), (side, side + 3.5), 0, 0.85)
    return warped(random, scan, 0.001), scanned(0.001, (0, 4), 0.15, 1)


def box(random, size_m, points, noise_m, ends=True):
    areas = np.array([ends, 1, 1]) / size_m
    xyz, axes = random.random((points, 3)), random.choice(3, points, p=areas / areas.sum())
    xyz[np.arange(points), axes] = random.integers(0, 2, points)
    return xyz * size_m + random.normal(0, noise_m, xyz.shape)


def moved_cabinet(random):
    """A corridor with no ends. Its one cabinet has been pushed along the wall."""
    size_m = random.uniform([12, 1.8, 2.5], [30, 3, 3.2])
    cabinet_m, first_m = random.uniform([0.6, 0.4, 0.8], [2.5, 0.8, 2.1]), random.uniform(2, 7)

    def scanned(points, noise_m, at_m):
        cabinet = box(random, cabinet_m, points // 20, noise_m) + np.array([at_m, 0, 0])
        return np.r_[box(random, size_m, points, noise_m, ends=False), cabinet]

    return scanned(40_000, 0.003, first_m + random.uniform(0.03, 2)), scanned(
        60_000, 0.001, first_m
    )


def repeated_bays(random):
    """Three of a hall's seven like bays, each with a column and a bench."""
    bay_m = random.uniform([3, 4, 2.8], [5, 6, 3.5])

    def scanned(bays, noise_m):
        parts = [
            box(random, np.array(size_m), points, noise_m, ends)
            + np.add(at_m, [bay * bay_m[0], 0, 0])
            for bay in bays
            for size_m, at_m, points, ends in (
                (bay_m, (0, 0, 0), 10_000, False),
                ((0.5, 0.5, bay_m[2]), (0.5, 1, 0), 800, True),
                ((1.2, 0.6, 0.9), (1.5, 0, 0), 600, True),
            )
        ]
        return np.concatenate(parts)

    return scanned(range(2, 5), 0.003), scanned(range(7), 0.001)


def empty_room(random, ends=True):
    size_m = random.uniform([4, 3, 2.5], [10, 6, 3.5]) * [1 if ends else 4, 1, 1]
    return box(random, size_m, 60_000, 0.003, ends), box(random, size_m, 100_000, 0.001, ends)


def two_pairs(random):
    one, other = random.choice(PAIRS, 2, replace=False)
    return real(one)[0][::3], real(other)[1][::3]


def two_offices(random):
    """Different offices on one floor. Many have the same size and the same fittings."""
    paths = random.choice(sorted(labelled().glob("rooms/*/office*.laz")), 2, replace=False)
    return tuple(pointsure.read(path).xyz for path in paths)
