"""What holds for every format: round trips, chunks, folders, and damage."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import pointsure
from pointsure import Cloud, PointsureError
from pointsure.formats import files, reader
from pointsure.formats.fields import time_fields
from pointsure.formats.files import CloudWriter, list_clouds, open_cloud

SUFFIXES = ["las", "laz", "ply", "pcd", "e57", "csv"]


def sample(count=50):
    random = np.random.default_rng(1)
    fields = {
        "intensity": random.integers(0, 65536, count),
        "point_source_id": random.integers(1, 4, count),
    }
    return Cloud(random.uniform(0, 50, (count, 3)) + np.array([5e5, 54e5, 0]), fields)


@st.composite
def clouds(draw):
    count = draw(st.integers(1, 12))
    corner = draw(arrays(float, 3, elements=st.floats(-1e7, 1e7)))
    xyz = corner + draw(arrays(float, (count, 3), elements=st.floats(0, 5000)))
    kinds = st.sampled_from(["u1", "i1", "u2", "i2", "u4", "i4", "f4", "f8", "?", ">f4"])
    names = st.sampled_from(["error_mm", "höhe_über", "=1+1", "E", "intensity", "gps_time", "nir"])
    chosen = draw(st.dictionaries(names, kinds, max_size=4))
    return Cloud(xyz, {name: draw(arrays(kind, count)) for name, kind in chosen.items()})


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(cloud=clouds())
def test_round_trip_keeps_a_tenth_of_a_millimetre(suffix, cloud, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"trip.{suffix}"
    pointsure.write(cloud, path)
    back = pointsure.read(path)
    np.testing.assert_allclose(back.xyz, cloud.xyz, rtol=0, atol=5.01e-5)
    for name, values in cloud.fields.items():
        if suffix != "e57" or name in ("intensity", "gps_time"):
            np.testing.assert_array_equal(back.fields[name].astype(values.dtype), values)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_streamed_files_equal_those_read_whole(suffix, tmp_path, monkeypatch):
    path = tmp_path / f"in.{suffix}"
    pointsure.write(sample(), path)
    whole = pointsure.read(path)
    monkeypatch.setattr(files, "KEEP_BYTES", 0)
    monkeypatch.setattr(reader, "BLOCK_POINTS", 10)
    source = open_cloud(path)
    with CloudWriter(tmp_path / f"out.{suffix}", source, {}).opened() as writer:
        for chunk in source.chunks(7):
            assert len(chunk) <= 7
            writer.write(chunk.select(chunk.fields["point_source_id"] == 2))
    wanted = whole.select(whole.fields["point_source_id"] == 2)
    back = pointsure.read(tmp_path / f"out.{suffix}")
    np.testing.assert_allclose(back.xyz, wanted.xyz, rtol=0, atol=1e-8)
    np.testing.assert_array_equal(back.fields["intensity"], wanted.fields["intensity"])


@pytest.mark.parametrize("suffix", ["las", "laz", "ply", "pcd", "e57"])
def test_a_cut_file_is_refused_by_name(suffix, tmp_path):
    path = tmp_path / f"cut.{suffix}"
    pointsure.write(sample(), path)
    content = path.read_bytes()
    for length in (0, 3, 100, len(content) // 2, len(content) - 30):
        path.write_bytes(content[:length])
        with pytest.raises(PointsureError, match=f"cut.{suffix}"):
            pointsure.read(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=60)
@given(
    edits=st.lists(st.tuples(st.integers(0, 999), st.binary(max_size=4)), min_size=1, max_size=3)
)
def test_damage_gives_a_refusal_or_finite_points(suffix, edits, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    pointsure.write(sample(20), path)
    content = bytearray(path.read_bytes())
    for place, patch in edits:
        content[place : place + len(patch)] = patch
    path.write_bytes(content)
    try:
        assert np.isfinite(pointsure.read(path).xyz).all()
    except PointsureError as error:
        assert path.name in str(error)


def test_a_folder_is_one_cloud_with_a_station_for_each_file(tmp_path, saved, notices):
    saved("b.xyz", "x y z intensity nir\n4 5 6 0.5 1\n")
    saved("a.XYZ", "x y z intensity\n1 2 3 9\n")
    saved("licence.txt", "Free to use"), saved(".hidden.las", ""), saved("photo.jpg", "")
    cloud = pointsure.read([tmp_path, tmp_path / "b.xyz"])
    assert cloud.xyz.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert {name: values.tolist() for name, values in cloud.fields.items()} == {
        "intensity": [9, 0.5],
        "point_source_id": [1, 2],
    }
    assert notices.said("have nir") and notices.said("licence.txt")


def test_paths_that_hold_no_cloud(tmp_path, saved):
    with pytest.raises(PointsureError, match="holds no clouds"):
        list_clouds(tmp_path)
    with pytest.raises(PointsureError, match=r"absent\.laz cannot be read"):
        pointsure.read(tmp_path / "absent.laz")
    with pytest.raises(PointsureError, match="Export it as LAS"):
        pointsure.read(saved("scan.rcp", "x"))


@pytest.mark.parametrize(
    ("cloud", "name", "cause"),
    [
        (Cloud([[0, np.nan, 0]]), "a.laz", "NaN"),
        (Cloud(np.eye(3), {"a": np.ones(2)}), "a.ply", "one row for each"),
        (Cloud(np.eye(3), {"a": np.array(["x"] * 3)}), "a.csv", "pass numbers"),
        (Cloud(np.eye(3), {"a": np.full(3, 2**60 + 1)}), "a.ply", "64-bit"),
        (Cloud(np.eye(3)), "a.COPC.las", "always compressed"),
        (Cloud(np.eye(3)), "a.dwg", "End the name in"),
        (Cloud(np.eye(3)), "absent/a.laz", "cannot be written"),
    ],
)
def test_a_refused_write_leaves_nothing(cloud, name, cause, tmp_path):
    with pytest.raises(PointsureError, match=cause):
        pointsure.write(cloud, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_csv_says_what_it_loses(tmp_path, notices):
    pointsure.write(Cloud(np.eye(3), crs="EPSG:2263", horizontal_unit="foot"), tmp_path / "a.csv")
    assert notices.said("CSV cannot hold the CRS, the units")


@pytest.mark.parametrize("suffix", ["ply", "pcd", "e57", "csv"])
def test_a_large_file_is_parsed_only_once(suffix, tmp_path, monkeypatch):
    path = tmp_path / f"in.{suffix}"
    pointsure.write(sample(), path)
    monkeypatch.setattr(files, "KEEP_BYTES", 0)
    source = open_cloud(path)
    path.unlink()
    for one, other in zip(source.chunks(50), source.chunks(50, ()), strict=True):
        np.testing.assert_allclose(other.xyz, sample().xyz, rtol=0, atol=1e-7)
        np.testing.assert_array_equal(one.fields["intensity"], sample().fields["intensity"])


def test_time_is_found_under_the_names_of_exporters():
    names = ["intensity", "scalar_Time", "TimeStamp", "GpsTime", "lifetime"]
    assert time_fields(names) == ["GpsTime", "scalar_Time", "TimeStamp"]
