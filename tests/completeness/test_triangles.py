import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from pointsure.completeness.gaps import find_gaps
from pointsure.geometry.delaunay import triangulate


def _as_set(corners):
    return set(map(tuple, np.sort(corners).tolist()))


@given(st.integers(3, 400), st.integers(0, 99), st.sampled_from([1e-3, 1, 1e3]))
def test_the_triangles_are_those_of_scipy(count, seed, width_m):
    uv_m = np.random.default_rng(seed).random((count, 2)) * width_m
    (corners, beside), plain = triangulate(uv_m + 500 * width_m), Delaunay(uv_m)
    assert _as_set(corners) <= _as_set(plain.simplices)
    assert _as_set(corners) >= _as_set(plain.simplices[(plain.neighbors >= 0).all(1)])
    for row, column in np.argwhere(beside >= 0):
        shared = set(corners[row]) & set(corners[beside[row, column]])
        assert shared == set(np.delete(corners[row], column))


def test_a_grid_with_copies_has_its_own_area_and_its_one_gap():
    uv_m = np.mgrid[:41, :41].reshape(2, -1).T * 0.1
    uv_m = np.tile(uv_m[abs(uv_m - 2).max(1) > 0.45], (2, 1))
    found = find_gaps(uv_m, np.ones(len(uv_m), bool), np.full(len(uv_m), 0.02), 0.125)
    (gap,) = found.gaps
    assert 0.9 < gap.area_m2 <= 1.001 and not gap.mouth.any()
    assert abs(found.areas_m2.sum() + gap.area_m2 - 16) < 0.01
