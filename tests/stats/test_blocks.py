import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

from pointsure import BlockKFold, PointsureError
from pointsure.stats.blocks import Blocks, split_regions


@given(st.integers(0, 99), st.integers(2, 7))
def test_folds_part_the_points_and_no_block(seed, count):
    xyz = np.random.default_rng(seed).uniform(0, 30, (3000, 3)) + np.array([5e5, 5e6, 0])
    cells = np.floor((xyz[:, :2] - xyz[:, :2].min(0)) / 3) @ [1, 100]
    splits = list(BlockKFold(count, seed=seed).split(xyz))
    assert np.array_equal(np.sort(np.concatenate([test for _, test in splits])), np.arange(3000))
    for train, test in splits:
        assert not set(cells[train]) & set(cells[test])
        assert len(test) == pytest.approx(3000 / count, rel=0.15)


def test_as_a_cv_it_denies_a_score_to_memory():
    random = np.random.default_rng(0)
    xyz = random.uniform(0, 30, (5000, 3)) * [1, 1, 0]
    target = random.normal(size=(10, 10))[tuple((xyz[:, :2] // 3).astype(int).T)]
    model = KNeighborsRegressor(1)
    assert cross_val_score(model, xyz, target, cv=KFold(shuffle=True, random_state=0)).mean() > 0.6
    assert cross_val_score(model, xyz, target, cv=BlockKFold(xyz_m=xyz)).mean() < 0


def test_blocks_shrink_on_a_small_site_whatever_its_strays():
    random = np.random.default_rng(0)
    xyz = np.r_[random.uniform(0, 0.2, (10_000, 3)), random.uniform(-500, 500, (60, 3))]
    assert 50 <= len(np.unique(Blocks.over(xyz).of(xyz[:10_000]))) <= 81


def test_regions_are_quadrants():
    xyz = np.random.default_rng(0).uniform(0, 1, (4000, 3)) * [12, 10, 3]
    regions = split_regions(xyz)
    assert np.bincount(regions).tolist() == [1000] * 4
    assert np.mean(regions == 2 * (xyz[:, 0] > 6) + (xyz[:, 1] > 5)) > 0.95


@pytest.mark.parametrize("rows", [np.zeros((50, 27)), np.zeros((50, 3))])
def test_features_or_one_spot_are_no_ground_plan(rows):
    with pytest.raises(PointsureError):
        list(BlockKFold().split(rows))
