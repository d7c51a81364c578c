"""Scenes for the trials of registration. Each is a scan and a reference in one frame."""

from functools import cache

import numpy as np

import pointsure
from benchmarks.common import PAIRS, labelled, pair


@cache
def real(name):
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


def empty_room(random, ends=True):
    size_m = random.uniform([4, 3, 2.5], [10, 6, 3.5]) * [1 if ends else 4, 1, 1]
    areas = [ends, 1, 1] / size_m

    def scanned(points, noise_m):
        xyz, axes = random.random((points, 3)), random.choice(3, points, p=areas / areas.sum())
        xyz[np.arange(points), axes] = random.integers(0, 2, points)
        return xyz * size_m + random.normal(0, noise_m, xyz.shape)

    return scanned(60_000, 0.003), scanned(100_000, 0.001)


def two_pairs(random):
    one, other = random.choice(PAIRS, 2, replace=False)
    return real(one)[0][::3], real(other)[1][::3]


def two_offices(random):
    """Different offices on one floor. Many have the same size and the same fittings."""
    paths = random.choice(sorted(labelled().glob("rooms/*/office*.laz")), 2, replace=False)
    return tuple(pointsure.read(path).xyz for path in paths)
