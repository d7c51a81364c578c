from dataclasses import replace

import numpy as np
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor

from pointsure.core.threads import use_threads
from pointsure.evidence.model.trees.convert import from_forest, from_xgboost, to_xgboost
from pointsure.evidence.model.trees.ensemble import Trees
from pointsure.evidence.model.trees.kernel import TreePredictor


def table(seed, size):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(size, 5)).astype(np.float32)
    rows[:, 1] = rows[:, 1].round()  # These land exactly on the cuts.
    target = np.sin(3 * rows[:, 0]) + rows[:, 1] * rows[:, 2] + random.normal(size=size)
    rows[random.random(rows.shape) < 0.1] = np.nan
    return rows, target


def twin(trees, rows):
    """One row and one tree at a time, in float64."""
    totals = np.full(len(rows), float(trees.base[0]))
    for number, row in enumerate(rows):
        for node in trees.roots:
            while trees.right[node]:
                value = row[trees.column[node]]
                right = trees.missing_right[node] if np.isnan(value) else value >= trees.value[node]
                node = trees.right[node] if right else node + 1
            totals[number] += float(trees.value[node])
    return totals


def boosted(seed=0, depth=4, bins=256):
    parameters = {"max_depth": depth, "max_bin": bins, "nthread": 1, "eta": 0.1}
    return xgboost.train(parameters, xgboost.DMatrix(*table(seed, 4000), nthread=1), 12)


@settings(max_examples=12)
@given(
    st.integers(0, 99),
    st.sampled_from([1, 4, 8, 14]),
    st.sampled_from([16, 4000]),
    st.sampled_from([1, 255, 257, 600]),
)
def test_the_kernel_equals_xgboost_and_the_twin(seed, depth, bins, size):
    booster, rows = boosted(seed, depth, bins), table(seed + 1, size)[0]
    trees = from_xgboost(booster)
    assert np.array_equal(TreePredictor(trees)(rows), booster.inplace_predict(rows))
    assert TreePredictor(trees)(rows) == pytest.approx(twin(trees, rows), abs=1e-5)
    assert np.array_equal(to_xgboost(trees, 5).inplace_predict(rows), TreePredictor(trees)(rows))


@pytest.mark.parametrize("depth", [5, 20])
def test_the_kernel_equals_a_forest(depth):
    rows, target = table(0, 3000)
    forest = RandomForestRegressor(8, max_depth=depth, random_state=0).fit(rows, target)
    rows = np.r_[rows, table(1, 6000)[0]]
    found = TreePredictor(from_forest(forest))(rows)
    assert found == pytest.approx(forest.predict(rows), abs=1e-5)
    with use_threads(1):
        assert np.array_equal(found, TreePredictor(from_forest(forest))(rows))


def test_stored_trees_that_would_lead_the_kernel_astray_are_refused():
    trees = from_xgboost(boosted())
    assert np.array_equal(Trees.from_arrays(trees.arrays("a"), "a", 5).value, trees.value)
    for change in (
        {"right": np.where(trees.right > 0, trees.right + 1, 0).astype(np.int32)},
        {"right": trees.right[::-1]},
        {"roots": trees.roots + 1},
        {"column": trees.column + 1},
        {"value": trees.value[:-1]},
        {"value": trees.value * np.float32("nan")},
    ):
        with pytest.raises(ValueError, match="hold together"):
            Trees.from_arrays(replace(trees, **change).arrays("a"), "a", 5)
