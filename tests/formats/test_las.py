"""LAS and LAZ, made and checked with laspy."""

import multiprocessing
import signal
import struct

import laspy
import numpy as np
import pyproj
import pytest
from laspy.vlrs.vlrlist import VLRList

import pointsure
from pointsure import Cloud, PointsureError
from pointsure.core.notices import warn
from pointsure.formats.files import CloudWriter, open_cloud, require_points
from pointsure.formats.las.reader import LasReader

CORNER = np.array([500_000.0, 5_400_000.0, 100.0])


def survey(point_format=3, count=200, crs=None, extras=(), offsets=CORNER):
    header = laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = np.array([0.001, 0.002, 0.0005]), offsets
    header.add_extra_dims(list(extras))
    if crs:
        header.add_crs(pyproj.CRS(crs))
    las = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(count, header=header))
    random = np.random.default_rng(0)
    for dimension in header.point_format.standard_dimensions:
        las[dimension.name] = random.integers(0, min(dimension.max, 30_000) + 1, count)
    return las


def written(las, path):
    las.write(path)
    return path


def add_error(source_path, path, size=64):
    source, new = open_cloud(source_path), {"error_mm": np.float32}
    with CloudWriter(path, source, new).opened() as writer:
        for note in writer.notes:
            warn(note)
        for chunk in source.chunks(size):
            writer.write(chunk.with_fields({"error_mm": chunk.xyz[:, 2] - 100}))
    return laspy.read(path)


@pytest.mark.parametrize("suffix", ["las", "laz"])
@pytest.mark.parametrize("point_format", [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10])
def test_every_stored_integer_is_handed_back(point_format, suffix, tmp_path):
    las = survey(point_format)
    las["wavepacket_offset" if point_format in (9, 10) else "user_data"] = np.zeros(200, int)
    source = written(las, tmp_path / f"in.{suffix}")
    before, out = laspy.read(source), add_error(source, tmp_path / "out.las")
    assert out.header.point_format.id == point_format
    for name in before.points.array.dtype.names:
        np.testing.assert_array_equal(out.points.array[name], before.points.array[name], name)
    for name in ("scales", "offsets", "mins", "maxs"):
        np.testing.assert_array_equal(getattr(out.header, name), getattr(before.header, name))
    returns = np.bincount(before.return_number, minlength=16)[1:]
    np.testing.assert_array_equal(out.header.number_of_points_by_return, returns)
    np.testing.assert_allclose(out["error_mm"], before.z - 100, atol=1e-5)


def test_crs_records_and_fields_are_each_kept_once(tmp_path, notices):
    las = survey(6, crs=25832)
    las.header.vlrs.append(laspy.VLR("vendor", 7, "settings", b"\1\2\3"))
    las.evlrs = VLRList([laspy.VLR("vendor", 8, "trajectory", b"x" * 70_000)])
    las.header.file_source_id, las.header.global_encoding.gps_time_type = 9, 1
    add_error(written(las, tmp_path / "in.laz"), tmp_path / "once.laz")
    assert not notices.messages
    out = add_error(tmp_path / "once.laz", tmp_path / "twice.laz")
    assert notices.said("already has error_mm: replaced")
    assert list(out.point_format.extra_dimension_names) == ["error_mm"]
    assert sorted(vlr.record_id for vlr in out.vlrs) == [4, 7, 2112]
    assert [vlr.record_data for vlr in out.evlrs] == [b"x" * 70_000]
    assert out.header.parse_crs().to_epsg() == 25832
    assert (out.header.file_source_id, out.header.global_encoding.gps_time_type) == (9, 1)


def test_older_software_finds_the_count(tmp_path):
    add_error(written(survey(3), tmp_path / "in.las"), tmp_path / "out.las")
    assert struct.unpack_from("<I", (tmp_path / "out.las").read_bytes(), 107) == (200,)


