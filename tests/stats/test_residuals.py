"""Intervals from a few residuals, and what a layout of points is worth."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pointsure.stats.spread import Spread, WeightedValues

GRID = np.mgrid[2:100:4, 2:100:8, 0:1].reshape(3, -1).T.astype(float)


def independent(values):
    return WeightedValues(
        np.asarray(values, float), np.full(len(values), 1 / len(values)), len(values)
    )


@pytest.mark.parametrize("bias", [0, 1, 10])
def test_the_interval_holds_the_true_rmse(bias):
    surveys = np.random.default_rng(bias).normal(bias, 1, (1000, 32))
    low, high = np.transpose([independent(each).rmse_interval() for each in surveys])
    assert 0.93 <= np.mean((low <= np.hypot(bias, 1)) & (np.hypot(bias, 1) <= high)) <= 0.97


def test_with_no_bias_the_limits_are_the_textbooks():
    sample = independent([-1, 1] * 5)
    assert sample.rmse_interval() == pytest.approx(np.sqrt(10 / stats.chi2.ppf([0.975, 0.025], 10)))
    assert sample.mean_interval() == pytest.approx(stats.t.interval(0.95, 9, scale=1 / 3))


@given(st.lists(st.integers(-500, 500), min_size=1, max_size=40))
def test_the_interval_holds_the_samples_own_rmse(values):
    low, high = independent(values).rmse_interval()
    assert low <= np.sqrt(np.mean(np.square(values))) <= high < np.inf


def test_a_cluster_counts_as_one_point_and_the_gaps_are_filled():
    spread, random = Spread(GRID, np.full(len(GRID), 1 / len(GRID))), np.random.default_rng(0)
    assert spread.weigh(GRID[::11])[1] == len(GRID[::11])
    corners = np.array([[25, 25, 0], [25, 75, 0], [75, 25, 0], [75, 75, 0]])
    assert 4 <= spread.weigh(corners.repeat(8, 0) + random.random((32, 3)))[1] < 8
    cluster = 10 * random.random((30, 3))
    assert spread.weigh(cluster)[1] < 1.5
    weights, count = spread.weigh(np.r_[cluster, spread.fill_gaps(cluster, GRID, 8)])
    assert count >= 8 and weights[:30].sum() < 0.2
