"""Verdicts by a model on simulated scans that differ from its own. benchmarks/ has the sweep."""

from dataclasses import replace

import numpy as np
import pytest

import pointsure
from benchmarks.shift import judge
from pointsure.core.migrations.models import migrate
from pointsure.evidence.model.estimator import Estimator
from pointsure.evidence.model.sample import feature_names
from pointsure.geometry.patch import Patch
from pointsure.jobs.error_model import ErrorModel
from pointsure.simulate.hall import Hall
from pointsure.verdict.decision import decide

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


@pytest.fixture(scope="module")
def model():
    clouds = Hall(0).scan(60_000), Hall(0).reference(600_000)
    return ErrorModel(sample_points=15_000).fit(*clouds)._fitted()


def as_released(model):
    """The first models of format 1 hold neither of these entries."""
    arrays = model.estimator.arrays()
    del arrays["surfaces_mm"]
    manifest = {"kind": "error", "training": {}, "settings": vars(model.settings)}
    migrate(manifest | {"feature_names": feature_names(model.settings)}, arrays)
    training = replace(model.training, reference_gap_mm=None)
    return replace(
        model, estimator=Estimator.from_arrays(model.settings, arrays), training=training
    )


def noisy_scan(points, scale, east_of_m=-np.inf):
    usual, noisy = (Hall(1).scan(points, each) for each in (1, scale))
    east = usual.xyz[:, 0] > east_of_m
    errors_mm = (each.fields["true_error_mm"] for each in (noisy, usual))
    return np.where(east[:, None], noisy.xyz, usual.xyz), np.where(east, *errors_mm)


@pytest.mark.parametrize(
    "scan", [(60_000, 0.5), (60_000, 1.65), (30_000, 1.4), (120_000, 1.4), (60_000, 3, 10)]
)
def test_no_shifted_scan_passes_falsely_and_the_range_holds_the_truth(model, scan):
    xyz_m, truth_mm = noisy_scan(*scan)
    found = model.estimator.estimate_patch(Patch.of(xyz_m))
    for each in (model, as_released(model)):
        shares = 0.9, 0.934, 0.944
        ranges = judge(each, found, np.quantile(truth_mm, shares))
        for share, shown in zip(shares, ranges, strict=True):
            assert shown.least <= share <= shown.most


def test_a_scan_like_the_training_scan_still_passes_and_fails(model):
    xyz_m, truth_mm = noisy_scan(60_000, 1)
    found = model.estimator.estimate_patch(Patch.of(xyz_m))
    ranges = judge(model, found, np.quantile(truth_mm, [0.8, 0.972]))
    assert [decide([shown]) for shown in ranges] == ["fail", "pass"]


def test_the_bound_of_a_noisier_scan_is_widened_until_it_holds(model, tmp_path):
    model.save(tmp_path / "m.zip")
    xyz_m, truth_mm = noisy_scan(60_000, 1.6)
    bound_mm = pointsure.assess(xyz_m, model=tmp_path / "m.zip").cloud["error_p95_mm"]
    assert 0.94 < np.mean(truth_mm <= bound_mm) < 0.985


def test_the_shift_is_that_of_the_part_without_a_reference():
    xyz_m, truth_mm = noisy_scan(60_000, 2, east_of_m=7.5)
    options = {"tolerance_mm": float(np.quantile(truth_mm, 0.944)), "sample_points": 3000}
    options["passes"] = "none"
    summary = pointsure.assess(xyz_m, reference=Hall(1).reference(600_000), **options).summary
    assert summary.applicability.noise_ratio < 1.6 < 2 < summary.applicability.most_factor
    assert "pass" not in summary.verdict.results.values()
    assert "widened" in [each.code for each in summary.verdict.findings]
