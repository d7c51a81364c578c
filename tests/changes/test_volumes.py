"""The regions of simulated changes: their kind, their volume, their way and their rank."""

import re

import numpy as np
import pytest
from sites import MAP_M, NOISE_M, ground, inside, raised

import pointsure
from benchmarks.change_scenes import box, faces, trench
from pointsure.changes.points import MEASURED
from pointsure.core.words import direction_of
from pointsure.reporting.terminal import describe


def only_region(*epochs, **options):
    (region,) = pointsure.change(*epochs, **options).summary.regions
    return region


def assert_volume(region, volume_m3, widest=0.2):
    assert abs(region.volume_m3 - volume_m3) < region.volume_u95_m3 < widest * abs(volume_m3)


def sides(low, size_m):
    random = np.random.default_rng(2)
    return random.normal(faces(random, np.array(size_m), 100, (0, 1)) + np.r_[low, 0], NOISE_M)


@pytest.mark.parametrize("height_m", [0.02, -0.3, 1.0])
def test_a_step_has_its_area_and_volume(height_m):
    result = pointsure.change(ground(0) + MAP_M, raised(ground(1), 2, 6, height_m) + MAP_M)
    (region,) = result.summary.regions
    assert region.area_m2 == pytest.approx(16, rel=0.1)
    assert_volume(region, 16 * height_m)
    assert not region.partial
    np.testing.assert_allclose(region.centre - MAP_M, [4, 4, height_m], atol=0.1)
    np.testing.assert_allclose(region.vector_mm, [0, 0, 1000 * height_m], atol=100 * abs(height_m))
    assert np.count_nonzero(result.cloud.fields["change_region"] == 1) == region.points


def heap(slope):
    """A cone with a radius of 3 m."""
    xyz = ground(1)
    return xyz + np.outer((3 - np.hypot(*(xyz[:, :2] - 5).T)).clip(0), [0, 0, slope])


@pytest.mark.parametrize(
    ("slope", "sign", "depth_m"), [(0.75, 1, None), (0.75, -1, None), (0.75, 1, 5), (-1.3, 1, None)]
)
def test_a_heap_or_a_steep_pit_has_its_volume_whether_it_came_or_went(slope, sign, depth_m):
    region = only_region(*(ground(0), heap(slope))[::sign], max_depth_m=depth_m)
    volume_m3 = sign * np.pi * 3**2 * 3 * slope / 3
    assert abs(region.volume_m3 - volume_m3) < min(region.volume_u95_m3, 0.03 * abs(volume_m3))
    assert (region.kind, region.partial) == ("moved", False)
    assert region.area_m2 == pytest.approx(np.pi * 3**2, rel=0.1)


@pytest.mark.parametrize(("width_m", "walls"), [(2, False), (2, True), (0.9, False)])
def test_a_trench_deeper_than_the_cylinders_reach_has_its_volume(width_m, walls):
    after = raised(ground(1), [4, 2], [4 + width_m, 8], -3)
    after = np.r_[after, sides([4, 2], [width_m, 6, -3])] if walls else after
    result = pointsure.change(ground(0), after)
    (region,) = result.summary.regions
    assert result.summary.scales.max_depth_m < 3
    assert (region.kind, region.direction, region.fill_m3) == ("moved", "down", 0)
    assert_volume(region, -18 * width_m, widest=0.3)
    floor = inside(after, [4.4, 2.6], [3.6 + width_m, 7.4])
    assert (result.cloud.fields["change_status"][floor] == MEASURED).mean() > 0.5
    assert np.nanmedian(result.cloud.fields["change_mm"][floor]) == pytest.approx(-3000, abs=10)


def test_the_range_allows_for_a_floor_that_lay_in_shadow():
    after = raised(ground(1), [4, 2], [6, 8], -1)
    assert_volume(only_region(ground(0), after[~inside(after, [5.3, 2], [6, 8])]), -12, 0.4)


