"""A trajectory is put on the scan's clock, and is used only if the scan can be seen from it."""

import numpy as np
import pytest
from rooms import box
from support import real

import pointsure
from pointsure.core.errors import InputError
from pointsure.evidence.passes.trajectory import Trajectory, on_clock_of
from pointsure.formats.clocks import UNIX_S, WEEK_S
from pointsure.geometry.rays import ScannerPath, spells_of
from pointsure.simulate.hall import Hall

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

STEPS = np.arange(0, 60.01, 0.1)
PLACES = np.c_[np.where(STEPS < 30, 1, 3) + STEPS / 15, 2.5 + np.sin(STEPS / 3), 1.5 + 0 * STEPS]
ANGLES = np.c_[0.02 * np.sin(7 * STEPS), 0.02 * np.cos(5 * STEPS), np.sin(STEPS / 5)]
GPS_S = 2300 * WEEK_S + 200_000


@pytest.fixture(scope="module")
def rooms():
    """Two simulated rooms with a 60 mm partition, each scanned for half a minute."""
    random = np.random.default_rng(0)
    one, other = (box(random, 12_000, (4, 5, 3))[0] for _ in range(2))
    xyz = np.r_[one, other + np.array([4.06, 0, 0])]
    times = np.r_[random.uniform(0, 30, len(one)), random.uniform(30, 60, len(other))]
    return times, xyz + random.normal(0, 0.002, xyz.shape)


def read(tmp_path, columns, header="", delimiter=" "):
    np.savetxt(
        path := tmp_path / "route.txt", columns, "%.6f", delimiter, header=header, comments=""
    )
    return Trajectory.read(path, np.ones(3))


def matrices(rows):
    poses = np.tile(np.eye(4), (len(STEPS), 1, 1))
    cosine, sine = np.cos(ANGLES[:, 2]), np.sin(ANGLES[:, 2])
    poses[:, :2, :2] = np.moveaxis([[cosine, -sine], [sine, cosine]], 2, 0)
    poses[:, :3, 3] = PLACES
    return poses[:, :rows].reshape(len(STEPS), -1)


