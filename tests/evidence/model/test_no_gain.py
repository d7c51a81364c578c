"""A model that is no better than a constant becomes one, and says so."""

import numpy as np
import pytest
from moved_room import moved_room

import pointsure
from pointsure.evidence.model.learning.shrinkage import error_weight
from pointsure.evidence.model.validation import caution_for
from pointsure.reporting.terminal import describe

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")


@pytest.fixture(scope="module")
def room():
    return moved_room(4, 30_000, 0.2, (0.05, 0.5))


def test_moved_furniture_gives_a_constant_that_chooses_no_region(room, tmp_path):
    scan, reference = room
    west = reference[reference[:, 0] < 9]
    result = pointsure.assess(scan, reference=west, tolerance_mm=20, sample_points=3000)
    summary, fields = result.summary, result.cloud.fields
    assert (summary.training.error_weight, summary.training.bound_weight) == (0, 0)
    measured = ~np.isnan(fields["c2c_mm"])
    bounds_mm = np.quantile(fields["error_p95_mm"][~measured], [0.05, 0.5, 0.9])
    assert np.ptp(fields["error_mm"]) == 0 and np.ptp(bounds_mm) < 0.02 * bounds_mm[1]
    covered = fields["c2c_mm"][measured] <= bounds_mm[1]
    assert covered.mean() == pytest.approx(0.95, abs=0.01)
    assert bounds_mm[1] > 20
    assert {region.basis for region in summary.regions} == {"measured"}
    assert "weak" in describe(summary)
    assert summary.training.caution in summary.run.warnings
    result.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index(summary.training.caution) < page.index('id="contents"')


def test_validation_is_never_much_worse_than_the_constant(room):
    options = {"sample_points": 3000, "folds": 3, "preset": "fast"}
    summary = pointsure.validate(room[0], reference=room[1], **options).summary
    assert summary.metrics["pinball_ratio"].mean <= 1.02
    assert summary.metrics["r2"].mean > summary.constant["r2"].mean - 0.005
    assert caution_for(summary.metrics, summary.constant) in summary.run.warnings


def test_a_gain_counts_only_if_many_blocks_show_it():
    random, blocks = np.random.default_rng(0), np.arange(5000) // 100
    distance_mm = random.uniform(0, 10, 5000)
    assert error_weight(distance_mm, distance_mm + random.normal(0, 2, 5000), blocks) == 1
    one_block = np.where(blocks == 0, distance_mm, distance_mm.mean())
    assert error_weight(distance_mm, one_block, blocks) == pytest.approx(0, abs=1e-6)