def test_a_heap_that_only_one_epoch_has_whole_is_said_to_be_only_a_part():
    before = ground(0)
    result = pointsure.change(before[before[:, 0] < 5.5], heap(0.3))
    assert result.summary.volumes.partial
    assert re.search(r"± \S+\*", describe(result.summary, details=True))


@pytest.mark.parametrize(("order", "kind"), [(1, "appeared"), (-1, "vanished")])
def test_a_box_is_one_region_and_no_floor_that_moved(order, kind):
    full = np.r_[raised(ground(1), 3, [5.5, 5], 0.58), sides([3, 3], [2.5, 2, 0.58])]
    region = only_region(*(ground(0), full)[::order])
    assert (region.kind, region.mean_mm) == (kind, None)
    assert_volume(region, order * 2.9, widest=0.25)


@pytest.mark.parametrize(("kind", "seed"), [(box, [4, 1000]), (trench, [3, 1010])])
def test_what_is_only_a_few_cylinders_wide_is_not_missed(kind, seed):
    scene = kind(np.random.default_rng(seed))
    assert_volume(only_region(scene.before_m, scene.after_m), -scene.volume_m3, widest=0.6)


def test_the_floor_at_the_foot_of_a_vanished_box_did_not_move():
    """Both epochs have the floor beneath it, so it hid nothing and has no volume."""
    lid = ground(2)[inside(ground(2), 3, [5.5, 5])] + np.array([0, 0, 0.9])
    full = np.r_[ground(1), lid, sides([3, 3], [2.5, 2, 0.9])]
    assert only_region(full, ground(0)).kind == "vanished"


@pytest.mark.parametrize("floor_follows", [False, True])
def test_a_moved_wall_has_its_volume_up_to_its_corners(floor_follows):
    random, size_m = np.random.default_rng(0), np.array([5, 6, 3.0])
    before, after = (faces(random, size_m, 80, range(3)) for _ in range(2))
    after[:, 0] += 0.03 * (after[:, 0] / 5 if floor_follows else after[:, 0] == 5)
    summary = pointsure.change(*(random.normal(each, NOISE_M) for each in (before, after))).summary
    (region,) = summary.regions
    assert abs(abs(region.volume_m3) - 0.54) < min(region.volume_u95_m3, 0.05 * 0.54)
    assert region.volume_u95_m3 < 0.2 * 0.54 and region.direction == "east"
    np.testing.assert_allclose(region.vector_mm, [30, 0, 0], atol=3)
    # Without stations, nothing says on which side of a wall the air is.
    assert (region.cut_m3, region.fill_m3, summary.volumes) == (None, None, None)


def test_a_bowl_has_the_volume_that_lies_under_its_level_too():
    after = ground(1)
    after[:, 2] -= 0.01 * np.exp(-np.square(after[:, :2] - 5).sum(1) / 2)
    region = only_region(ground(0), after)
    assert_volume(region, -0.02 * np.pi, widest=0.3)
    assert region.volume_m3 == pytest.approx(-0.02 * np.pi, rel=0.08)


def test_a_heap_beside_its_pit_gives_cut_fill_and_net():
    after = raised(raised(ground(1), [1, 3], [4, 7], 0.4), [4, 3], [6, 7], -0.5)
    summary = pointsure.change(ground(0), after).summary
    volumes = summary.volumes
    assert sorted(each.direction for each in summary.regions) == ["down", "up"]
    assert abs(volumes.fill_m3 - 4.8) < volumes.fill_u95_m3 < 0.8
    assert abs(volumes.cut_m3 - 4) < volumes.cut_u95_m3 < 0.8
    assert abs(volumes.net_m3 - 0.8) < volumes.net_u95_m3


def test_terraces_of_one_pit_are_each_counted_once():
    after = raised(raised(ground(1), 2, 7, -0.4), 3, 5, -2)
    volumes = pointsure.change(ground(0), after).summary.volumes
    assert abs(volumes.cut_m3 - 18) < volumes.cut_u95_m3 < 3 and not volumes.fill_m3


