"""The kernels of the passes, each against a plain twin."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rooms import box, sheet
from scipy.spatial.transform import Rotation

from pointsure.evidence.passes import motion, noise, ties
from pointsure.evidence.passes.solving import graph
from pointsure.evidence.passes.windows import WEEK_S, Windows
from pointsure.geometry.cells import tilted_keys
from pointsure.geometry.hashing import number_pairs

SEEDS = st.integers(0, 2**16)
LATTICE = Rotation.from_quat([1, 2, 4, 8]).as_matrix()


def plain_cells(xyz_m, size_m):
    return np.unique(np.floor(xyz_m @ LATTICE.T / size_m + 0.37), axis=0, return_inverse=True)[1]


def tied(seed, count=3):
    """Passes of one room, each with its own shift, and their ties."""
    random = np.random.default_rng(seed)
    xyz_m = box(random, 3000)[0]
    windows = random.integers(0, count, len(xyz_m)).astype(np.int32)
    xyz_m += random.normal(0, 0.002, xyz_m.shape) + random.normal(0, 0.01, (count, 3))[windows]
    bodies = motion.Bodies.of(xyz_m, windows, count, 0.1)
    unknown = np.full((count, 3), np.nan)
    views = ties.Views(np.arange(count, dtype=np.int32), unknown, 0 * unknown, bodies.covariance_m2)
    keys = tilted_keys(xyz_m, 1.0)
    return xyz_m, windows, ties.find_ties(xyz_m, 0 * xyz_m, windows, keys, 1.0, views, 0.002)


@given(SEEDS)
def test_moves_are_rotations_blended_between_windows(seed):
    random = np.random.default_rng(seed)
    twists, centres_m, xyz_m = (
        random.normal(0, s, n) for s, n in [(0.01, (2, 6)), (5, (2, 3)), (5, (9, 3))]
    )
    shares = np.r_[0, 1, random.random(6), np.nan]
    first, second = (
        Rotation.from_rotvec(twist[3:]).apply(xyz_m - centre) - (xyz_m - centre)
        + twist[:3] + np.cross(twist[3:], centre)
        for twist, centre in zip(twists, centres_m, strict=True)
    )  # fmt: skip
    plain = np.nan_to_num(first + shares[:, None] * (second - first))
    found = motion.moves_at(motion.as_matrices(twists, centres_m), xyz_m, shares)
    np.testing.assert_allclose(found, plain, atol=1e-12)


def test_a_tie_is_the_gap_between_two_means_along_the_pooled_normal():
    xyz_m, windows, (planes, gaps) = tied(0)
    numbers = plain_cells(xyz_m, 1.0)
    centres_m = np.array([xyz_m[numbers == n].mean(0) for n in range(numbers.max() + 1)])
    assert len(gaps.plane) > 100
    for plane, first, second, gap_m in zip(*gaps[:4], strict=True):
        own = numbers == np.linalg.norm(centres_m - planes.centre_m[plane], axis=1).argmin()
        means_m = {n: xyz_m[own & (windows == n)].mean(0) for n in set(windows[own])}
        normal = np.linalg.svd(xyz_m[own] - [means_m[n] for n in windows[own]])[2][2]
        plain_m = (means_m[first] - means_m[second]) @ normal * normal
        np.testing.assert_allclose(gap_m * planes.normal[plane], plain_m, atol=1e-9)


def test_the_sparse_solver_agrees_with_dense_least_squares():
    count = 5
    planes, gaps = tied(1, count)[2]
    planes, weights = planes._replace(tilt=0 * planes.tilt), 1 / gaps.variance_m2
    edges, first, second = number_pairs(gaps.first, gaps.second)
    sums = np.zeros((len(first), 6, 6), complex), np.zeros((count, 6))
    graph.sum_ties(planes, gaps, gaps.gap_m, weights, edges, sums)
    own, links = np.tile(1e6 * np.eye(6, dtype=complex), (count, 1, 1)), np.zeros((count - 1, 6, 6))
    start = np.zeros((2, count, 6), complex)
    twists = (
        graph.Graph(first, second, *sums).solve(links, own, np.zeros((count, 6)), start).real.sum(0)
    )

    slopes = np.c_[planes.normal, np.cross(planes.centre_m, planes.normal)][gaps.plane]
    signs = np.eye(count)[gaps.first] - np.eye(count)[gaps.second]
    design = (signs[:, :, None] * slopes[:, None, :]).reshape(len(signs), -1)
    matrix = design.T * weights @ design + 1e6 * np.eye(6 * count)
    plain = np.linalg.solve(matrix, -design.T @ (weights * gaps.gap_m))
    np.testing.assert_allclose(twists.ravel(), plain, atol=2e-5)
    ties.closing(planes, gaps, twists, change_m := np.empty(len(weights)))
    np.testing.assert_allclose(change_m, design @ twists.ravel(), atol=1e-12)


def test_noise_is_the_scatter_of_one_pass_about_its_plane():
    random = np.random.default_rng(0)
    xyz_m = sheet(random, 3000, [0, 0, 0], [4, 0, 1], [0, 4, 0])[0]
    tracks = random.integers(0, 2, len(xyz_m)).astype(np.int32)
    xyz_m[:, 2] += random.normal(0, 0.003, len(xyz_m)) + 0.05 * tracks
    search = noise.Search(1.0, 1.0, 24)
    found = noise.find_noise(xyz_m, 0 * xyz_m, tracks, tracks, np.full(2, 0.004), search)
    groups, flat = 2 * plain_cells(xyz_m, 1.0) + tracks, ~np.isnan(found.normal[:, 0])
    assert flat.mean() > 0.8
    for group in set(groups[flat]):
        own = xyz_m[groups == group]
        plain_m = np.linalg.svd(own - own.mean(0))[1][2] / np.sqrt(len(own) - 3)
        np.testing.assert_allclose(found.noise_m[groups == group], plain_m, 1e-5)


@given(SEEDS, st.sampled_from([0, 3e8, WEEK_S - 40]))
def test_windows_follow_time_through_a_new_week(seed, start_s):
    elapsed_s = np.sort(np.random.default_rng(seed).uniform(0, 100, 2000))
    times = start_s + elapsed_s if start_s > WEEK_S else (start_s + elapsed_s) % WEEK_S
    positions = Windows.plan(None, None, times, 20).locate(None, times)
    assert (np.diff(positions) >= 0).all()
    np.testing.assert_allclose(np.bincount(np.rint(positions).astype(int)), 100, atol=50)
