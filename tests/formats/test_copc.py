"""COPC, as laspy and PDAL read it. The octree's limits are shrunk, so small clouds grow deep."""

import json
import shutil
import struct
import subprocess
import threading
from typing import NamedTuple

import laspy
import numpy as np
import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from laspy.copc import Bounds

import pointsure
from pointsure.core.errors import Cancelled
from pointsure.core.threads import use_threads
from pointsure.formats.files import CloudWriter, source_of
from pointsure.formats.las.copc import hierarchy, octree

CORNER = np.array([500_000.0, 5_400_000.0, 100.0])
LEAF, GRID = 300, 8


@pytest.fixture(autouse=True, scope="module")
def small_nodes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(octree, "LEAF_POINTS", LEAF)
        patch.setattr(octree, "HELD_BYTES", 40_000)
        patch.setattr(octree, "_GRID_LEVELS", 3)
        patch.setattr(hierarchy, "PAGE_LEVELS", 2)
        patch.setattr(hierarchy, "LEAST_PAGE_NODES", 3)
        yield


def room(count=8000, seed=0):
    """A floor and a wall, which are far denser near one corner."""
    rng = np.random.default_rng(seed)
    xyz = rng.random((count, 3)) ** 3 * [20, 12, 4]
    xyz[np.arange(count), rng.choice([0, 2], count)] = 0
    return xyz


def numbered(xyz):
    count = len(xyz)
    fields = {
        "number": np.arange(count, dtype=np.uint32),
        "error_mm": np.where(np.arange(count) % 7, np.arange(count) / 8, np.nan).astype(np.float32),
        "gps_time": 1000 + np.arange(count) / 4,
        "classification": (np.arange(count) % 200).astype(np.uint8),
    }
    return pointsure.Cloud((xyz + CORNER).round(4), fields, "EPSG:25832", "metre")


class Node(NamedTuple):
    key: tuple[int, int, int, int]
    offset: int
    size: int
    count: int


