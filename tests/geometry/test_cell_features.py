import feature_twin
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pointsure.core.threads import use_threads
from pointsure.geometry.cell_features import NEAR_NEIGHBOURS, suitable_side_m, visit_cell_features
from pointsure.geometry.feature_names import CELLS
from pointsure.geometry.index import PointIndex
from pointsure.geometry.patch import Patch
from pointsure.geometry.tree import build_tree, snapped

MAP_M = np.array([691_234.5, 5_335_678.25, 512.0])


def corner(seed, size=3000):
    """A noisy floor and wall."""
    random = np.random.default_rng(seed)
    xyz = random.uniform(0, 1, (size, 3))
    xyz[: size // 2, 2] = random.normal(0, 0.002, size // 2)
    xyz[size // 2 :, 0] = random.normal(0, 0.004, size - size // 2)
    return snapped(xyz)


def values_of(patch, side_m=0.1):
    values = np.empty((patch.size, len(CELLS)), np.float32)
    visit_cell_features(patch, side_m, values.__setitem__)
    return values


def table(xyz, side_m=0.1):
    return dict(zip(CELLS, values_of(Patch.of(xyz), side_m).T, strict=True))


@pytest.mark.parametrize("origin_m", [np.zeros(3), MAP_M])
def test_they_equal_the_twin(origin_m):
    xyz, rows = corner(0) + origin_m, np.arange(0, 3000, 20)
    ours, twin = table(xyz), feature_twin.cell_features(xyz, rows, 0.1)
    assert list(ours) == list(twin)
    for name, expected in twin.items():
        np.testing.assert_allclose(
            ours[name][rows], expected, rtol=1e-3, atol=1e-3 * abs(expected).mean(), err_msg=name
        )


@settings(max_examples=10)
@given(st.integers(0, 1000), st.integers(2, 5), st.sampled_from([0.02, 0.1, 3.0]))
def test_tiles_threads_and_order_change_no_bit(seed, tiles, side_m):
    xyz = corner(seed)
    xyz[-5:] *= 60
    parts = np.array_split(np.argsort(xyz[:, seed % 3]), tiles)
    whole = PointIndex.of(*(build_tree(xyz[rows]) for rows in parts))
    with use_threads(1):
        expected = values_of(Patch.of(xyz), side_m)
    for number, rows in enumerate(parts):
        patch = Patch.around(whole, number, lambda _: {}, neighbours=NEAR_NEIGHBOURS)
        np.testing.assert_array_equal(values_of(patch, side_m), expected[rows])


def test_the_roughness_is_the_noise_whatever_the_density():
    random = np.random.default_rng(0)
    for size in (3000, 30_000):
        xyz = np.c_[random.uniform(0, 1, (size, 2)), random.normal(0, 0.003, size)]
        assert np.median(table(xyz)["cell_roughness_m"]) == pytest.approx(0.003, rel=0.03)


def test_a_lone_point_and_a_pile_have_no_plane():
    found = table(np.r_[corner(0), [[9, 9, 9]], np.full((40, 3), -7.0)])
    for name in ("cell_plane_distance_m", "wide_curvature", "k10_beyond_m", "k10_spread_m"):
        assert np.isnan(found[name][3000:]).all()
        assert np.isfinite(found[name][:3000]).all()


def test_ten_points_have_no_features():
    assert np.isnan(values_of(Patch.of(corner(0)[:10]))).all()


def test_the_side_follows_the_spacing():
    sides_m = [suitable_side_m(Patch.of(scale * corner(0)).whole) for scale in (1, 8)]
    assert sides_m[1] == pytest.approx(8 * sides_m[0])
    assert suitable_side_m(Patch.of(corner(0).repeat(12, 0)).whole) == sides_m[0]
    points = (sides_m[0] / np.median(table(corner(0), sides_m[0])["cell_spacing_m"])) ** 2
    assert 40 < points < 120
