import feature_twin
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import real

import pointsure
from pointsure import PointsureError, PointsureWarning, compute_features
from pointsure.core.threads import use_threads
from pointsure.geometry.feature_names import SITE
from pointsure.geometry.features import Recipe, patch_features
from pointsure.geometry.patch import Patch

MAP_M = np.array([691_234.5, 5_335_678.25, 512.0])


def table(xyz, *arguments, **options):
    features = compute_features(xyz, *arguments, **options)
    return dict(zip(features.names, features.values.T, strict=True))


def corner(seed, size=3000, grid_m=1e-3):
    """A noisy floor and wall with some strays, on a grid so coarse that distances tie."""
    random = np.random.default_rng(seed)
    xyz = random.uniform(0, 1, (size, 3))
    xyz[: size // 2, 2] = random.normal(0, 0.002, size // 2)
    xyz[size // 2 : -20, 0] = random.normal(0, 0.004, size - size // 2 - 20)
    xyz[-5:] *= 60
    return np.unique((xyz / grid_m).round(), axis=0) * grid_m


def lattice(step_m=0.01, side=31):
    return np.c_[np.indices((side, side)).reshape(2, -1).T * step_m, np.zeros(side**2)]


def assert_equals_twin(xyz, rows, **options):
    ours = table(xyz, **options)
    twin = feature_twin.features(xyz, rows, major_axis=bool(options))
    assert list(ours) == list(twin)
    same = ours["OptN"][rows] == twin["OptN"]
    assert same.mean() >= 0.995
    for name, expected in twin.items():
        close = np.isclose(ours[name][rows], expected, rtol=1e-4, atol=1e-4 * abs(expected).mean())
        assert close[same].all(), name


@pytest.mark.parametrize("options", [{}, {"verticality": "major-axis"}])
def test_features_equal_the_twin(options):
    xyz = corner(0)
    assert_equals_twin(xyz, np.r_[0 : len(xyz) : 6, -20:0], **options)


@pytest.mark.parametrize("pair", ["motorcycle", "bunny", "open-space"])
def test_features_of_real_scans_equal_the_twin(pair):
    xyz = pointsure.read(real(f"pairs/{pair}/scan.laz")).xyz
    assert_equals_twin(xyz, np.random.default_rng(0).choice(len(xyz), 200))


def test_a_shift_to_map_coordinates_keeps_k_on_a_real_scan():
    xyz = pointsure.read(real("pairs/motorcycle/scan.laz")).xyz
    assert np.mean(table(xyz, "paper")["OptN"] != table(xyz + MAP_M, "paper")["OptN"]) < 0.001


@given(st.integers(0, 2**32 - 1), st.sampled_from([1e-4, 1e-3, 2e-2]))
def test_order_origin_and_threads_change_nothing(seed, grid_m):
    xyz = corner(seed, 1500, grid_m)
    order = np.random.default_rng(seed).permutation(len(xyz))
    with use_threads(1):
        moved = table(xyz[order] + MAP_M)
    for name, values in table(xyz).items():
        if name not in SITE:
            np.testing.assert_array_equal(moved[name], values[order], name)


def test_a_flat_floor_by_hand():
    centre = {name: values[480] for name, values in table(lattice() + np.r_[0, 0, 2]).items()}
    assert centre["Z_vals"] == 2
    assert centre["frequency_acc_map"] == 25**2
    assert centre["k1_radius_m"] == centre["k4_radius_m"] == pytest.approx(0.01)
    assert centre["k10_radius_m"] == pytest.approx(0.02)
    assert centre["k100_radius_m"] == pytest.approx(0.01 * 32**0.5)
    assert centre["k100_roundness"] == pytest.approx(1, abs=1e-4)
    for name in ("verticality", "scattering", "k30_roughness_m", "delta_z", "skew", "beyond_m"):
        assert centre[name] == pytest.approx(0, abs=1e-6), name


def test_a_point_over_a_wall_by_hand():
    wall = lattice()[:, ::-1].copy()
    wall[480, 0] = 0.005
    point = {name: values[480] for name, values in table(wall).items()}
    # The point pulls the plane of its 101 a 101st of the way towards itself.
    assert point["k100_plane_distance_m"] == pytest.approx(0.005 * 100 / 101)
    assert point["behind_m"] == pytest.approx(0.005)
    assert point["k100_level"] == pytest.approx(0, abs=1e-6)


def test_a_line_has_no_normal():
    line = table(np.outer(np.arange(300), [0.003, 0.004, 0.012]))
    np.testing.assert_allclose(line["linearity"], 1, atol=1e-6)
    np.testing.assert_allclose(line["k1_radius_m"], 0.013, rtol=1e-6)
    assert np.isnan(line["verticality"]).all()


def test_a_pile_of_duplicates_is_flagged_and_spoils_nothing():
    xyz = corner(1)
    piled = table(np.r_[xyz, np.full((5000, 3), -500.0)])
    assert np.isnan(piled["linearity"][len(xyz) :]).all()
    np.testing.assert_array_equal(piled["linearity"][: len(xyz)], table(xyz)["linearity"])


def test_small_clouds_work_or_are_flagged():
    xyz = np.random.default_rng(0).uniform(size=(40, 3)).round(4)
    with pytest.warns(PointsureWarning, match="k stops at 39"):
        assert_equals_twin(xyz, np.arange(40))
    for size in (0, 1, 10):
        with pytest.warns(PointsureWarning, match="NaN"):
            values = table(xyz[:size])["linearity"]
        assert len(values) == np.isnan(values).sum() == size


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.zeros((5, 2)),), "shape"),
        (([[0, 0, np.nan]],), "NaN"),
        (("scan.laz",), "not an array"),
        ((np.zeros((200, 3)), "best"), "choose from paper, full"),
    ],
)
def test_bad_input_is_refused(arguments, cause):
    with pytest.raises(PointsureError, match=cause):
        compute_features(*arguments)


def test_optional_inputs_by_hand():
    """Two passes, a minute and 2 mm apart; the second is brighter."""
    xyz, second = np.r_[lattice(), lattice() + np.r_[0, 0, 0.002]], np.repeat([0, 1], 31**2)
    fields = {"point_source_id": second, "gps_time": 4e8 + 60.0 * second, "intensity": 10 * second}
    recipe = Recipe("paper", inputs=("intensity", "time", "pass"))
    point = dict(zip(recipe.names, patch_features(Patch.of(xyz, fields), recipe)[480], strict=True))
    share = point["pass_k100_share"]
    assert 0.45 < share == point["visit_k100_share"] < 0.57
    assert point["pass_step_m"] == point["visit_step_m"] == pytest.approx(0.002, rel=0.02)
    assert point["intensity_mean"] == -point["intensity_contrast"] == pytest.approx(10 - 10 * share)
    assert point["time_spread_s"] == pytest.approx(60 * (share - share**2) ** 0.5)


@pytest.mark.parametrize("points", [5, 24, 300])
def test_the_fixed_features_alone_equal_those_of_the_full_set(points):
    random = np.random.default_rng(points)
    patch = Patch.of(random.normal(size=(points, 3)), {"point_source_id": np.arange(points) % 2})
    full, fixed = (Recipe(inputs=("pass",), fixed_only=only) for only in (False, True))
    assert fixed.names == full.names[27:]
    np.testing.assert_array_equal(patch_features(patch, fixed), patch_features(patch, full)[:, 27:])