def checked_nodes(path):
    """Hold the file against the specification, from its bytes, and return its nodes."""
    content = path.read_bytes()
    assert (content[:4], content[24:26], content[104] - 128 in (6, 7, 8)) == (
        b"LASF",
        b"\1\4",
        True,
    )
    assert struct.unpack_from("<16sHH", content, 377) == (b"copc".ljust(16, b"\0"), 1, 160)
    *centre, half, _, root_at, root_size, first, last = struct.unpack_from("<5d2Q2d", content, 429)
    assert content[501:589] == bytes(88)
    las = laspy.read(path)
    assert las.header.global_encoding.wkt
    assert (first, last) == ((las.gps_time.min(), las.gps_time.max()) if len(las) else (0, 0))
    pages_at = las.header.start_of_first_evlr + 60
    user, number, length = struct.unpack_from("<16sHQ", content, pages_at - 58)
    assert (user.rstrip(b"\0"), number) == (b"copc", 1000)

    nodes, pages = [], [(root_at, root_size)]
    for at, size in pages:
        for *key, offset, count_bytes, count in struct.iter_unpack("<4iQii", content[at:][:size]):
            if count == -1:
                pages.append((offset, count_bytes))
            else:
                nodes.append(Node(tuple(key), offset, count_bytes, count))
        assert pages_at <= at <= pages_at + length - size
    assert sum(size for _, size in pages) == length
    keys = {node.key for node in nodes}
    assert len(keys) == len(nodes)
    assert all((d - 1, x // 2, y // 2, z // 2) in keys for d, x, y, z in keys if d)
    nodes.sort(key=lambda node: node.offset)
    at, start, xyz = las.header.offset_to_point_data + 8, 0, las.xyz
    for (level, *place), offset, size, count in nodes if len(las) else []:
        side = 2 * half / 2**level
        low, inside = np.subtract(centre, half) + np.multiply(place, side), xyz[start:][:count]
        assert (offset, count > 0) == (at, True)
        assert ((low < inside) & (inside < low + side)).all()
        at, start = at + size, start + count
    assert start == len(las)
    return nodes


def assert_same_points(path, cloud):
    back = pointsure.read(path)
    back = back.select(np.argsort(back.fields["number"]))
    np.testing.assert_allclose(back.xyz, cloud.xyz, rtol=0, atol=1e-6)
    for name, values in cloud.fields.items():
        np.testing.assert_array_equal(back.fields[name], values, name)


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    path, cloud = tmp_path_factory.mktemp("copc") / "room.copc.laz", numbered(room())
    pointsure.write(cloud, path)
    return path, cloud


BOX = np.array([[0.50005, -1, -1], [6.00005, 3.00005, 1.00005]]) + CORNER


def in_box(cloud):
    return np.flatnonzero(((BOX[0] <= cloud.xyz) & (cloud.xyz <= BOX[1])).all(1))


def test_every_point_and_field_is_kept(written):
    path, cloud = written
    assert max(node.key[0] for node in checked_nodes(path)) > 4
    assert_same_points(path, cloud)
    assert laspy.read(path).header.parse_crs().to_epsg() == 25832
    assert [each.name for each in path.parent.glob("*.laz*")] == [path.name]


def test_laspy_queries_by_box_and_by_level(written):
    path, cloud = written
    with laspy.CopcReader.open(path) as reader:
        boxed = reader.query(Bounds(*BOX))
        levels = [reader.query(level=n)["number"] for n in range(12)]
    np.testing.assert_array_equal(np.sort(boxed["number"]), in_box(cloud))
    np.testing.assert_array_equal(boxed["error_mm"], cloud.fields["error_mm"][boxed["number"]])
    np.testing.assert_array_equal(np.sort(np.concatenate(levels)), np.arange(len(cloud)))


def test_pdal_queries_by_box_and_by_level(written, tmp_path):
    pdal = shutil.which("pdal") or pytest.skip("pdal is not on the PATH")
    path, cloud = written
    with laspy.CopcReader.open(path) as reader:
        coarse, spacing = reader.query(level=range(3))["number"], reader.copc_info.spacing
    queries = {
        "all": ({}, np.arange(len(cloud))),
        "box": ({"bounds": str(tuple(BOX.T.tolist()))}, in_box(cloud)),
        "levels": ({"resolution": spacing / 3.9}, np.sort(coarse)),
    }
    stages = []
    for name, (query, _) in queries.items():
        stages.append({"type": "readers.copc", "filename": str(path), "tag": name} | query)
        stages.append({"type": "writers.text", "filename": f"{name}.csv", "inputs": [name]})
        stages[-1] |= {"precision": 5, "tag": f"{name}_written"}
    stages.append({"type": "filters.merge", "inputs": [f"{name}_written" for name in queries]})
    command = [pdal, "pipeline", "--stdin", "--nostream", "--metadata", "run.json"]
    done = subprocess.run(
        command, input=json.dumps(stages), text=True, cwd=tmp_path, capture_output=True, timeout=120
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "UTM zone 32N" in (tmp_path / "run.json").read_text()
    for name, (_, rows) in queries.items():
        found = np.genfromtxt(tmp_path / f"{name}.csv", delimiter=",", names=True)
        found, expected = np.sort(found, order="number"), cloud.select(rows)
        np.testing.assert_allclose([found[a] for a in "XYZ"], expected.xyz.T, rtol=0, atol=1e-6)
        for ours, theirs in zip(
            cloud.fields, ["number", "error_mm", "GpsTime", "Classification"], strict=True
        ):
            np.testing.assert_array_equal(found[theirs], expected.fields[ours], ours)


def test_the_coarse_levels_have_a_point_in_each_cell_and_few_more(written):
    path, cloud = written
    with laspy.CopcReader.open(path) as reader:
        info = reader.copc_info
        for level in range(3):
            cells = (cloud.xyz - info.center + info.halfsize) // (info.spacing / 2**level)
            filled = len(np.unique(cells, axis=0))
            shown = reader.query(level=range(level + 1))["number"]
            assert len(np.unique(cells[shown], axis=0)) == filled
            # Most of the points lie in a few cells. Leaves add all of their points.
            assert level or len(shown) <= filled + 8
    assert info.spacing == 2 * info.halfsize / GRID


SCENES = {
    "one point": lambda: np.zeros((1, 3)),
    "all equal": lambda: np.zeros((12_000, 3)),
    "a heap in a room": lambda: np.random.default_rng(0).permutation(
        np.vstack([room(1000), np.ones((4000, 3))])
    ),
    "heaps a step apart": lambda: np.tile([[0, 0, 0], [1e-4, 0, 0], [15, 0, 0]], (700, 1)),
    "far strays": lambda: np.vstack([room(2000), [[2e5, 0, 0], [-2e5, 9, 3000]]]),
    "a heap and a far stray": lambda: np.vstack([np.zeros((3000, 3)), [[4e5, 0, 0]]]),
    "a line": lambda: np.outer(np.arange(2049), [0, 0, 1 / 64]),
}


@pytest.mark.parametrize("scene", SCENES)
def test_awkward_clouds_give_small_nodes_wherever_they_are_sorted(scene, tmp_path, monkeypatch):
    cloud, path = numbered(SCENES[scene]()), tmp_path / "a.copc.laz"
    largest, read = [0], octree.Spill.read

    def watched(spill, runs):
        largest.append((points := read(spill, runs)).nbytes)
        return points

    monkeypatch.setattr(octree.Spill, "read", watched)
    pointsure.write(cloud, path)
    assert max(largest) <= octree.HELD_BYTES
    most = max(node.count for node in checked_nodes(path))
    # A heap is shared among the levels that lie between one step and the limits of a reader.
    assert most <= {"all equal": 12_000 / 6, "a heap and a far stray": 3000}.get(scene, 400)
    assert_same_points(path, cloud)
    with laspy.CopcReader.open(path) as reader:
        assert len(reader.query(Bounds(cloud.xyz.min(0)[:2], cloud.xyz.max(0)[:2]))) == len(cloud)
    monkeypatch.setattr(octree, "HELD_BYTES", 2**26)
    pointsure.write(cloud, tmp_path / "whole.copc.laz")
    assert (tmp_path / "whole.copc.laz").read_bytes() == path.read_bytes()


def test_chunks_and_threads_change_no_byte(written, tmp_path, monkeypatch):
    path, cloud = written
    source = source_of(cloud)
    monkeypatch.setattr(octree, "HELD_BYTES", 90_000)
    with use_threads(1), CloudWriter(tmp_path / path.name, source, {}).opened() as writer:
        for chunk in source.chunks(777):
            writer.append(writer.encoder(chunk))
    assert (tmp_path / path.name).read_bytes() == path.read_bytes()


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(0, 99), st.integers(1, 1500), st.tuples(*[st.sampled_from([0, 3, 9000])] * 3))
def test_any_grid_of_points_is_kept(tmp_path_factory, seed, count, extents):
    steps = np.random.default_rng(seed).integers(0, np.add(extents, 1), (count, 3))
    cloud, path = numbered(steps / 100), tmp_path_factory.mktemp("any") / "a.copc.laz"
    pointsure.write(cloud, path)
    checked_nodes(path)
    assert_same_points(path, cloud)


def test_no_points(tmp_path):
    pointsure.write(numbered(np.zeros((0, 3))), path := tmp_path / "a.copc.laz")
    assert checked_nodes(path) == [Node((0, 0, 0, 0), 0, 0, 0)]
    assert len(pointsure.read(path)) == 0


def older_file(point_format, version=None):
    las = laspy.create(point_format=point_format, file_version=version)
    las.header.scales, las.header.offsets = [0.01, 0.001, 0.00025], CORNER
    las.add_extra_dim(laspy.ExtraBytesParams("number", "u4"))
    las.xyz = room(400) + CORNER
    rng = np.random.default_rng(point_format)
    for each in list(las.point_format.dimensions)[3:]:
        las[each.name] = rng.integers(1, min(each.max, 90), 400, endpoint=True)
    las.number = np.arange(400)
    return las


@pytest.mark.parametrize("point_format", range(11))
def test_each_point_format_keeps_its_integers_and_fields(point_format, tmp_path):
    las = older_file(point_format)
    las.header.add_crs(pyproj.CRS("EPSG:25832"))
    las.vlrs += [laspy.VLR("Acme", 7, record_data=b"kept"), laspy.VLR("LAStools", 30)]
    las.write(tmp_path / "old.las")
    pointsure.write(pointsure.read(tmp_path / "old.las"), path := tmp_path / "a.copc.laz")
    checked_nodes(path)
    back = laspy.read(path)
    assert back.point_format.id == [6, 6, 7, 7, 6, 7, 6, 7, 8, 6, 8][point_format]
    assert {"Acme", "LAStools"} & {each.user_id for each in back.vlrs} == {"Acme"}
    assert [each.record_id for each in back.vlrs.get_by_id("LASF_Projection")] == [2112]
    assert back.header.parse_crs().to_epsg() == 25832
    order = np.argsort(back.number)
    for name in las.point_format.dimension_names:
        values = np.rint(back.scan_angle * 0.006) if name == "scan_angle_rank" else back[name]
        np.testing.assert_array_equal(np.asarray(values)[order], las[name], name)


def test_the_own_clock_of_las_1_5_becomes_adjusted_time(tmp_path):
    las = older_file(6, "1.5")
    las.header.global_encoding.value |= 65
    las.header.gps_time_offset = 1400
    las.write(tmp_path / "new.las")
    pointsure.write(pointsure.read(tmp_path / "new.las"), path := tmp_path / "a.copc.laz")
    checked_nodes(path)
    back = laspy.read(path)
    assert back.header.global_encoding.value & 65 == 1
    np.testing.assert_array_equal(back.gps_time[np.argsort(back.number)], las.gps_time + 4e8)


def test_copc_is_read_as_it_lies_and_written_again(written, tmp_path):
    path, cloud = written
    read = pointsure.read(path)
    pointsure.write(read, tmp_path / "again.COPC.LAZ")
    checked_nodes(tmp_path / "again.COPC.LAZ")
    assert_same_points(tmp_path / "again.COPC.LAZ", cloud)
    pointsure.write(read, tmp_path / "plain.laz")
    plain = laspy.read(tmp_path / "plain.laz")
    assert "copc" not in {each.user_id for each in [*plain.vlrs, *plain.evlrs]}
    np.testing.assert_array_equal(plain.number, read.fields["number"])


def test_points_with_no_value_come_first_in_their_node(written):
    """Or else QGIS would paint each in the colour of a point that has one."""
    path, _ = written
    ends = np.cumsum([node.count for node in checked_nodes(path)])
    blank = np.split(np.isnan(laspy.read(path).error_mm), ends[:-1])
    assert sum(each.any() and not each.all() for each in blank) > 20
    assert all((each == np.sort(each)[::-1]).all() for each in blank)


def test_cancelling_while_the_points_are_ordered_leaves_nothing(tmp_path, monkeypatch):
    cancel, build = threading.Event(), octree.Octree.build
    monkeypatch.setattr(octree.Octree, "build", lambda tree: (cancel.set(), build(tree)))
    with pytest.raises(Cancelled), pointsure.progress(cancel=cancel):
        pointsure.write(numbered(room(500)), tmp_path / "a.copc.laz")
    assert not list(tmp_path.iterdir())
