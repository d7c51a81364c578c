"""Segments through small squares, and the large facets of a site."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pointsure.geometry.crossings import GRAZING, PARTS, Squares
from pointsure.geometry.facets import find_facets
from pointsure.geometry.index import nearest_neighbours
from pointsure.geometry.planes import fit_planes


def plain_crossings(centres, axes, widths, starts, ends, margins):
    found = set()
    for number, (centre, own, width) in enumerate(zip(centres, axes, widths, strict=True)):
        first, last = (starts - centre) @ own.T, (ends - centre) @ own.T
        steep = abs(last - first)[:, 2] >= GRAZING * np.linalg.norm(last - first, axis=1)
        through = (first[:, 2] * last[:, 2] < 0) & (abs(last[:, 2]) > margins) & steep
        for row in np.flatnonzero(through):
            share = first[row, 2] / (first[row, 2] - last[row, 2])
            u, v = (first[row] + share * (last[row] - first[row]))[:2] / width + 0.5
            if 0 < u < 1 and 0 < v < 1:
                found.add((row, number, PARTS * int(PARTS * u) + int(PARTS * v)))
    return found


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(0, 10_000), st.sampled_from([0.0, 500.0]), st.booleans())
def test_every_crossing_is_listed_once(seed, far_m, along_axes):
    random = np.random.default_rng(seed)
    centres = random.uniform(-1, 1, (150, 3))
    centres[:50] += far_m  # The grid then wraps round.
    axes, widths = Rotation.random(150, seed).as_matrix(), random.uniform(0.1, 0.5, 150)
    starts, ends = random.uniform(-2, 2, (2, 400, 3))
    starts[:100], ends[:200] = starts[:100] + far_m, ends[:200] + far_m
    if along_axes:
        ends[200:, :2] = starts[200:, :2]
    margins = random.uniform(0, 0.3, 400)
    found = list(
        zip(*Squares.of(centres, axes, widths).crossed(starts, ends, margins), strict=True)
    )
    expected = plain_crossings(centres, axes, widths, starts, ends, margins)
    assert len(found) == len(expected) > 50
    assert set(found) == expected


def test_a_floor_and_the_two_halves_of_a_wall_are_two_facets():
    u, v = np.mgrid[:60, :30].reshape(2, -1) / 10
    wall = np.c_[u, 0 * u, v][abs(u - 3) > 0.65]
    xyz_m = np.r_[np.c_[u, v + 0.1, 0 * u - 0.1], wall] + np.array([500_000, 5_000_000, 100])
    xyz_m += np.random.default_rng(0).normal(0, 0.002, xyz_m.shape)
    neighbours = nearest_neighbours(xyz_m, 12)
    facets = find_facets(
        xyz_m, neighbours, fit_planes(xyz_m[neighbours] - xyz_m[:, None]), 0.02, 50
    )
    assert len(facets) == 3
    joined = facets.joined(xyz_m, 0.02, 2, 10)
    assert abs(joined.axes[:, 2]) == pytest.approx(np.array([[0, 0, 1], [0, 1, 0]]), abs=1e-3)
    assert joined.high_m - joined.low_m == pytest.approx(np.array([[5.9, 2.8]] * 2), abs=0.15)