def test_scan_lines_leave_no_gaps_in_a_volume():
    def lines(seed):
        xyz = ground(seed, 20_000)
        xyz[:, 0] = (xyz[:, 0] / 0.2).round() * 0.2 + 0.07 * seed
        return xyz

    assert_volume(only_region(lines(0), raised(lines(1), 2, 6, 0.05)), 0.8)


def test_a_tunnel_that_closes_in_has_its_volume():
    def tunnel(seed, closed_m):
        along_m, angle, noise_m = (ground(seed) * [1, np.pi / 5, 1]).T
        radius_m = 1.6 + noise_m - closed_m * (abs(along_m - 5) < 1.5)
        return np.c_[along_m, radius_m * np.cos(angle), radius_m * np.sin(angle)]

    regions = pointsure.change(tunnel(0, 0), tunnel(1, 0.03)).summary.regions
    size_m3, doubt_m3 = np.sum([[abs(r.volume_m3), r.volume_u95_m3] for r in regions], axis=0)
    assert abs(size_m3 - 3 * np.pi * (1.6**2 - 1.57**2)) < doubt_m3 < 0.3 * size_m3


def test_a_gap_in_the_floor_under_a_gap_in_the_ceiling_is_no_volume():
    floors, ceilings = ([ground(n + z) + np.array([0, 0, z]) for n in (0, 1)] for z in (0, 2))
    before = np.r_[floors[0], ceilings[0][~inside(ceilings[0], 3, 6)]]
    after = np.r_[floors[1][~inside(floors[1], 3, 6)], ceilings[1]]
    assert pointsure.change(before, after).summary.volumes is None


def test_core_points_limit_a_volume():
    after = raised(ground(1), 2, 8, 0.05)
    region = only_region(ground(0), after, core_points=after[after[:, 0] < 5])
    assert region.partial and region.volume_m3 == pytest.approx(0.9, rel=0.15)


@pytest.mark.parametrize("apart_m", [1.5, 4])
def test_sparse_core_points_find_a_heap(apart_m):
    """At the wider spacing, only one of them lies on it."""
    plan_m = 1 + apart_m * np.indices((int(8 / apart_m) + 1,) * 2).reshape(2, -1).T
    region = only_region(ground(0), heap(0.4), core_points=np.c_[plan_m, np.zeros(len(plan_m))])
    assert_volume(region, np.pi * 3**2 * 0.4)


def test_a_weak_change_has_its_whole_area_and_its_true_mean():
    before, after = (ground(n, 6000) * [1, 1, 10] for n in (0, 1))
    region = only_region(before, raised(after, -1, [5, 11], -0.018))
    assert (region.area_m2, region.mean_mm) == pytest.approx((50, -18), rel=0.08)


def test_a_least_change_leaves_a_heap_a_heap_with_the_mean_of_its_top():
    region = only_region(ground(0), heap(0.4), least_change_mm=600)
    assert (region.kind, region.mean_mm) == ("moved", pytest.approx(800, rel=0.05))
    assert_volume(region, np.pi * 3**2 * 0.4, widest=0.5)


def test_a_large_movement_ranks_above_a_wide_one_and_a_least_change_leaves_only_it():
    before, after = (ground(n) * [1, 1, 0.05] for n in (0, 1))
    after = raised(raised(after, 0.5, [4, 9.5], 0.0038), 7, 8.2, -0.077)
    first, second = pointsure.change(before, after).summary.regions
    assert (first.mean_mm, second.mean_mm) == pytest.approx((-77, 3.8), rel=0.15)
    assert abs(first.volume_m3) < second.volume_m3 and first.area_m2 < second.area_m2
    result = pointsure.change(before, after, least_change_mm=5)
    assert [region.direction for region in result.summary.regions] == ["down"]
    assert not result.cloud.fields["change_region"][after[:, 0] < 5].any()


@pytest.mark.parametrize(
    ("vector", "words"),
    [
        ([0.1, 0, -1], "down"),
        ([-1, -1, 0.2], "south-west"),
        ([0, 1, 1], "up and north"),
        ([1, -0.1, 0], "east"),
    ],
)
def test_a_way_has_its_words(vector, words):
    assert direction_of(vector) == words