def test_scaled_extra_bytes_and_no_data(tmp_path):
    extra = laspy.ExtraBytesParams("range", "i2", scales=[0.01], offsets=[5], no_data=[-1])
    las = survey(6, 3, extras=[extra])
    las.points.array["range"] = [100, -1, 250]
    path = written(las, tmp_path / "in.las")
    cloud = pointsure.read(path)
    np.testing.assert_array_equal(cloud.fields["range"], [6, np.nan, 7.5])
    assert add_error(path, tmp_path / "out.las").points.array["range"].tolist() == [100, -1, 250]
    pointsure.write(cloud.with_fields({"range": np.array([1e6, 0.123, 2])}), tmp_path / "new.las")
    assert pointsure.read(tmp_path / "new.las").fields["range"].tolist() == [1e6, 0.123, 2]


def test_extra_bytes_described_in_two_records(tmp_path):
    las = survey(6, 2, extras=[laspy.ExtraBytesParams(name, "u1") for name in "ab"])
    las["a"], las["b"] = [1, 2], [3, 4]
    content = bytearray(written(las, tmp_path / "one.las").read_bytes())
    struct.pack_into("<H", content, 375 + 20, 192)
    content[375 + 54 + 192 : 375 + 54 + 192] = content[375 : 375 + 54]
    struct.pack_into("<II", content, 96, 375 + 2 * (54 + 192), 2)
    (tmp_path / "two.las").write_bytes(content)
    assert pointsure.read(tmp_path / "two.las").fields["b"].tolist() == [3, 4]


def test_a_class_above_31_moves_to_format_7_with_wkt(tmp_path, notices):
    las = survey(3, crs=25832)
    las.scan_angle_rank = np.full(200, -12)
    cloud = pointsure.read(written(las, tmp_path / "in.las"))
    pointsure.write(cloud.with_fields({"classification": np.full(200, 31)}), tmp_path / "low.las")
    assert laspy.read(tmp_path / "low.las").point_format.id == 3
    pointsure.write(cloud.with_fields({"classification": np.full(200, 64)}), tmp_path / "out.las")
    out = laspy.read(tmp_path / "out.las")
    assert notices.said("LAS 1.4, point format 7")
    assert set(out.classification) == {64}
    assert set(out.scan_angle) == {-2000}
    assert out.header.global_encoding.wkt
    assert [vlr.record_id for vlr in out.vlrs] == [2112]
    assert out.header.parse_crs().to_epsg() == 25832
    np.testing.assert_array_equal(out.withheld, las.withheld)


def test_class_300_is_refused_not_wrapped(tmp_path):
    cloud = Cloud(np.zeros((1, 3)), {"classification": np.array([300])})
    with pytest.raises(PointsureError, match="0 to 255"):
        pointsure.write(cloud, tmp_path / "out.las")
    assert not list(tmp_path.iterdir())


def test_integers_never_overflow(tmp_path):
    cloud = pointsure.read(written(survey(), tmp_path / "in.las"))
    cloud.xyz += [9e6, 0, 0.00012]
    pointsure.write(cloud, tmp_path / "moved.las")
    moved = laspy.read(tmp_path / "moved.las")
    np.testing.assert_allclose(moved.xyz, cloud.xyz, rtol=0, atol=5e-5)
    with pytest.raises(PointsureError, match="5,400 km"):
        pointsure.write(Cloud(np.array([[0, 0, 0], CORNER])), tmp_path / "wide.las")


@pytest.mark.parametrize(("apart", "step"), [(1000, 0.001), (1000.0003, 0.0001)])
def test_tiles_with_their_own_offsets_keep_their_points(apart, step, tmp_path):
    (tmp_path / "tiles").mkdir()
    tiles = [survey(offsets=CORNER + shift) for shift in (0, apart)]
    for number, tile in enumerate(tiles):
        tile.write(tmp_path / "tiles" / f"{number}.LAZ")
    out = add_error(tmp_path / "tiles", tmp_path / "out.laz")
    np.testing.assert_allclose(out.xyz, np.vstack([t.xyz for t in tiles]), rtol=0, atol=1e-6)
    assert out.header.scales[0] == step