LAYOUTS = {
    "bare": (np.c_[STEPS, PLACES], "", "\t"),
    "TUM": (np.c_[STEPS, PLACES, ANGLES, 1 + 0 * STEPS], "# timestamp tx ty tz qx qy qz qw", " "),
    "GeoSLAM": (np.c_[STEPS, PLACES, ANGLES, ANGLES[:, 0]], "//world_time x y z q0 q1 q2 q3", " "),
    "northing first": (np.c_[STEPS, PLACES[:, [1, 0, 2]]], "Time;Y;X;Z", ";"),
    "nanoseconds": (np.c_[1e9 * STEPS, PLACES, ANGLES[:, 0]], "nsecs,x,y,z,ori_w", ","),
    "angles after": (np.c_[STEPS, PLACES, ANGLES], "", " "),
    "angles first": (np.c_[STEPS, ANGLES, PLACES, ANGLES / 5], "", " "),
    "quaternion first": (np.c_[STEPS, ANGLES / 2, 1 + 0 * STEPS, PLACES], "", ","),
    "3 x 4 matrix": (np.c_[STEPS, matrices(3)], "", " "),
    "4 x 4 matrix": (np.c_[STEPS, matrices(4)], "", " "),
    "by columns": (np.c_[STEPS, matrices(4)[:, np.arange(16).reshape(4, 4).T.ravel()]], "", " "),
    "ROS": (
        np.c_[STEPS, PLACES],
        "%time," + ",".join(f"field.pose.position.{a}" for a in "xyz"),
        ",",
    ),
    "EuRoC": (np.c_[STEPS, PLACES], "#timestamp,p_RS_R_x [m],p_RS_R_y [m],p_RS_R_z [m]", ","),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_scanners_place(rooms, tmp_path, layout):
    path = read(tmp_path, *LAYOUTS[layout]).path_for(*rooms, "scan")
    np.testing.assert_allclose(path.at(STEPS[1:-1]), PLACES[1:-1], atol=1e-5)


@pytest.mark.parametrize(
    "wrong",
    [
        ANGLES,
        PLACES * 1000,
        PLACES[::-1],
        *(PLACES + by for by in ([0, 0, 4], [0, 0, 47], [500, 0, 0])),
    ],
    ids=["angles alone", "millimetres", "another walk", "another floor", "geoid", "far aside"],
)
def test_a_path_from_which_the_scan_was_not_seen_is_refused(rooms, tmp_path, wrong):
    with pytest.raises(InputError, match=r"route\.txt"):
        read(tmp_path, np.c_[STEPS, wrong], "time x y z").path_for(*rooms, "scan")


@pytest.mark.parametrize(
    "first",
    [np.c_[range(len(STEPS)), STEPS], np.c_[STEPS // 1, STEPS % 1 * 1e9]],
    ids=["row number", "seconds and nanoseconds"],
)
def test_a_first_column_that_is_not_the_whole_time_needs_a_header(tmp_path, first):
    with pytest.raises(InputError, match="Add a header"):
        read(tmp_path, np.c_[first, PLACES])


def test_adjust_keeps_a_partition_when_the_angles_come_first(rooms, tmp_path):
    read(tmp_path, *LAYOUTS["angles first"])
    scan = pointsure.Cloud(rooms[1], {"gps_time": rooms[0]})
    assert pointsure.adjust(scan, trajectory=tmp_path / "route.txt").cloud["moved_mm"].max() < 3


def test_true_paths_hide_few_points():
    scan, route = Hall(0).scan(30_000), Hall(0).trajectory()
    path = ScannerPath(route[:, 0], route[:, 1:])
    hidden = [each.hidden(path) for each in spells_of(scan["gps_time"], scan.xyz)]
    assert np.concatenate(hidden).mean() < 0.1


@pytest.mark.parametrize("name", ["lio", "svo"])
def test_a_real_walk_is_seen_from_its_path_whatever_its_drift(name):
    scan = pointsure.read(real(f"drift/walk/{name}.laz")).select(np.s_[::5])
    route = Trajectory.read(real(f"drift/walk/{name}.tum"), np.ones(3))
    path = route.path_for(scan["gps_time"], scan.xyz, name)
    np.testing.assert_array_equal(path.xyz_m, np.loadtxt(real(f"drift/walk/{name}.tum"))[:, 1:4])


@pytest.mark.parametrize(
    ("own", "theirs", "offset_s"),
    [
        (lambda t: t, lambda t: t, None),
        (lambda t: t % WEEK_S, lambda t: t - 1e9, 1e9),
        (lambda t: t - 1e9, lambda t: t % WEEK_S, None),
        (lambda t: t - 1e9, lambda t: t, 0.0),
        (lambda t: t, lambda t: t - 1e9, None),
        (lambda t: t % WEEK_S, lambda t: t - 2300 * WEEK_S, None),
        (lambda t: t - 2300 * WEEK_S, lambda t: t % WEEK_S, None),
        (lambda t: t % WEEK_S, lambda t: t % WEEK_S, None),
        (lambda t: 1e9 * (t - UNIX_S), lambda t: t - 1e9, 1e9),
        (lambda t: t - UNIX_S, lambda t: 1e6 * (t - UNIX_S), None),
        (lambda t: 1000 * (t - 2300 * WEEK_S), lambda t: t - 2300 * WEEK_S, None),
    ],
    ids=[
        *("one clock", "week, adjusted", "adjusted, week", "adjusted, E57", "GPS, adjusted"),
        *("week, running on", "running on, week", "both start again", "Unix ns", "Unix µs", "ms"),
    ],
)
@pytest.mark.parametrize("start_s", [GPS_S, 2301 * WEEK_S - 4], ids=["midweek", "week's end"])
def test_a_tile_of_ten_seconds_is_found_in_a_path_of_two_hours(own, theirs, offset_s, start_s):
    flight_s, tile_s = start_s + np.arange(-3000, 4200, 0.1), start_s + np.arange(0.03, 10, 0.07)
    clocks = on_clock_of(own(flight_s), theirs(tile_s), offset_s)
    found_s = [np.interp(theirs(tile_s), clock, flight_s, np.nan, np.nan) for clock in clocks]
    np.testing.assert_allclose(np.fmax.reduce(found_s), tile_s, rtol=0, atol=1e-3)


def test_the_path_of_another_day_is_on_no_clock_of_the_scan():
    assert not on_clock_of(GPS_S + 86400 + STEPS, GPS_S - 1e9 + STEPS, 1e9)
    assert not on_clock_of((GPS_S + 86400 + STEPS) % WEEK_S, GPS_S - 1e9 + STEPS, 1e9)
