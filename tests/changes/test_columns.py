"""Columns against a plain twin."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pointsure.changes.columns import Raster, Sounding
from pointsure.geometry.index import PointIndex
from pointsure.geometry.tree import build_tree


@settings(max_examples=15)
@given(st.integers(0, 2**32 - 1))
def test_columns_along_any_axis_find_the_surfaces_between_their_heights(seed):
    random = np.random.default_rng(seed)
    axis = random.normal(size=3)
    raster = Raster.along(axis / np.linalg.norm(axis), random.uniform(-1e5, 1e5, 3), 0.3)
    np.testing.assert_allclose(raster.axes @ raster.axes.T, np.eye(3), atol=1e-12)
    planes, indexes = random.uniform(-0.2, 0.2, (2, 3)), []
    for plane in planes:
        plan = random.uniform(-2, 2, (3000, 2))
        surface = np.c_[plan, plan @ plane[:2] + plane[2]]
        local = np.r_[surface, surface + np.array([0, 0, 3])]
        indexes.append(PointIndex.of(build_tree(raster.origin_m + local @ raster.axes)))
    indices = np.r_[random.integers(-4, 5, (20, 2)), [[30, 0]]]
    found = Sounding(*indexes, raster, 0.3, 0.03).measure(indices, -np.ones(21), np.ones(21))
    wanted = np.c_[0.3 * indices, np.ones(21)] @ planes.T
    wanted[-1] = np.nan
    np.testing.assert_allclose(np.c_[found.before_m, found.after_m], wanted, atol=1e-3)
    assert found.clear.tolist() == [True] * 20 + [False]