def test_a_fractional_intensity_is_kept_beside_one_for_viewers(tmp_path):
    cloud = Cloud(np.eye(3), {"intensity": np.array([0, 0.5, 1], np.float32)})
    pointsure.write(cloud, tmp_path / "out.laz")
    assert laspy.read(tmp_path / "out.laz").intensity.tolist() == [0, 32768, 65535]
    assert pointsure.read(tmp_path / "out.laz").fields["intensity"].tolist() == [0, 0.5, 1]


def test_a_name_too_long_is_refused_before_the_work(tmp_path):
    source = open_cloud(written(survey(), tmp_path / "in.las"))
    with pytest.raises(PointsureError, match="32 bytes"):
        CloudWriter(tmp_path / "out.las", source, {"e" * 33: np.float32})


@pytest.mark.parametrize("point_format", [3, 7])
def test_chunks_equal_the_whole_across_compressed_chunks(point_format, tmp_path):
    las = survey(point_format, 60_001)
    source = open_cloud(written(las, tmp_path / "in.laz"))
    for wanted in ([], ["classification"], ["intensity", "withheld"]):
        chunks = list(source.chunks(25_000, wanted))
        np.testing.assert_array_equal(np.vstack([chunk.xyz for chunk in chunks]), las.xyz)
        assert set(chunks[0].fields) == set(wanted)
        for name in wanted:
            np.testing.assert_array_equal(np.hstack([c.fields[name] for c in chunks]), las[name])


@pytest.mark.parametrize("suffix", ["las", "laz"])
@pytest.mark.parametrize("point_format", [3, 6])
@pytest.mark.parametrize("claim", [0, 201, 10**6, 2**32 - 1])
def test_a_false_count_is_refused(suffix, point_format, claim, tmp_path):
    path = written(survey(point_format), tmp_path / f"in.{suffix}")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 247 if point_format == 6 else 107, claim)
    path.write_bytes(content)
    with pytest.raises(PointsureError, match=f"in.{suffix} is damaged"):
        pointsure.read(path)


@pytest.mark.parametrize("suffix", ["las", "laz"])
@pytest.mark.parametrize("point_format", [1, 6])
@pytest.mark.parametrize(
    ("held", "claim"), [(200, 100), (200, 199), (200, 400), (50_200, 50_000), (50_200, 25_100)]
)
def test_a_false_count_is_told_with_the_true_one(suffix, point_format, held, claim, tmp_path):
    path = written(survey(point_format, held), tmp_path / f"in.{suffix}")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, 247 if point_format == 6 else 107, claim)
    path.write_bytes(content)
    with pytest.raises(PointsureError, match=f"claims {claim:,} points, but it holds {held:,}"):
        pointsure.read(path)


@pytest.mark.parametrize("count", [1, 2, 777, 50_000, 50_001])
def test_points_that_cost_almost_no_bytes_are_not_miscounted(count, tmp_path):
    las = laspy.create(point_format=0)
    las.xyz = np.outer(np.arange(count), [1, 0, 0])
    assert len(pointsure.read(written(las, tmp_path / "in.laz"))) == count


def test_a_tail_of_zeros(tmp_path, notices):
    content = written(survey(3), path := tmp_path / "in.las").read_bytes()
    path.write_bytes(content[: -34 * 50] + bytes(34 * 50))
    with pytest.raises(
        PointsureError, match="claims 200 points, but only zeros follow the first 150"
    ):
        pointsure.read(path)
    path.write_bytes(content + bytes(34 * 50))
    assert len(pointsure.read(path)) == 200
    assert notices.said("claims 200 points and has 250 records")


