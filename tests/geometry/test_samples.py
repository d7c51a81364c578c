"""Even samples and spacing, each against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointsure.geometry import samples, spacing
from pointsure.geometry.index import PointIndex
from pointsure.geometry.mesh import spread_on_triangles
from pointsure.geometry.tree import build_tree

SEEDS = st.integers(0, 2**16)


def cloud(seed, count=900):
    return np.random.default_rng(seed).uniform([-9, 5e6, 0], [9, 5e6 + 9, 1], (count, 3)).round(3)


def plain_lot(point_m, seed):
    state = seed + 1
    for value in point_m:
        state = (state + round(value * 1e7)) * 0x9E3779B97F4A7C15 % 2**64
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            state = (state ^ state >> 29) * factor % 2**64
    return state / 2**64


@given(SEEDS)
def test_lots_follow_from_the_coordinates_alone(seed):
    xyz_m = cloud(seed, 50)
    plain = np.array([plain_lot(each, seed) for each in xyz_m.tolist()])
    assert np.array_equal(samples.coordinate_hash(xyz_m, seed), plain)
    tree = build_tree(xyz_m)
    assert np.array_equal(samples.drawn(tree, 0.3, seed), plain[tree.order] < 0.3)


@given(SEEDS, st.integers(1, 9), st.sampled_from([1, 40, 2000]))
def test_an_even_sample_is_the_same_in_any_tiles_and_with_copies(seed, tiles, count):
    xyz_m = cloud(seed)
    shuffled_m = np.random.default_rng(seed).permutation(np.r_[xyz_m, xyz_m[:300]])
    index = PointIndex.of(*map(build_tree, np.array_split(shuffled_m, tiles)))
    plain_m = xyz_m[np.argsort([plain_lot(each, 0) for each in xyz_m.tolist()])][:count]
    np.testing.assert_allclose(samples.even_sample(index, count), plain_m, rtol=0, atol=1e-8)


def test_each_group_keeps_its_lowest_distinct_lots():
    groups, lots = np.array([1, 0, 1, 1, 1, 0]), np.array([0.5, 0.9, 0.1, 0.1, 0.3, 0.2])
    assert samples.first_in_groups(groups, lots, 2).tolist() == [5, 1, 2, 4]


def test_a_dense_part_counts_no_more_than_a_sparse_one():
    random = np.random.default_rng(0)
    xyz_m = random.permutation(np.r_[random.random((9000, 3)), random.random((1000, 3)) + 2]) * [
        1,
        1,
        0,
    ]
    rows, counts = samples.one_in_each_cell(xyz_m, 0.001, 200)
    assert 100 < len(rows) <= 200 and counts.sum() == 10_000
    assert np.mean(xyz_m[rows, 0] < 1.5) == pytest.approx(0.5, abs=0.1)


def test_places_are_spread_evenly_over_triangles():
    corners_m = np.array([[[0, 0, 0], [4, 0, 0], [4, 1, 0]], [[0, 0, 0], [4, 1, 0], [0, 1, 0.0]]])
    counts = np.array([2000.0, 2000])
    xyz_m, triangles = spread_on_triangles(corners_m, counts)
    assert np.array_equal(triangles, xyz_m[:, 1] > xyz_m[:, 0] / 4)
    in_squares = np.histogram2d(*xyz_m.T[:2], (8, 2), [[0, 4], [0, 1]])[0]
    assert in_squares == pytest.approx(np.full((8, 2), 250), abs=8)
    assert np.array_equal(spread_on_triangles(corners_m, counts, np.s_[3990:4100])[0], xyz_m[3990:])


@given(SEEDS)
def test_spacing_is_numpys(seed):
    xyz_m = cloud(seed, 200)
    distances_m = np.sort(np.linalg.norm(xyz_m - xyz_m[:, None], axis=2), axis=1)
    index, doubled = (PointIndex.of(build_tree(np.tile(xyz_m, (n, 1)))) for n in (1, 2))
    assert spacing.radius_holding_m(index, xyz_m, 7, 0.8) == pytest.approx(
        np.quantile(distances_m[:, 6], 0.8)
    )
    assert spacing.spacing_m(doubled, xyz_m) == pytest.approx(np.median(distances_m[:, 1]))
    around_m = index.nearest(xyz_m, 16, np.inf)[:, [0, *range(15, 0, -1)]].copy()
    assert spacing.rings_m(around_m, 5) == pytest.approx(distances_m[:, 5])


def test_one_point_has_no_spacing():
    assert spacing.spacing_m(PointIndex.of(build_tree(np.ones((3, 3)))), np.ones((1, 3))) is None
