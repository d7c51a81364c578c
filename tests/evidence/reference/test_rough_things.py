"""With half a reference, rough, curved and branching things keep their worst points."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from trunks import Trunk

import pointsure
from pointsure.core.fields import MATCHED, OUT_OF_REACH, UNSEEN
from pointsure.evidence.model.sample import doubt_limit_mm, draw
from pointsure.evidence.model.settings import ModelSettings
from pointsure.geometry.patch import Patch

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

NOISY = {"noise_m": 0.016, "drift_m": 0.02, "mixed_share": 0.06}
TRUNKS = {
    "short": (Trunk(0.15, 0.5, branches=1), 30_000),
    "bushy": (Trunk(0.12, 0.8, branches=14), 40_000),
    "tall and sparse": (Trunk(0.3, 3, bark_m=0.012), 15_000),
}
CUTS = {
    "lower half": lambda xyz, height_m: xyz[:, 2] < height_m / 2,
    "one side": lambda xyz, height_m: xyz[:, 0] > 0,
    "not convex": lambda xyz, height_m: (xyz[:, 1] > 0) | (xyz[:, 2] < height_m / 4),
}


def pair(trunk, points, **errors):
    """Both clouds are cropped to the trunk's height. The truth is the whole reference's."""
    scan, whole = (
        xyz[(xyz[:, 2] > 0) & (xyz[:, 2] < trunk.height_m)]
        for xyz in (trunk.scan(points, **errors), trunk.reference(2 * points))
    )
    return scan, whole, 1000 * KDTree(whole).query(scan)[0]


@pytest.mark.parametrize("cut", CUTS.values(), ids=CUTS)
@pytest.mark.parametrize(("trunk", "points"), TRUNKS.values(), ids=TRUNKS)
def test_the_covered_half_keeps_its_tail(trunk, points, cut):
    scan, whole, true_mm = pair(trunk, points, **NOISY)
    covered = cut(scan, trunk.height_m)
    fields = pointsure.distance(scan, whole[cut(whole, trunk.height_m)]).cloud.fields
    assert np.mean(fields["unmatched"][covered] != MATCHED) < 0.06
    expected_mm = np.percentile(true_mm[covered], 95)
    assert np.nanpercentile(fields["c2c_mm"], 95) == pytest.approx(expected_mm, rel=0.08)


def test_the_bound_holds_on_the_other_half_of_a_drifting_trunk():
    trunk = Trunk(0.25, 1, bark_m=0.01, branches=0)
    scan, whole, true_mm = pair(trunk, 40_000, noise_m=0.005, drift_m=0.04)
    model = pointsure.ErrorModel(sample_points=9000).fit(scan, whole[whole[:, 2] < 0.5])
    covers = true_mm <= model.predict(scan).fields["error_p95_mm"]
    assert covers[scan[:, 2] > 0.5].mean() > 0.94


def test_a_branch_that_the_reference_missed_is_no_error():
    scan, reference = Trunk().scan(40_000, 0.002), Trunk(branches=0).reference(80_000)
    status = pointsure.distance(scan, reference).cloud.fields["unmatched"]
    from_axis_m = np.hypot(*scan[:, :2].T)
    assert (status[from_axis_m > 0.3] != MATCHED).all()
    assert np.mean(status[from_axis_m < 0.22] == MATCHED) > 0.98


def test_tiles_do_not_change_which_points_are_noise():
    scan, whole, _ = pair(*TRUNKS["short"], **NOISY)
    one, many = (
        pointsure.distance(scan, whole[whole[:, 0] > 0], **options).cloud.fields["unmatched"]
        for options in ({}, {"tile_points": 5000})
    )
    np.testing.assert_array_equal(one, many)


def test_a_model_learns_from_unseen_points_only_within_the_tail_of_the_errors():
    status = np.repeat([MATCHED, UNSEEN, UNSEEN, OUT_OF_REACH], 100).astype(np.uint8)
    distance_mm = np.repeat([10, -25, 150, 20], 100).astype(np.float32)
    patch = Patch.of(np.random.default_rng(0).random((400, 3)))
    patch.known.update(status=status, distance_mm=distance_mm)
    drawn = draw(
        ModelSettings(feature_cell_m=0.1), 1, patch, doubt_mm=doubt_limit_mm([patch.known])
    )
    assert sorted(drawn["distance_mm"]) == [10] * 100 + [25] * 100
