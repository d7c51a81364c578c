import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from pointsure.stats.metrics import bound_scores, conformal_quantile, error_scores, interval


@given(st.integers(0, 99), st.integers(3, 500))
def test_scores_equal_scikit_learns(seed, size):
    truth, guess, constant = np.random.default_rng(seed).gamma(2, 10, (3, size))
    scores = error_scores(truth, guess) | bound_scores(truth, guess, constant)
    losses = [metrics.mean_pinball_loss(truth, each, alpha=0.95) for each in (guess, constant)]
    expected = {
        "rmse_mm": metrics.root_mean_squared_error(truth, guess),
        "mae_mm": metrics.mean_absolute_error(truth, guess),
        "medae_mm": metrics.median_absolute_error(truth, guess),
        "r2": metrics.r2_score(truth, guess),
        "pinball_ratio": losses[0] / losses[1],
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_shares_worked_by_hand():
    truth, guess = np.array([0, 10, 25, 100.0]), np.array([10, 10, 0, 45.0])
    scores = error_scores(truth, guess)
    assert [scores[f"p_at_{m}"] for m in (10, 20, 30, 40, 50)] == [0.5, 0.5, 0.75, 0.75, 0.75]
    assert bound_scores(truth, guess, truth + 1)["coverage_95"] == 0.5


def test_the_interval_is_students():
    values = [10.2, 11.5, 10.9, 9.8, 12.0]
    low, high = stats.t.interval(0.95, 4, np.mean(values), stats.sem(values))
    found = interval([*values, np.nan])
    assert (found.mean, found.ci95) == pytest.approx(((low + high) / 2, (high - low) / 2))


def test_the_conformal_quantile_covers_even_from_few_points():
    draws = np.random.default_rng(0).normal(size=(20_000, 40))
    covered = [row[-1] <= conformal_quantile(row[:-1]) for row in draws]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.005)
