"""Training, validation and explanation, on made-up features whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from pointsure.core.errors import SetupError
from pointsure.evidence.model.bound import BoundCalibration
from pointsure.evidence.model.explanation import permutation_importance, shap_values
from pointsure.evidence.model.learning import crossfit, learners
from pointsure.evidence.model.learning.scoring import Trial
from pointsure.evidence.model.sample import TrainingSample, draw, feature_names
from pointsure.evidence.model.settings import ModelSettings
from pointsure.evidence.model.validation import Folds, validate
from pointsure.geometry.patch import Patch

SETTINGS = ModelSettings(features="paper", sample_points=6000).on("cpu")


def made_up(size=6000, seed=0):
    """The error's scale rests on the first feature alone. The last holds the row's number."""
    random = np.random.default_rng(seed)
    features = random.uniform(size=(size, 27)).astype(np.float32)
    features[:, -1] = np.arange(size)
    distance_mm = abs(random.normal(size=size)) * (1 + 20 * features[:, 0] ** 2)
    xyz_m = random.uniform(0, 30, (size, 3))
    return TrainingSample(xyz_m, features, distance_mm.astype(np.float32), np.zeros(size, np.intp))


def estimator_of(sample, settings=SETTINGS):
    fit = crossfit.CrossFit(sample, settings)
    crossfit.run_fits("", [fit.fits(0)], settings)
    return fit.learn().estimator


def same_model(one, other):
    return all(np.array_equal(a, other.arrays()[name]) for name, a in one.arrays().items())


@pytest.fixture(scope="module")
def estimator():
    return estimator_of(made_up())


def test_the_bound_covers_fresh_points_at_every_scale(estimator):
    fresh = made_up(30_000, seed=1)
    fresh.features[:, -1] %= 6000
    scores = Trial.run(estimator, made_up(), fresh).scores(80)
    assert scores["coverage_95"] == pytest.approx(0.95, abs=0.015)
    assert scores["pinball_ratio"] < 0.6
    assert scores["estimated_within_median"] == pytest.approx(0.5, abs=0.03)
    assert scores["estimated_within_p95"] == pytest.approx(0.95, abs=0.015)
    assert scores["applicable_share"] > 0.95
    found = estimator.estimate(fresh.features)
    assert (found["error_p95_mm"] >= found["error_mm"]).all()
    for rows in (fresh.features[:, 0] < 0.3, fresh.features[:, 0] > 0.7):
        assert np.mean(fresh.distance_mm[rows] <= found["error_p95_mm"][rows]) > 0.9


def test_the_probability_follows_a_known_distribution():
    random = np.random.default_rng(0)
    bounds, residuals = random.uniform(1, 4, 60_000), random.normal(size=60_000) / 2
    calibration = BoundCalibration.learn(1e-6, bounds, residuals)
    for tolerance_mm in (3, 10, 20):
        chance = stats.norm.cdf(2 * np.log(tolerance_mm / 10) + stats.norm.ppf(0.95))
        found = calibration.probability(np.float32([10]), tolerance_mm)
        assert found == pytest.approx(chance, abs=0.015)
    assert calibration.percentile_mm(np.float32([10, 10])) == pytest.approx(10, rel=0.01)


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_no_scored_block_reaches_training_stopping_or_calibration(preset):
    """If anything of a scored block reached its model, spoiling that block would change it."""
    sample, settings = made_up(1500), replace(SETTINGS, preset=preset)
    folds = Folds.deal(sample, 2, 3.0, 0)
    scored, other = folds.of(sample.xyz_m) == 0, made_up(1500, seed=5)
    cells = np.floor((sample.xyz_m[:, :2] - sample.xyz_m[:, :2].min(0)) / 3) @ [1, 100]
    assert not set(cells[scored]) & set(cells[~scored])
    spoiled = replace(
        sample,
        features=np.where(scored[:, None], other.features, sample.features),
        distance_mm=np.where(scored, 3 * other.distance_mm, sample.distance_mm),
    )
    clean, dirty = (validate(each, settings, folds) for each in (sample, spoiled))
    assert same_model(clean.estimators[0], dirty.estimators[0])
    assert not same_model(clean.estimators[1], dirty.estimators[1])
    assert clean.metrics["rmse_mm"].folds[0] < dirty.metrics["rmse_mm"].folds[0]


def test_a_scored_region_does_not_reach_its_model_either():
    sample, models = made_up(1500), []
    for factor in (1, 3):
        fit = crossfit.CrossFit(sample, SETTINGS)
        sample.distance_mm[fit.regions == 2] *= factor
        crossfit.run_fits("", [fit.fits(1)], SETTINGS)
        models.append([fit.learn(region).estimator for region in (2, 1)])
    assert list(map(same_model, *models)) == [True, False]


def test_shuffled_distances_teach_nothing():
    sample = made_up()
    sample = replace(sample, distance_mm=np.random.default_rng(0).permutation(sample.distance_mm))
    result = validate(sample, replace(SETTINGS, preset="paper"), Folds.deal(sample, 3, 3.0, 0))
    assert result.metrics["r2"].mean == pytest.approx(0, abs=0.02)
    assert result.metrics["coverage_95"].mean == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize("learner", ["xgboost", "forest"])
def test_shap_values_add_up_and_both_measures_find_the_cause(learner):
    sample, settings = made_up(1000), replace(SETTINGS, learner=learner)
    sample.features[:20, 3] = np.nan
    estimator, rows = estimator_of(sample, settings), sample.features[:40]
    shap = shap_values(estimator, rows)
    assert shap.base_mm + shap.values_mm.sum(1) == pytest.approx(estimator.error(rows), abs=1e-3)
    assert abs(shap.values_mm).mean(0).argmax() == 0
    rises = permutation_importance(sample, settings, Folds.deal(sample, 2, 3.0, 0))
    cause, *others = (rises[name].mean for name in feature_names(settings))
    assert cause > 5 * max(others)


def test_the_error_stops_at_the_cut_but_the_bound_sees_gross_errors():
    sample = made_up(3000)
    gross = (sample.features[:, 1] > 0.8) & (np.arange(3000) % 3 == 0)
    sample.distance_mm[gross] = 300
    found = estimator_of(sample).estimate(sample.features[sample.features[:, 1] > 0.85])
    assert found["error_mm"].max() < 80
    assert np.median(found["error_p95_mm"]) > 200


@pytest.mark.parametrize(("built", "advice"), [(False, "pip install"), (True, "nvidia-smi")])
def test_a_gpu_that_is_not_there_is_refused(monkeypatch, built, advice):
    if learners.choose_device("auto") == "cuda":
        pytest.skip("there is a GPU")
    monkeypatch.setattr("xgboost.build_info", lambda: {"USE_CUDA": built})
    assert learners.choose_device("auto") == "cpu"
    with pytest.raises(SetupError, match=advice):
        learners.choose_device("cuda")


@pytest.mark.parametrize("site_features", [False, True])
def test_a_patch_gets_the_estimates_of_all_its_features_from_only_those_in_use(site_features):
    settings = ModelSettings(features="full", sample_points=1500, site_features=site_features).on(
        "cpu"
    )
    patch = Patch.of(np.random.default_rng(0).normal(size=(1500, 3)))
    drawn = draw(settings, 1.0, patch)
    drawn["distance_mm"] = 20 * drawn["features"][:, feature_names(settings).index("radius_kNN")]
    sample = TrainingSample.of(drawn)
    estimator = estimator_of(sample, settings)
    assert estimator._spares_paper() != site_features
    found, expected = estimator.estimate_patch(patch), estimator.estimate(sample.features)
    assert np.corrcoef(expected["error_mm"], sample.distance_mm)[0, 1] > 0.7
    for name, values in expected.items():
        np.testing.assert_array_equal(np.sort(found[name]), np.sort(values))
