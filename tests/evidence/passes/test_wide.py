"""The parts of the search for wide drift, and of the uncertainty, against plain twins."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rooms import sheet

from pointsure.evidence.passes import motion
from pointsure.evidence.passes.doubt import Doubt
from pointsure.evidence.passes.wide.network import Link, solve_network
from pointsure.geometry.groups import first_rows
from pointsure.geometry.rays import Discs, Rays
from pointsure.geometry.rigid import as_poses

SEEDS = st.integers(0, 2**16)


@given(SEEDS)
def test_moves_compose_and_turn_back_into_twists(seed):
    random = np.random.default_rng(seed)
    twists, centres_m = random.normal(0, 0.3, (2, 1, 6)), random.normal(0, 5, (1, 3))
    first, second = (motion.as_matrices(each, centres_m) for each in twists)
    np.testing.assert_allclose(motion.as_twists(first, centres_m), twists[0], atol=1e-9)
    xyz_m, own = random.normal(0, 5, (4, 3)), np.zeros(4)
    once_m = xyz_m + motion.moves_at(first, xyz_m, own)
    both_m = xyz_m + motion.moves_at(motion.composed(second, first), xyz_m, own)
    np.testing.assert_allclose(both_m, once_m + motion.moves_at(second, once_m, own), atol=1e-9)


@given(SEEDS)
def test_sigma_is_the_root_mean_square_of_the_drawn_errors(seed):
    random = np.random.default_rng(seed)
    twists, xyz_m = random.normal(0, 0.01, (9, 2, 6)), random.normal(0, 20, (6, 3))
    windows = random.integers(0, 2, 6)
    errors_m = twists[:, windows, :3] + np.cross(twists[:, windows, 3:], xyz_m)
    plain_m = np.sqrt((errors_m**2).sum(2).mean(0) + 0.002**2)
    doubt = Doubt.of(motion.as_small_matrices(twists), np.full(2, 0.002), np.ones(2, bool))
    np.testing.assert_allclose(doubt.sigma_m(xyz_m, windows.astype(float)), plain_m)


@given(SEEDS)
def test_a_network_of_true_links_gives_the_true_poses(seed):
    random, count = np.random.default_rng(seed), 6
    centres_m = random.normal(0, 10, (count, 3))
    true = as_poses(random.normal(0, 1, (count, 6)) * np.repeat([2, 0.1], 3), centres_m)
    true[0], pairs = np.eye(4), [(n, (n + 1) % count) for n in range(count)]
    links = [Link.of(a, b, true[[a, b]], centres_m[a], 10 * np.eye(6)) for a, b in pairs]
    found = solve_network(
        links, np.tile(np.eye(4), (count, 1, 1)), centres_m, np.arange(count) == 0
    )
    np.testing.assert_allclose(found, true, atol=1e-6)


@given(st.sampled_from([1.0, 2.5, 3.98, 4.0, 4.5, 9.0]))
def test_rays_to_a_wall_refute_what_is_before_it_and_say_nothing_of_what_is_behind(x_m):
    wall_m = sheet(np.random.default_rng(0), 3000, [4, -3, -3], [0, 6, 0], [0, 0, 6])[0]
    rays = Rays.numbered(wall_m, np.zeros((1, 3)), np.zeros(len(wall_m), np.int32))
    disc = Discs(np.array([[x_m, 0.1, 0.2]]), np.array([[1.0, 0, 0]]), np.array([0.2]))
    (confirmed,), (depth_m,) = rays.meet_discs(disc, np.zeros(1, np.int32), 0.05)
    assert confirmed == (abs(x_m - 4) < 0.05)
    np.testing.assert_allclose(depth_m, (4 - x_m) * (x_m < 3.9))


@given(st.lists(st.integers(0, 4), max_size=30), st.integers(1, 5))
def test_the_first_rows_of_each_group(groups, most):
    plain = [row for n in range(5) for row in np.flatnonzero(np.equal(groups, n))[:most]]
    assert first_rows(np.array(groups, np.int32), 5, most).tolist() == plain
