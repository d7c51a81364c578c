"""Change between simulated epochs whose movement and error are known."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, map_coordinates

import pointsure
from pointsure.changes import regions
from pointsure.changes.points import APPEARED, MEASURED, UNSEEN, VANISHED
from pointsure.core.cloud import Station
from pointsure.core.transforms import pose_matrix
from pointsure.reporting.terminal import describe

NOISE_M, MAP_M = 0.002, np.array([691_000.0, 5_335_000.0, 500.0])


def ground(seed, points=10_000, shared_m=0.0):
    """Ten by ten metres, with an error of ``shared_m`` that is smooth over about half a metre."""
    random = np.random.default_rng(seed)
    xyz = np.c_[random.uniform(0, 10, (points, 2)), random.normal(0, NOISE_M, points)]
    field = gaussian_filter(random.normal(size=(100, 100)), 2, mode="wrap")
    xyz[:, 2] += shared_m * map_coordinates(field / field.std(), 9.9 * xyz[:, :2].T, order=1)
    return xyz


def inside(xyz, low, high):
    return ((xyz[:, :2] > low) & (xyz[:, :2] < high)).all(1)


def raised(xyz, low, high, height_m):
    return xyz + np.outer(inside(xyz, low, high), [0, 0, height_m])


def with_normals(xyz, normals):
    columns = np.broadcast_to(normals, xyz.shape).T
    return pointsure.Cloud(xyz, dict(zip(("nx", "ny", "nz"), columns, strict=True)))


@settings(max_examples=8)
@given(st.integers(0, 2**32 - 1), st.sampled_from([0.0, 3.0]))
def test_the_published_formula_matches_its_twin(seed, error_mm):
    random = np.random.default_rng(seed)
    before, after, core = (random.uniform(0, 2, (n, 3)).round(5) for n in (500, 700, 40))
    normals = random.normal(size=core.shape)
    found = pointsure.change(
        before + MAP_M, after + MAP_M, core_points=with_normals(core + MAP_M, normals), lod="m3c2",
        cylinder_radius_m=0.15, max_depth_m=0.4, registration_error_mm=error_mm,
    ).cloud.fields  # fmt: skip
    for row, normal in enumerate(normals / np.linalg.norm(normals, axis=1, keepdims=True)):
        heights = []
        for offsets in (before - core[row], after - core[row]):
            off_axis = np.linalg.norm(np.cross(offsets, normal), axis=1)
            heights.append(
                1000 * (offsets @ normal)[(off_axis <= 0.15) & (abs(offsets @ normal) <= 0.4)]
            )
        fewest = min(map(len, heights))
        change = heights[1].mean() - heights[0].mean() if fewest else np.nan
        spread = sum(each.var(ddof=1) / len(each) for each in heights) if fewest > 1 else np.nan
        lod = 1.96 * (spread**0.5 + error_mm)
        np.testing.assert_allclose(
            [found["change_mm"][row], found["lod95_mm"][row]], [change, lod], atol=0.001
        )
        assert found["significant"][row] == (abs(change) > lod)


def test_shared_error_fools_the_formula_but_not_the_learned_level():
    before, after = ground(0, shared_m=0.002), ground(1, shared_m=0.002)
    published = pointsure.change(before, after, lod="m3c2").cloud.fields
    assert published["significant"].mean() > 0.4
    learned = pointsure.change(before, after)
    assert 0.03 < learned.cloud.fields["significant"].mean() < 0.07
    assert learned.summary.level.learned_from == ["stable_majority"]
    assert not learned.summary.regions


@pytest.mark.parametrize("side_m", [3, 6])
def test_what_moved_does_not_raise_the_level(side_m):
    before, after = ground(0, shared_m=0.002), ground(1, shared_m=0.002)
    result = pointsure.change(before, raised(after, 1, 1 + side_m, 0.011))
    flagged, moved = result.cloud.fields["significant"], inside(after, 1, 1 + side_m)
    assert flagged[moved].mean() > 0.85 and flagged[~inside(after, 0.7, 1.3 + side_m)].mean() < 0.08
    assert [region.kind for region in result.summary.regions] == ["moved"]


def test_rough_ground_gets_a_higher_level_than_smooth():
    epochs = ground(0), ground(1)
    for xyz in epochs:
        xyz[xyz[:, 0] > 5, 2] *= 8
    fields, x = pointsure.change(*epochs).cloud.fields, epochs[1][:, 0]
    smooth, rough = x < 4.5, x > 5.5
    assert np.median(fields["lod95_mm"][rough]) > 5 * np.median(fields["lod95_mm"][smooth])
    assert all(0.015 < fields["significant"][part].mean() < 0.08 for part in (smooth, rough))


def test_where_passes_disagree_the_level_is_higher():
    def epoch(seed):
        passes = [ground(seed + n, 5000) for n in range(4)]
        for n, xyz in enumerate(passes):
            east = xyz[:, 0] > 6
            xyz[east] = ground(seed + n, 5000, shared_m=0.003)[east]
        ids = np.repeat(np.arange(1, 5, dtype=np.uint16), 5000)
        return pointsure.Cloud(np.concatenate(passes), {"point_source_id": ids})

    result = pointsure.change(epoch(0), epoch(10))
    fields, east = result.cloud.fields, result.cloud.xyz[:, 0] > 6
    assert result.summary.level.learned_from[0] == "passes" and result.summary.after.passes == 4
    assert np.median(fields["lod95_mm"][east]) > 2 * np.median(fields["lod95_mm"][~east])
    assert fields["significant"][east].mean() < 0.13


@pytest.mark.parametrize("moved_to_m", [7, 9, 11])
def test_if_most_moved_it_cannot_tell_until_ground_is_marked(moved_to_m):
    before, after = ground(0), raised(ground(1), -1, [moved_to_m, 11], 0.03)
    with pytest.warns(pointsure.PointsureWarning, match="cannot tell"):
        result = pointsure.change(before, after)
    assert np.isnan(result.cloud.fields["lod95_mm"]).all() and "cannot tell" in repr(result)
    assert np.nanmedian(result.cloud.fields["change_mm"]) == pytest.approx(30, abs=1)
    if moved_to_m < 10:
        marked = pointsure.change(before, after, stable=before[before[:, 0] > moved_to_m + 0.4])
        assert marked.summary.level.learned_from == ["marked_ground"]
        assert marked.summary.regions[0].mean_mm == pytest.approx(30, rel=0.05)
    else:
        with pytest.warns(pointsure.PointsureWarning, match="stated registration error"):
            stated = pointsure.change(before, after, registration_error_mm=2).cloud.fields
        assert np.nanmedian(stated["lod95_mm"]) == pytest.approx(4.2, abs=0.2)


@pytest.mark.parametrize("height_m", [0.02, -0.3, 1.0])
def test_a_step_has_its_area_and_volume(height_m):
    result = pointsure.change(ground(0) + MAP_M, raised(ground(1), 2, 6, height_m) + MAP_M)
    (region,) = result.summary.regions
    assert region.area_m2 == pytest.approx(16, rel=0.2)
    assert abs(region.volume_m3 - 16 * height_m) < region.volume_u95_m3 < 0.2 * 16 * abs(height_m)
    assert not region.partial
    np.testing.assert_allclose(region.centre - MAP_M, [4, 4, height_m], atol=0.1)
    assert np.count_nonzero(result.cloud.fields["change_region"] == 1) == region.points


def heap(slope):
    """A cone with a radius of 3 m."""
    xyz = ground(1)
    return xyz + np.outer((3 - np.hypot(*(xyz[:, :2] - 5).T)).clip(0), [0, 0, slope])


@pytest.mark.parametrize(("sign", "depth_m"), [(1, None), (-1, None), (1, 5)])
def test_a_high_heap_has_its_volume_whether_it_came_or_went(sign, depth_m):
    epochs = (ground(0), heap(0.75))[::sign]
    (region,) = pointsure.change(*epochs, max_depth_m=depth_m).summary.regions
    volume_m3 = sign * np.pi * 3**2 * 2.25 / 3
    assert abs(region.volume_m3 - volume_m3) < min(region.volume_u95_m3, 0.03 * abs(volume_m3))
    assert not region.partial


def test_the_rim_of_a_steep_pit_is_said_to_be_only_a_part():
    result = pointsure.change(ground(0), heap(-1.3))
    assert all(region.partial for region in result.summary.regions if region.kind == "moved")
    assert re.search(r"± \S+\*", describe(result.summary, details=True))


def test_a_scene_that_is_bent_all_over_is_not_called_still():
    bent = ground(1)
    bent[:, 2] += 0.012 * np.sin(bent[:, 0])
    with pytest.warns(pointsure.PointsureWarning, match="whole scene has deformed"):
        result = pointsure.change(ground(0), bent)
    assert "cannot tell" in repr(result) and "No region moved" not in repr(result)


def test_smooth_marked_ground_does_not_limit_the_level_on_rough():
    epochs = ground(0, shared_m=0.002), ground(1, shared_m=0.002)
    for xyz in epochs:
        xyz[xyz[:, 0] > 5, 2] *= 8
    x = epochs[1][:, 0]
    level_mm = pointsure.change(*epochs, stable=epochs[1][x < 4.5]).cloud.fields["lod95_mm"]
    assert np.median(level_mm[x > 5.5]) > 2 * np.median(level_mm[x < 4.5])


def test_a_table_appears_or_vanishes_but_a_gap_is_only_unseen():
    floor, table = ground(1), ground(2)
    table = table[inside(table, 1, 3)] + [0, 0, 0.8]
    bare, full = ground(0), np.r_[floor, table]
    bare = bare[~inside(bare, 5, 9)]
    result = pointsure.change(bare, full)
    status = result.cloud.fields["change_status"]
    assert (status[len(floor) :] == APPEARED).mean() > 0.9
    assert (status[inside(full, 5.6, 8.4)] == UNSEEN).all()
    assert (status[: len(floor)][inside(floor, 1, 3)] == MEASURED).all()
    for kind, found in (("appeared", result), ("vanished", pointsure.change(full, bare))):
        (region,) = found.summary.regions
        assert (region.kind, region.volume_m3) == (kind, None)
        assert region.area_m2 == pytest.approx(4, rel=0.35)
    status = pointsure.change(full, bare, core_points=table).cloud.fields["change_status"]
    assert (status == VANISHED).mean() > 0.9


def scanned(seed, boards):
    """Rays from the origin to a wall at x = 8, which end on the first board (x, low y, high y)."""
    random = np.random.default_rng(seed)
    slopes = np.c_[np.ones(12_000), random.uniform(-0.6, 0.6, (12_000, 2))]
    x = np.full(len(slopes), 8.0)
    for at, low, high in sorted(boards, reverse=True):
        x[inside(at * slopes[:, 1:], [low, -0.6], [high, 0.6])] = at
    xyz = slopes * (x + random.normal(0, NOISE_M, len(x)))[:, None]
    return pointsure.Cloud(xyz, stations=(Station(1, pose=pose_matrix([0, 0, 0])),))


def test_rays_tell_what_appeared_from_what_was_hidden():
    before, after = scanned(0, [(4, -2, -0.8)]), scanned(1, [(4, 0.8, 2)])
    after.xyz[after.xyz[:, 2] > 4, 0] -= 0.02
    result = pointsure.change(before, after)
    fields, (x, y, z) = result.cloud.fields, after.xyz.T
    assert (fields["change_status"][x < 5] == APPEARED).mean() > 0.9
    assert (fields["change_status"][(abs(y + 2.8) < 0.5) & (abs(z) < 0.5)] == UNSEEN).all()
    assert np.median(fields["change_mm"][z > 4.3]) == pytest.approx(20, abs=1)  # To the scanner.
    places = {region.kind: region.centre[:2] for region in result.summary.regions}
    assert len(result.summary.regions) == 3
    np.testing.assert_allclose(
        [places["appeared"], places["vanished"]], [[4, 1.4], [4, -1.4]], atol=0.15
    )


def test_a_core_point_without_a_normal_gets_one():
    core = with_normals(np.array([[3.0, 3, 0], [4, 4, 0]]), np.array([[0, 0, -2.0], [0, 0, 0]]))
    result = pointsure.change(ground(0), raised(ground(1), 2, 5, 0.05), core_points=core)
    fields = result.cloud.fields
    np.testing.assert_allclose(fields["change_mm"], [-50, 50], atol=2)
    assert fields["significant"].all() and "Many core points changed" in repr(result)


def test_a_copy_with_no_noise_has_not_moved():
    flat = ground(0) * [1, 1, 0]
    result = pointsure.change(flat, flat)
    assert not result.cloud.fields["significant"].any() and not result.summary.level.cannot_tell


def test_regions_survive_larger_cells(monkeypatch):
    monkeypatch.setattr(regions, "_MOST_CELLS", 300)
    result = pointsure.change(ground(0), raised(ground(1), 2, 6, 0.05))
    (region,) = result.summary.regions
    assert region.volume_m3 == pytest.approx(0.8, rel=0.1)
    assert np.count_nonzero(result.cloud.fields["change_region"]) == region.points
