"""Where the scanner stood, and what it saw to be free, in simulated scenes."""

import numpy as np
import pytest

from pointsure.core.cloud import STATION
from pointsure.geometry.mesh import build_mesh_tree
from pointsure.geometry.patch import Patch
from pointsure.geometry.rays import (
    Obstacles,
    Rays,
    Scanner,
    ScannerPath,
    draw_rays,
    hits_on_mesh,
    random_ways,
)

STATIONS_M = {4: np.array([0.0, 0, 0]), 9: np.array([20.0, 0, 0])}
UNKNOWN = [np.nan] * 3


def test_a_scanner_is_found_by_station_or_by_time():
    fields = {STATION: np.array([9, 5, 4]), "time": np.array([1.0, 3, 0])}
    path = ScannerPath(np.array([0.0, 2]), np.array([[0.0, 0, 0], [2, 4, 6]]))
    for scanner, given, expected in (
        (Scanner(STATIONS_M), fields, [[20, 0, 0], UNKNOWN]),
        (Scanner(STATIONS_M, path, "time"), fields, [[1, 2, 3], UNKNOWN]),
        (Scanner({9: STATIONS_M[9]}), {}, [[20, 0, 0]] * 2),
        (Scanner(STATIONS_M), {}, [UNKNOWN] * 2),
        (Scanner(), fields, [UNKNOWN] * 2),
    ):
        np.testing.assert_array_equal(scanner.of_points(given, 2), expected)


def test_rays_pass_through_what_lies_before_their_ends():
    dome_m = 5 * random_ways(20_000)
    fields = {STATION: np.repeat([4, 9, 5], 20_000)}
    patch, scanner = (
        Patch.of(np.r_[dome_m, dome_m + STATIONS_M[9], dome_m - 50], fields),
        Scanner(STATIONS_M),
    )
    found = draw_rays(scanner, 0.5, patch)
    assert len(found["xyz_m"]) == pytest.approx(20_000, rel=0.03)
    rays = Rays.of(found["xyz_m"], found["scanner_m"])
    places_m = np.array([[3.0, 0, 0], [4.95, 0, 0], [7, 0, 0], [17, 0, 0]])
    facing = np.tile([1.0, 0, 0], (4, 1))
    assert rays.pass_through(places_m, facing, 0.1).tolist() == [True, False, False, True]
    assert rays.scanner_m(places_m)[:, 0].tolist() == [0, 0, 0, 20]
    assert scanner.of_nearest(patch.whole, lambda _: fields, places_m)[:, 0].tolist() == [
        0,
        0,
        0,
        20,
    ]


def test_a_ray_meets_each_sheet_of_a_mesh_in_turn():
    sheets_m = [[x, y, z] for z in (1.0, 2) for x, y in ((-9, -9), (9, -9), (0, 9))]
    tree = build_mesh_tree(sheets_m, [[0, 1, 2], [3, 4, 5]])
    ends_m = np.array([[0, 0, 0.5], [0, 0, 1.5], [3, 0, 3]])
    first, second, third = hits_on_mesh(tree, np.zeros((3, 3)), ends_m, 3)
    assert [each.rays.tolist() for each in (first, second, third)] == [[1, 2], [2], []]
    assert (second.triangles[0], *second.places_m[0]) == pytest.approx((1, 2, 0, 2))


def test_no_line_slips_through_a_wall_of_obstacles():
    wall_m = np.c_[np.full(41**2, 3.0), np.mgrid[-20:21, -20:21].reshape(2, -1).T / 10]
    obstacles = Obstacles(wall_m, 0.1 * 3**0.5 / 2)
    starts_m, ends_m = np.zeros((500, 3)), random_ways(500) + np.array([4, 0, 0])
    ends_m[:, 0] = 4
    assert not obstacles.leave_free(starts_m, ends_m).any()
    assert obstacles.leave_free(starts_m, 0.7 * ends_m).all()
    ranges_m = obstacles.ranges_m(starts_m[:2], np.array([[1.0, 0, 0], [-1, 0, 0]]), np.full(2, 9))
    assert ranges_m == pytest.approx([3, np.inf])
    assert Obstacles(np.empty((0, 3)), 1).leave_free(starts_m, ends_m).all()
