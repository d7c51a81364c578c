"""Simulated ground for two epochs."""

import numpy as np
from scipy.ndimage import gaussian_filter, map_coordinates

import pointsure

NOISE_M, MAP_M = 0.002, np.array([691_000.0, 5_335_000.0, 500.0])


def ground(seed, points=10_000, shared_m=0.0, width=2):
    """Ten by ten metres, with an error of ``shared_m`` that is smooth over ``width`` × 0.25 m."""
    random = np.random.default_rng(seed)
    xyz = np.c_[random.uniform(0, 10, (points, 2)), random.normal(0, NOISE_M, points)]
    field = gaussian_filter(random.normal(size=(100, 100)), width, mode="wrap")
    xyz[:, 2] += shared_m * map_coordinates(field / field.std(), 9.9 * xyz[:, :2].T, order=1)
    return xyz


def inside(xyz, low, high):
    return ((xyz[:, :2] > low) & (xyz[:, :2] < high)).all(1)


def raised(xyz, low, high, height_m):
    return xyz + np.outer(inside(xyz, low, high), [0, 0, height_m])


def with_normals(xyz, normals):
    columns = np.broadcast_to(normals, xyz.shape).T
    return pointsure.Cloud(xyz, dict(zip(("nx", "ny", "nz"), columns, strict=True)))
