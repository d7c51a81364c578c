"""Verdicts by a model on simulated scans that differ from its own. benchmarks/ has the sweep."""

from dataclasses import replace

import numpy as np
import pytest
from designs import box, write_obj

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
    manifest = {"kind": "error", "training": {}, "matching": {}, "settings": vars(model.settings)}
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


def tripod_scan(columns, rows, noise_m):
    """A bare room, and each point's true error. With few rows, the points lie in lines."""
    across, up = np.meshgrid(np.arange(columns) * 2 * np.pi / columns, np.linspace(-1, 1.5, rows))
    across, up, origin_m = across.ravel() + 0.001, up.ravel() + 0.001, np.array([3, 3, 1.5])
    beams = np.c_[np.cos(across) * np.cos(up), np.sin(across) * np.cos(up), np.sin(up)]
    ranges_m = (np.where(beams > 0, [12, 8, 3], 0) - origin_m) / beams
    errors_m = np.random.default_rng(rows).normal(0, noise_m, len(beams))
    squarely = beams[np.arange(len(beams)), ranges_m.argmin(1)]
    return origin_m + beams * (ranges_m.min(1) + errors_m)[:, None], 1000 * abs(errors_m * squarely)


@pytest.mark.parametrize("features", ["cells", "full"])
def test_scan_lines_do_not_hide_a_scans_noise(features, tmp_path):
    room = write_obj(tmp_path / "room.obj", [box("Room", (0, 0, 0), (12, 8, 3))])
    options = {"features": features, "sample_points": 3000, "passes": "none"}
    path = tmp_path / "m.zip"
    pointsure.assess(tripod_scan(250, 100, 0.003)[0], reference=room, save_model=path, **options)
    model = ErrorModel.load(path)._fitted()
    for columns, rows in (500, 50), (700, 36), (1000, 25):
        xyz_m, truth_mm = tripod_scan(columns, rows, 0.006)
        found = model.estimator.estimate_patch(Patch.of(xyz_m))
        (shown,) = judge(model, found, np.quantile(truth_mm, [0.85]))
        assert shown.least <= 0.85 <= shown.most
    xyz_m, truth_mm = tripod_scan(500, 200, 0.003)
    dense = pointsure.assess(xyz_m, model=path, tolerance_mm=10, accuracy="local", passes="none")
    assert dense.summary.applicability.most_factor < 1.6


def test_the_shift_is_that_of_the_part_without_a_reference():
    xyz_m, truth_mm = noisy_scan(60_000, 2, east_of_m=7.5)
    options = {"tolerance_mm": float(np.quantile(truth_mm, 0.944)), "sample_points": 3000}
    options["passes"] = "none"
    summary = pointsure.assess(xyz_m, reference=Hall(1).reference(600_000), **options).summary
    assert summary.applicability.noise_ratio < 1.6 < 2 < summary.applicability.most_factor
    assert "pass" not in summary.verdict.results.values()
    assert "widened" in [each.code for each in summary.verdict.findings]
