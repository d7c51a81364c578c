"""Change between simulated epochs whose movement and error are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sites import MAP_M, NOISE_M, ground, inside, raised, with_normals
from support import real

import pointsure
from benchmarks.change_scenes import faces
from pointsure.changes import regions
from pointsure.changes.points import APPEARED, MEASURED, UNSEEN, VANISHED
from pointsure.core.cloud import Station
from pointsure.core.transforms import pose_matrix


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


def test_the_published_method_gives_what_pdal_gives():
    before, after = (
        pointsure.read(real(f"change/m3c2/autzen-bmx-{year}.las")).xyz for year in (2010, 2023)
    )
    table = np.loadtxt(real("change/m3c2/autzen-bmx-m3c2.txt"), delimiter=",", skiprows=1)
    change_mm = pointsure.change(
        before, after, core_points=table[:, :3], lod="m3c2", normal_radius_m=1.390432,
        cylinder_radius_m=2.890432, max_depth_m=5.5,
    ).cloud.fields["change_mm"]  # fmt: skip
    wanted_mm = np.where(table[:, -1] > 0, 1000 * table[:, -7], np.nan)
    assert np.isfinite(wanted_mm).sum() == 91
    np.testing.assert_allclose(change_mm[1:], wanted_mm[1:], atol=0.51)
    # PDAL leaves a point out of the cylinder of a core point that is the first of its cloud.
    np.testing.assert_allclose(before[0], table[0, :3])


def test_the_published_method_has_only_the_earlier_normals_and_one_cylinder():
    """The later scan is dense and slopes. The earlier one is sparse and level, and has a hole."""
    before, after = ground(0, 1500) * [1, 1, 0], ground(1)
    before = before[~inside(before, 6, 9)]
    after[:, 2] = 0.05 * after[:, 0]
    core = np.array([[3.0, 3, 0], [4, 2, 0], [7.5, 7.5, 0]])
    sizes = {"normal_radius_m": 0.5, "cylinder_radius_m": 2}
    result = pointsure.change(before, after, core_points=core, lod="m3c2", **sizes)
    wanted_m = [after[np.hypot(*(after - each)[:, :2].T) <= 2, 2].mean() for each in core[:2]]
    found_m = result.cloud.fields["change_mm"] / 1000
    np.testing.assert_allclose(found_m, [*wanted_m, np.nan], atol=1e-6)
    assert result.summary.scales.depth_m == result.summary.scales.max_depth_m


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


@pytest.mark.parametrize("moved_to_m", [9, 11])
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


@pytest.mark.parametrize("height_m", [0.012, 0.03])
def test_a_stable_third_is_found_beside_a_lift(height_m):
    before, after = ground(0, shared_m=0.002), ground(1, shared_m=0.002)
    result = pointsure.change(before, raised(after, -1, [6.6, 11], height_m))
    flagged, x = result.cloud.fields["significant"], after[:, 0]
    assert flagged[x < 6.3].mean() > 0.95 and flagged[x > 6.9].mean() < 0.1
    assert result.summary.level.learned_from == ["stable_minority"]
    (region,) = result.summary.regions
    assert region.volume_m3 == pytest.approx(66 * height_m, rel=0.1)


def test_a_stable_third_is_found_beside_uneven_earthworks():
    before, after = ground(0, shared_m=0.002), ground(1, shared_m=0.002)
    dug = after[:, 0] < 6.6
    after[dug] = ground(1, shared_m=0.012, width=6)[dug]
    result = pointsure.change(before, after)
    flagged = result.cloud.fields["significant"]
    assert flagged[dug].mean() > 0.6 and flagged[after[:, 0] > 6.9].mean() < 0.1
    assert result.summary.volumes.cut_m3 > 0 and result.summary.volumes.fill_m3 > 0


def test_a_smooth_error_is_not_taken_for_earthworks_but_is_doubted():
    with pytest.warns(pointsure.PointsureWarning):
        result = pointsure.change(*(ground(n, shared_m=0.002, width=20) for n in (0, 1)))
    assert result.cloud.fields["significant"].mean() < 0.07 and result.summary.level.doubt


def test_a_shifted_room_is_not_taken_for_walls_that_moved():
    """Its floor and ceiling still agree, and are a third of it."""
    random = np.random.default_rng(0)
    before, after = (faces(random, np.array([3, 3, 3.0]), 200, range(3)) for _ in range(2))
    with pytest.warns(pointsure.PointsureWarning):
        summary = pointsure.change(
            random.normal(before, NOISE_M),
            random.normal(after, NOISE_M) + np.array([0.02, 0.03, 0]),
        ).summary
    assert summary.level.cannot_tell and not summary.regions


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
    assert fields["significant"].all()
    assert [region.partial for region in result.summary.regions] == [True, True]


@pytest.mark.parametrize("lod", ["calibrated", "m3c2"])
def test_normals_of_mixed_sign_are_oriented(lod):
    after = raised(ground(1), 2, 6, 0.05)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], len(after[::3]))
    core = with_normals(after[::3], np.outer(signs, [0, 0, 1]))
    result = pointsure.change(ground(0), after, core_points=core, lod=lod)
    (region,) = result.summary.regions
    assert region.fill_m3 == pytest.approx(0.8, rel=0.05)
    # The published method measures each point along the very normal that it is given.
    along_mm = result.cloud.fields["change_mm"] * (signs if lod == "m3c2" else 1)
    np.testing.assert_allclose(along_mm[inside(core.xyz, 2.5, 5.5)], 50, atol=4)


def test_a_far_stray_disturbs_nothing():
    before, after = ground(0), raised(ground(1), 2, 6, 0.05)
    (wanted,) = pointsure.change(before, after).summary.regions
    strays = np.r_[before, [[0, -1e6, 0]]], np.r_[after, [[1e6, 0, 0]]]
    (region,) = pointsure.change(*strays).summary.regions
    assert region.volume_m3 == pytest.approx(wanted.volume_m3, rel=0.01)
    np.testing.assert_allclose(region.size_m, wanted.size_m, atol=0.3)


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
