import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import plane

from pointsure.stats.distribution import Distribution
from pointsure.stats.regions import RegionFinder


@given(st.integers(0, 99), st.integers(1, 3000), st.integers(1, 5), st.sampled_from([1e-2, 1, 1e3]))
def test_a_distribution_in_chunks_equals_numpy(seed, size, chunks, scale):
    values = (scale * np.random.default_rng(seed).standard_t(3, size)).astype(np.float32)
    distribution = Distribution()
    for chunk in np.array_split(np.r_[values, np.nan], chunks):
        distribution.add(chunk)
    found, sizes = distribution.statistics(), abs(values).astype(float)
    percentiles = np.percentile(sizes, [50, 95, 99], method="inverted_cdf")
    assert [found.median_mm, found.p95_mm, found.p99_mm] == pytest.approx(percentiles, rel=1e-3)
    assert (found.points, found.max_mm) == (size, sizes.max())
    assert (found.mean_mm, found.rmse_mm**2) == pytest.approx((sizes.mean(), np.mean(sizes**2)))
    assert found.signed_mean_mm == pytest.approx(values.mean(dtype=float))
    assert sum(found.histogram.counts) + found.histogram.below + found.histogram.above == size


def regions_of(xyz, values, chunks=1, metres_per_unit=1.0):
    finder = RegionFinder(len(xyz), np.full(3, metres_per_unit))
    for rows in np.array_split(np.arange(len(xyz)), chunks):
        finder.add(xyz[rows], values[rows] > 0, values[rows])
    return finder.regions()


@pytest.mark.parametrize("chunks", [1, 7])
def test_two_faults_are_found_worst_first_among_sprinkled_points(chunks):
    xyz = plane(400, 0.05)
    values = 20.0 * (np.random.default_rng(0).random(len(xyz)) < 0.01)
    values[abs(xyz[:, :2] - [4, 15]).max(1) <= 0.51] = 90
    values[abs(xyz[:, :2] - [12, 3]).max(1) <= 1.01] = 40
    first, second = regions_of(xyz, values, chunks, metres_per_unit=0.5)
    assert first.centre == pytest.approx([24, 6, 0], abs=0.1)
    assert second.centre == pytest.approx([8, 30, 0], abs=0.1)
    assert (first.points, second.max_value) == (pytest.approx(41**2, rel=0.1), 90)
    assert first.size_m == pytest.approx([2, 2, 0], abs=0.8)


def test_a_sprawling_fault_is_cut_into_places_to_go_to():
    xyz = plane(350, 0.1)
    regions = regions_of(xyz, np.ones(len(xyz)))
    assert sum(region.points for region in regions) == len(xyz)
    assert max(max(region.size_m) for region in regions) <= 5
    assert regions_of(xyz, np.zeros(len(xyz))) == []


def test_regions_grow_with_a_wide_site():
    xyz = plane(400, 2.5)
    widest_m = max(max(region.size_m) for region in regions_of(xyz, np.ones(len(xyz))))
    assert 20 < widest_m < 40


@given(st.integers(0, 999), st.integers(2, 6))
def test_tallies_of_chunks_add_up_to_that_of_the_whole(seed, chunks):
    random = np.random.default_rng(seed)
    xyz_m, values = random.random((3000, 3)) * [9, 5, 0.1], random.normal(0, 9, 3000).round()
    files = (xyz_m[:, 0] > 2).astype(np.int32)
    flagged = np.hypot(*(xyz_m[:, :2] - 4).T) < 1
    (sizes, added_sizes) = Distribution(), Distribution()
    finder, added = (RegionFinder(3000, np.ones(3)) for _ in range(2))
    sizes.add(values)
    finder.add(xyz_m, flagged, abs(values), files)
    for rows in np.array_split(np.arange(3000), chunks):
        part_sizes, part = Distribution(), RegionFinder(3000, np.ones(3))
        part_sizes.add(values[rows])
        part.add(xyz_m[rows], flagged[rows], abs(values[rows]), files[rows])
        added_sizes += part_sizes
        added += part
    assert added_sizes.statistics() == sizes.statistics()
    assert added.regions(["west", "east"]) == finder.regions(["west", "east"])
    assert added.regions(["west", "east"])[0].file == "east"
