"""Planes and rigid motions, each against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pointsure.evidence.reference.gauge import distances_from_faces_m
from pointsure.geometry import rigid
from pointsure.geometry.planes import fit_planes, principal_axes

SEEDS = st.integers(0, 2**16)


@given(SEEDS, st.booleans(), st.sampled_from([1e-4, 0.2, 0.9]))
def test_a_plane_is_numpys(seed, weighted, thickness):
    random = np.random.default_rng(seed)
    turn = Rotation.random(random_state=seed).as_matrix()
    around_m = random.normal(3, [2, 1, thickness], (20, 16, 3)) @ turn
    weights = random.integers(0, 5, (20, 16)) if weighted else np.ones((20, 16))
    planes = fit_planes(around_m, weights if weighted else None)
    for row, (points_m, own) in enumerate(zip(around_m, weights, strict=True)):
        values, vectors = np.linalg.eigh(np.cov(points_m.T, aweights=own, bias=True))
        count = np.count_nonzero(own)
        assert planes.centroid_m[row] == pytest.approx(np.average(points_m, 0, own))
        assert planes.variances_m2[row] == pytest.approx(values[::-1] * count / (count - 1))
        assert planes.scatter_m[row] == pytest.approx(values[0] ** 0.5)
        assert abs(planes.normals[row] @ vectors[:, 0]) == pytest.approx(1, abs=1e-12)
        assert planes.flat[row] == (values[0] < 0.09 * values[1])
    plain = np.linalg.svd(around_m[0] - around_m[0].mean(0))[2]
    assert abs(principal_axes(around_m[0]) @ plain.T) == pytest.approx(np.eye(3), abs=1e-9)


def test_a_line_or_a_spot_is_not_flat_and_is_measured_straight_across():
    line_m, spot_m = np.c_[np.arange(8.0), np.full((8, 2), [3, 4])], np.full((8, 3), [0, 2.0, 0])
    planes = fit_planes(np.array([line_m, spot_m]))
    assert not planes.flat.any()
    assert planes.normals == pytest.approx(np.array([[0, 0.6, 0.8], [0, 1, 0]]))


@given(SEEDS)
def test_the_face_at_an_edge_is_numpys(seed):
    random = np.random.default_rng(seed)
    around_m = random.uniform(0, 1, (50, 16, 3)) * np.where(
        random.random((50, 16, 1)) < 0.6, [1, 1, 0], [0, 1, 1]
    )
    around_m += random.normal(0, 0.004, around_m.shape) - [0.3, 0.3, 0.1]
    ring_m, arms_m = random.uniform(0.1, 0.9, 50), around_m - around_m[:, :1]
    first, second = np.triu_indices(5, 1)
    crosses = np.cross(arms_m[:, first + 1], arms_m[:, second + 1])
    sizes, thin_m = np.linalg.norm(crosses, axis=2), 0.012 + 0.01 * ring_m
    normals = crosses / sizes[..., None]
    counts = (abs(normals @ arms_m.mT) <= thin_m[:, None, None]).sum(2) * (
        sizes >= (ring_m[:, None] / 3) ** 2
    )
    plain_m = abs((normals[range(50), counts.argmax(1)] * around_m[:, 0]).sum(1))
    near = np.linalg.norm(around_m[:, 0], axis=1) <= ring_m
    plain_m[~(near & (counts.max(1) >= 7) & (thin_m < ring_m / 10))] = np.nan
    assert np.isfinite(plain_m).any()
    np.testing.assert_allclose(distances_from_faces_m(around_m, ring_m, 0.004), plain_m, atol=1e-12)


@given(SEEDS, st.sampled_from([None, 0.01]))
def test_a_motion_and_its_covariance_are_those_of_least_squares(seed, prior):
    random = np.random.default_rng(seed)
    slopes, gaps_m, weights = (
        random.normal(size=(40, 6)),
        random.normal(size=40),
        random.uniform(1, 9e4, (2, 40)),
    )
    fits = rigid.fit_motion(slopes, gaps_m, weights, prior=prior)
    for motion, covariance, own in zip(fits.motion, fits.covariance, weights, strict=True):
        solver = np.linalg.pinv(np.r_[slopes * own[:, None] ** 0.5, np.eye(6) / (prior or np.inf)])
        assert motion == pytest.approx(solver @ np.r_[gaps_m * own**0.5, np.zeros(6)])
        assert covariance == pytest.approx(solver @ solver.T)


@pytest.mark.parametrize("rule", [{"prior": 0.01}, {"least_gain": 100}, {"least_share": 0.05}])
def test_a_floor_leaves_the_slides_and_the_heading_free(rule):
    random = np.random.default_rng(0)
    arms_m, normals = (
        random.uniform(-2, 2, (500, 3)) * [1, 1, 0],
        random.normal([0, 0, 1], 0.001, (500, 3)),
    )
    slopes = rigid.slopes_along(arms_m, normals)
    fit = rigid.fit_motion(slopes, slopes @ [0.01, 0.01, 0.003, 0.001, -0.002, 0.01], 1e5, **rule)
    assert fit.motion == pytest.approx([0, 0, 0.003, 0.001, -0.002, 0], abs=2e-4)
    assert (fit.free**2).sum(0) == pytest.approx([1, 1, 0, 0, 0, 1], abs=1e-4)
    assert (fit.fixed**2).sum(0) == pytest.approx([0, 0, 1, 1, 1, 0], abs=1e-4)


def test_a_prior_of_zero_holds_its_part():
    fit = rigid.fit_motion(np.eye(3)[:2], np.ones(2), 1e6, prior=np.array([1, 0, 1]))
    assert fit.motion == pytest.approx([1, 0, 0], abs=1e-5)
    assert abs(fit.free) == pytest.approx(np.array([[0, 0, 1]]))


@given(SEEDS)
def test_slopes_moves_and_poses_agree_for_a_small_motion(seed):
    random = np.random.default_rng(seed)
    motion, centre_m, arms_m = (
        random.normal(0, 1e-5, 6),
        random.normal(0, 9, 3),
        random.normal(0, 3, (9, 3)),
    )
    plain_m = Rotation.from_rotvec(motion[3:]).apply(arms_m) - arms_m + motion[:3]
    at_radius = motion * [1, 1, 1, 4, 4, 4]
    pose = rigid.as_poses(at_radius, centre_m, 4)
    assert rigid.moved(pose, centre_m + arms_m) - centre_m - arms_m == pytest.approx(
        plain_m, abs=1e-12
    )
    assert rigid.moves_of(motion, arms_m) == pytest.approx(plain_m, abs=1e-8)
    assert rigid.slopes_in_space(arms_m, 4) @ at_radius == pytest.approx(plain_m, abs=1e-8)


@given(SEEDS)
def test_a_pose_is_recovered_from_its_pairs(seed):
    random = np.random.default_rng(seed)
    pose = rigid.poses_of(Rotation.random(random_state=seed).as_matrix(), random.normal(0, 9, 3))
    xyz = random.normal(size=(3, 3))
    after = rigid.moved(pose, xyz)
    assert rigid.fit_poses(xyz, after, np.ones((1, 3)))[0] == pytest.approx(pose, abs=1e-6)
    plain = np.sqrt(((after - xyz) ** 2).sum(1).mean())
    assert rigid.separation_m(pose, np.eye(4), xyz) == pytest.approx(plain)


def test_halfway_between_two_poses_is_half_the_turn_and_half_the_shift():
    turns = Rotation.from_rotvec(np.outer([0.2, 0.6, 0.4], [0, 0, 1])).as_matrix()
    one, other, middle = rigid.poses_of(turns, np.outer([1.0, 3, 2], [1, 2, 3]))
    assert rigid.halfway(one[None], other)[0] == pytest.approx(middle)