@pytest.mark.parametrize("offset", [0, 5e6])
def test_the_finest_scale_is_kept_to_the_ends_of_the_integers(offset, tmp_path, notices):
    las = survey(6, 3)
    las.header.scales = las.points.scales = np.full(3, 1e-8)
    las.header.offsets = las.points.offsets = np.full(3, float(offset))
    las.X = las.Y = las.Z = integers = np.array([-(2**31), 12_345, 2**31 - 1])
    cloud = pointsure.read(written(las, tmp_path / "in.las"))
    pointsure.write(cloud, tmp_path / "out.las")
    out = laspy.read(tmp_path / "out.las")
    assert (out.header.scales[0], out.X.tolist()) == (1e-8, integers.tolist())
    assert not notices.messages
    cloud.xyz += 1
    pointsure.write(cloud, tmp_path / "moved.las")
    assert notices.said("gets the scale 0.0001")


def test_laz_tiles_are_written_as_laz_after_one_pass(tmp_path, monkeypatch):
    paths = [written(survey(offsets=CORNER + n), tmp_path / f"{n}.laz") for n in (0, 1000)]
    passes, chunks = [], LasReader.chunks
    monkeypatch.setattr(LasReader, "chunks", lambda *given: passes.append(1) or chunks(*given))
    add_error(paths, tmp_path / "out.laz")
    assert len(passes) == len(paths)


def test_a_junk_date_is_no_damage(tmp_path):
    content = bytearray(written(survey(), tmp_path / "in.las").read_bytes())
    struct.pack_into("<HH", content, 90, 0, 1)
    (tmp_path / "in.las").write_bytes(content)
    assert len(add_error(tmp_path / "in.las", tmp_path / "out.las")) == 200


def test_a_file_cut_between_points_is_refused(tmp_path):
    path = written(survey(3), tmp_path / "in.las")
    path.write_bytes(path.read_bytes()[: -34 * 50])
    with pytest.raises(PointsureError, match="claims 200 points, but it holds 150"):
        pointsure.read(path)


@pytest.mark.parametrize("point_format", [3, 6])
def test_corrupt_compressed_points_are_never_passed_on(point_format, tmp_path):
    path = written(survey(point_format, 2000), tmp_path / "in.laz")
    content = path.read_bytes()
    for start in range(700, 3700, 300):
        path.write_bytes(content[:start] + bytes(16) + content[start + 16 :])
        with pytest.raises(PointsureError, match="damaged"):
            pointsure.read(path)


@pytest.mark.parametrize("change", [-1, 1])
def test_a_false_layer_length_is_refused_before_decoding(change, tmp_path):
    path = written(survey(6), tmp_path / "in.laz")
    content = bytearray(path.read_bytes())
    place = struct.unpack_from("<I", content, 96)[0] + 8 + 30 + 4
    struct.pack_into("<I", content, place, struct.unpack_from("<I", content, place)[0] + change)
    path.write_bytes(content)
    with pytest.raises(PointsureError, match="not as long as it claims"):
        open_cloud(path)


@pytest.mark.parametrize("suffix", ["las", "laz"])
def test_no_points(suffix, tmp_path):
    source = open_cloud(written(survey(count=0), tmp_path / f"in.{suffix}"))
    assert len(source.read()) == 0
    with pytest.raises(PointsureError, match="has no points"):
        require_points(source)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_can_use_the_codec(tmp_path):
    path = written(survey(count=110_000), tmp_path / "in.laz")
    job = multiprocessing.get_context("fork").Process(
        target=lambda: pointsure.write(pointsure.read(path), tmp_path / "out.laz")
    )
    pointsure.read(path)
    job.start()
    job.join(30)
    job.kill()
    assert job.exitcode == 0


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
def test_ctrl_c_inside_the_codec_is_no_write_error(tmp_path):
    cloud = Cloud(np.random.default_rng(0).random((200_000, 3)))
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        for delay_s in (0.03, 0.05, 0.07):
            with pytest.raises(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, delay_s)
                for _ in range(1000):
                    pointsure.write(cloud, tmp_path / "out.laz")
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
