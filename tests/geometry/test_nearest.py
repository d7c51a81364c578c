import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pointsure.geometry.index import PointIndex, nearest_neighbours, nearest_points, surely_crowded
from pointsure.geometry.tree import build_tree

seeds = st.integers(0, 2**32 - 1)


def awkward(seed, size=700):
    """Clusters of very different density, with duplicates, on a grid."""
    random = np.random.default_rng(seed)
    xyz = random.normal(size=(size, 3)) * 10.0 ** random.integers(-3, 2, (size, 1))
    xyz[: random.integers(200)] = xyz[-1]
    return xyz.round(3)


def all_distances(a, b):
    return np.linalg.norm(a[:, None] - b, axis=2)


@given(seeds, st.integers(1, 101))
def test_own_neighbours_are_exact(seed, k):
    xyz = awkward(seed)
    rows, distances = nearest_neighbours(xyz, k), all_distances(xyz, xyz)
    np.testing.assert_array_equal(rows[:, 0], np.arange(len(xyz)))
    assert (np.diff(np.sort(rows), axis=1) > 0).all()
    found = np.take_along_axis(distances, rows, 1)
    np.testing.assert_allclose(found, np.sort(distances)[:, :k], atol=2e-7)


@given(seeds, st.integers(1, 16), st.sampled_from([0.01234, 0.5678, np.inf]))
def test_queries_are_exact_in_one_tree_or_several(seed, k, reach_m):
    xyz, queries = awkward(seed), awkward(seed + 1, 200)
    distances = all_distances(queries, xyz)
    expected = np.sort(distances)[:, :k]
    expected[expected > reach_m] = np.inf
    found, rows = nearest_points(build_tree(xyz), queries, k, reach_m)
    np.testing.assert_allclose(found, expected, atol=2e-7)
    by_row = np.where(rows < 0, np.inf, np.take_along_axis(distances, rows, 1))
    np.testing.assert_allclose(by_row, expected, atol=2e-7)

    index = PointIndex.of(*map(build_tree, np.array_split(xyz[np.argsort(xyz[:, 0])], 3)))
    lengths = np.linalg.norm(index.nearest(queries, k, reach_m), axis=2)
    np.testing.assert_allclose(np.where(np.isnan(lengths), np.inf, lengths), expected, atol=2e-7)


@given(st.integers(0, 1000), st.integers(5, 400), st.floats(0.01, 0.5))
def test_only_points_with_enough_neighbours_are_surely_crowded(seed, size, radius_m):
    xyz = np.random.default_rng(seed).uniform(0, [1, 1, 0.01], (size, 3)).round(3)
    tree = build_tree(np.r_[xyz, np.repeat(xyz[:1], 20, axis=0)])
    xyz = tree.xyz_at(np.s_[:])
    gaps_m = np.linalg.norm(xyz[:, None] - xyz, axis=2)
    crowded = (gaps_m <= radius_m).sum(1) >= 13
    marked = surely_crowded(tree, 13, np.full(len(xyz), radius_m))
    assert not (marked & ~crowded).any()
    assert not marked[(gaps_m == 0).sum(1) > 13].any()
    assert (
        marked.sum()
        >= 0.5 * (((gaps_m <= radius_m).sum(1) >= 60) & ((gaps_m == 0).sum(1) == 1)).sum()
    )
