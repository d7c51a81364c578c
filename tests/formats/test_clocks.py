"""Time keeps its meaning through every format, and when files are joined."""

import laspy
import numpy as np
import pytest
from support import plane, refusal, run

import pointsure

ADJUSTED_S = 391_000_000.0
TIMES = np.arange(9) / 4


def las(path, times, dated):
    data = laspy.create(point_format=6, file_version="1.4")
    data.header.global_encoding.gps_time_type = int(dated)
    data.xyz, data.gps_time = plane(3, 1) + 200 * len(list(path.parent.iterdir())), times
    data.write(path)
    return path


def stated(path):
    data = laspy.read(path)
    return bool(data.header.global_encoding.gps_time_type), np.asarray(data.gps_time).tolist()


@pytest.fixture
def e57(tmp_path):
    pytest.importorskip("pye57")
    source = las(tmp_path / "source.las", ADJUSTED_S + 100 + TIMES, dated=True)
    pointsure.write(pointsure.read(source), path := tmp_path / "scan.e57")
    assert pointsure.read(path)["gps_time"][0] == 1e9 + ADJUSTED_S + 100
    return path


@pytest.mark.parametrize("between", ["ply", "pcd", "csv"])
def test_the_time_of_an_e57_reaches_las_through_any_format(e57, tmp_path, between):
    run("filter", e57, "-o", tmp_path / f"a.{between}")
    run("filter", tmp_path / f"a.{between}", "-o", tmp_path / "b.laz")
    assert stated(tmp_path / "b.laz") == (True, (ADJUSTED_S + 100 + TIMES).tolist())


@pytest.mark.parametrize("order", [1, -1])
def test_las_and_e57_are_joined_on_one_clock(e57, tmp_path, order):
    files = [las(tmp_path / "a.las", ADJUSTED_S + TIMES, dated=True), e57][::order]
    run("filter", *files, "-o", tmp_path / "joined.laz")
    expected = np.concatenate([ADJUSTED_S + TIMES, ADJUSTED_S + 100 + TIMES][::order])
    assert stated(tmp_path / "joined.laz") == (True, expected.tolist())
    run("filter", *files, "-o", tmp_path / "each")
    assert stated(tmp_path / "each" / "scan.laz") == (True, (ADJUSTED_S + 100 + TIMES).tolist())


def test_week_time_and_dated_time_never_share_a_file(tmp_path):
    dated = las(tmp_path / "dated.las", ADJUSTED_S + TIMES, dated=True)
    week = las(tmp_path / "week.las", 300_000 + TIMES, dated=False)
    message = refusal("filter", week, dated, "-o", tmp_path / "o.laz", folder=tmp_path)
    assert "week.las" in message and "--drop-fields gps_time" in message
    with pytest.raises(pointsure.PointsureError, match=r"week\.las"):
        pointsure.write(pointsure.read([dated, week]), tmp_path / "o.ply")
    run("filter", week, dated, "-o", tmp_path / "o.laz", "--drop-fields", "gps_time")
    run("filter", week, dated, "-o", tmp_path / "each")
    assert stated(tmp_path / "each" / "week.las") == (False, (300_000 + TIMES).tolist())
    assert stated(tmp_path / "each" / "dated.las") == (True, (ADJUSTED_S + TIMES).tolist())


@pytest.mark.parametrize("times", [0 * TIMES, ADJUSTED_S + 50 + TIMES], ids=["none", "unflagged"])
def test_a_file_with_no_time_or_an_unset_flag_joins_a_dated_one(tmp_path, times):
    files = las(tmp_path / "a.las", times, False), las(tmp_path / "b.las", ADJUSTED_S + TIMES, True)
    run("filter", *files, "-o", tmp_path / "o.laz")
    assert stated(tmp_path / "o.laz") == (True, [*times, *(ADJUSTED_S + TIMES)])


def test_week_time_that_runs_on_past_the_weeks_end_stays_week_time(tmp_path):
    pointsure.write(pointsure.Cloud(plane(3), {"gps_time": 604_799 + TIMES}), tmp_path / "a.laz")
    assert stated(tmp_path / "a.laz") == (False, (604_799 + TIMES).tolist())


def test_times_are_compared_where_no_header_states_a_clock(tmp_path):
    for name, start_s in (("dated.csv", 4e8), ("week.laz", 3e5)):
        fields = {"gps_time": start_s + np.arange(4.0)}
        pointsure.write(pointsure.Cloud(plane(2, 1) + start_s % 7, fields), tmp_path / name)
    words = "filter", tmp_path / "dated.csv", tmp_path / "week.laz", "-o", tmp_path / "o.laz"
    assert "week.laz" in refusal(*words, folder=tmp_path)
