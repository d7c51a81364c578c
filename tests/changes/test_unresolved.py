"""Simulated epochs whose points cannot tell all that moved, and must not seem to."""

import numpy as np
import pytest
from sites import NOISE_M, ground, inside

import pointsure
from benchmarks.change_scenes import faces
from pointsure.changes.points import UNSEEN
from pointsure.core.cloud import Station
from pointsure.core.transforms import pose_matrix

POINTS = 6000


def view(seed, station_m, south_m, thick_m):
    """What a station sees of the ground, and of a block that is 6 m long and 2 m high."""
    random = np.random.default_rng(seed)
    low_m, size_m = np.array([2, south_m, 0]), np.array([6, thick_m, 2])
    xyz = np.r_[ground(seed, POINTS), low_m + faces(random, size_m, 60, range(3))]
    ends = (np.array([low_m + 0.01, low_m + size_m - 0.01])[:, None] - station_m) / (
        xyz - station_m
    )
    hidden = ends.min(0).max(1) < ends.max(0).min(1).clip(max=1)
    hidden |= inside(xyz, low_m[:2], (low_m + size_m)[:2]) & (xyz[:, 2] < 1)
    return random.normal(xyz[~hidden], NOISE_M)


@pytest.mark.parametrize(("thick_m", "stations"), [(1.2, False), (0.15, False), (1.2, True)])
def test_the_two_sides_of_one_block_are_no_movement(thick_m, stations):
    epochs = []
    for seed, station_m in enumerate([[5, -3, 6], [5, 13, 6]]):
        known = (Station(1, pose=pose_matrix(station_m)),) if stations else ()
        epochs.append(pointsure.Cloud(view(seed, station_m, 4, thick_m), stations=known))
    result = pointsure.change(*epochs)
    assert not result.summary.regions and result.summary.unresolved.two_faced_m2 > 5
    face = inside(result.cloud.xyz, [3, 3], 7) & (abs(result.cloud.xyz[:, 2] - 1) < 0.4)
    assert (result.cloud.fields["change_status"][face] == UNSEEN).mean() > 0.9


def test_a_wall_that_is_seen_twice_from_one_side_has_moved():
    epochs = (view(seed, [5, -3, 1.5], south_m, 0.15) for seed, south_m in enumerate([4, 4.15]))
    summary = pointsure.change(*epochs).summary
    assert summary.regions[0].direction == "north" and not summary.unresolved.two_faced_m2
    assert abs(summary.regions[0].mean_mm) == pytest.approx(150, rel=0.1)


@pytest.mark.parametrize(("apart_m", "order"), [(1.0, 1), (0.4, -1)])
def test_the_ranges_hold_the_cut_and_the_fill_of_furrows(apart_m, order):
    ploughed = ground(1, POINTS)
    ploughed[:, 2] += 0.1 * np.sin(2 * np.pi * ploughed[:, 0] / apart_m) * inside(ploughed, 3, 7)
    summary = pointsure.change(*(ground(0, POINTS), ploughed)[::order]).summary
    volumes, each_m3 = summary.volumes, 16 * 0.1 / np.pi
    assert abs(volumes.cut_m3 - each_m3) < volumes.cut_u95_m3 < 1.5 * each_m3
    assert abs(volumes.fill_m3 - each_m3) < volumes.fill_u95_m3 < 1.5 * each_m3
    assert abs(volumes.net_m3) < volumes.net_u95_m3
    assert summary.unresolved.reshaped_m2 == pytest.approx(16, rel=0.3)


def test_ground_that_the_later_scan_lacks_is_counted():
    after = ground(1, POINTS)
    summary = pointsure.change(ground(0, POINTS), after[~inside(after, 2, 7)]).summary
    assert not summary.regions and 18 < summary.unresolved.lost_m2 < 25


def test_a_bush_that_one_scan_saw_through_may_have_no_volume():
    def bush(seed, points):
        random = np.random.default_rng(seed)
        ways = random.normal(size=(points, 3))
        ways[:, 2] = abs(ways[:, 2])
        radii_m = random.uniform(0.7, 1.2, points) / np.linalg.norm(ways, axis=1)
        return ways * radii_m[:, None] + [5, 5, 0]

    after = ground(1, POINTS)
    after = np.r_[after[np.hypot(*(after[:, :2] - 5).T) > 1.2], bush(1, 1000)]
    summary = pointsure.change(np.r_[ground(0, POINTS), bush(0, 200)], after).summary
    assert summary.regions and all(region.leaves for region in summary.regions)
    assert summary.volumes.fill_m3 < summary.volumes.fill_u95_m3
