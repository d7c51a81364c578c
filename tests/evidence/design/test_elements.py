"""Elements' states, on simulated rooms whose faults are known."""

import csv
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest
from designs import ROOM, Solid, box, changed_hall, scan_of, write_ifc, write_obj
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support import refusal, run, run_json

import pointsure
from pointsure.formats.mesh.reader import read_mesh
from pointsure.geometry.mesh import build_mesh_tree, cross_mesh
from pointsure.simulate.hall import Hall

pytest.importorskip("ifcopenshell")
pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

NAME = '=HYPERLINK("x") <b>&\x01'
FURNITURE = {
    "Cupboards": box("Cupboards", (0.5, 5.85, 0), (6.5, 6, 2.4)),
    "Wardrobe": box("Wardrobe", (6.5, 4, 0), (7.5, 5, 2)),
}
UNBUILT = {
    "Duct": box("Duct", (1, 4, 2.3), (6, 4.3, 2.6), "IfcDuctSegment"),
    "Outdoors": box("Outdoors", (2, -2, 0), (3, -1, 3)),
    "In the wardrobe": box("In the wardrobe", (6.8, 4.3, 0.8), (7.2, 4.7, 1.6)),
    "Door": box("Door", (1.5, 2.5, 0), (1.55, 3.5, 2), "IfcDoor"),
}
FAULTS = {
    "Round": ROOM["Round"].moved(0.02, -0.015, 0),
    "South": ROOM["South"].tilted("x", -1),
    "Square": None,
}


def check(folder, scene=None, design=None, stations=False, count=25_000, **options):
    scan = scan_of(filter(None, (ROOM | (scene or {})).values()), count, stations=stations)
    path = write_ifc(folder / "design.ifc", (ROOM | (design or {})).values())
    result = pointsure.distance(scan, path, **{"tolerance_mm": 15} | options)
    return result, {each.name: each for each in result.summary.design.elements}


def others(elements):
    return {name: each.state for name, each in elements.items() if each.state != "within"}


@pytest.mark.parametrize("stations", [False, True])
def test_each_fault_is_found_and_sized(stations, tmp_path):
    result, elements = check(tmp_path, FAULTS | FURNITURE, UNBUILT, stations)
    assert others(elements) == {
        "South": "outside",
        "Round": "outside",
        "Square": "missing",
        "Duct": "missing",
        "Outdoors": "not scanned",
        "In the wardrobe": "not scanned",
        "Door": "undecided",
    }
    column, wall, summary = elements["Round"], elements["South"], result.summary
    assert (column.dx_mm, column.dy_mm, column.dz_mm) == pytest.approx((20, -15, 0), abs=1.5)
    assert column.offset_mm == pytest.approx(25, abs=1.5)
    assert wall.tilt_deg == pytest.approx(1, abs=0.02)
    assert wall.p95_mm == pytest.approx(0.95 * 3000 * np.radians(1), abs=2)
    assert elements["Ceiling"].share_scanned == pytest.approx(0.42, abs=0.04)
    assert summary.design.scanner_known == stations
    assert (summary.verdict.result, summary.verdict.basis, summary.regions) == (
        "fail",
        "design",
        [],
    )

    (x, y, z), numbers = result.cloud.xyz.T, result.cloud.fields["element"]
    inner = (abs(x - 4) < 2) & (abs(z - 1.2) < 1)
    assert (numbers[inner & (y < 0.2)] == wall.element).all()
    assert not numbers[inner & (y > 5.5)].any()
    assert [each.points for each in elements.values()] == np.bincount(numbers, None, 13)[
        1:
    ].tolist()


def test_furniture_fails_no_wall_and_hides_no_fault(tmp_path):
    result, elements = check(tmp_path, FURNITURE)
    assert (others(elements), result.summary.verdict.result) == ({}, "pass")
    elements = check(tmp_path, FURNITURE | {"North": ROOM["North"].moved(0, -0.025, 0)})[1]
    assert others(elements) == {"North": "outside"}
    assert elements["North"].dy_mm == pytest.approx(-25, abs=1)


def bulging(height_m):
    x, z = np.mgrid[0:8:41j, 0:3:16j].reshape(2, -1)
    y, first = height_m * np.exp(-((x - 4) ** 2 + (z - 1.5) ** 2) / 1.5), np.r_[: 40 * 16]
    first = first[first % 16 < 15, None]
    return Solid("", "", np.c_[x, y, z], (first + np.r_[0, 1, 16, 1, 17, 16]).reshape(-1, 3))


@pytest.mark.parametrize(
    ("scene", "stations", "expected"),
    [
        (
            {
                "South": bulging(0.035),
                "Square": box("", (2.775, 2.775, 0), (3.225, 3.225, 3)),
                "Board": box("", (1, 5.97, 1), (4, 6, 2.2)),
                "West": ROOM["West"].moved(0.1, 0, 0),
                "East": ROOM["East"].moved(0.014, 0, 0),
            },
            False,
            dict.fromkeys(["South", "Square", "West"], "outside")
            | dict.fromkeys(["North", "East"], "undecided"),
        ),
        # Too large on every side, or on two, it looks as if it were cased.
        ({"Square": box("", (2.75, 2.75, 0), (3.25, 3.25, 3))}, False, {"Square": "undecided"}),
        ({"Square": box("", (2.8, 2.8, 0), (3.4, 3.4, 3))}, False, {"Square": "undecided"}),
        # Off by its own thickness, its near face stands where its far face should.
        ({"South": ROOM["South"].moved(0, -0.19, 0)}, True, {"South": "outside"}),
        ({"South": ROOM["South"].moved(0, -0.19, 0)}, False, {"South": "undecided"}),
    ],
)
def test_what_is_no_plain_move_does_not_pass(scene, stations, expected, tmp_path):
    assert others(check(tmp_path, scene, stations=stations)[1]) == expected


def test_a_column_that_is_too_thick_has_not_moved(tmp_path):
    column = check(tmp_path, {"Square": box("", (2.77, 2.77, 0), (3.23, 3.23, 3))})[1]["Square"]
    assert column.offset_mm < 3 and column.p95_mm == pytest.approx(30, abs=2)


@pytest.mark.parametrize(
    ("name", "built", "stations"),
    [
        ("North", ROOM["North"].moved(0, -0.3, 0), False),
        ("West", ROOM["West"].moved(1.2, 0, 0), True),
        ("West", ROOM["West"].moved(-2, 0, 0), True),
        ("Ceiling", ROOM["Ceiling"].moved(0, 0, -0.55), False),
        ("Square", ROOM["Square"].moved(-1, 1, 0), False),
        ("Square", box("", (2.5, 2.5, 0), (3.5, 3.5, 3)), False),
        ("Square", box("", (2.8, 2.4, 0), (3.2, 3.2, 3)), False),
        ("Square", box("", (2.8, 2.8, 0), (3.2, 3.2, 1.5)), False),
        ("South", box("", (-0.2, -0.2, 0), (4, 0, 3)), False),
        # No beam comes back from over this wall, so none is known to pass through it.
        ("South", box("", (-0.2, -0.2, 0), (8.2, 0, 1.8)), True),
        ("Ceiling", None, True),
    ],
)
def test_what_is_far_off_or_half_built_is_neither_hidden_nor_within(
    name, built, stations, tmp_path
):
    result, elements = check(tmp_path, FURNITURE | {name: built}, stations=stations)
    assert elements[name].state in ("undecided", "outside", "missing")
    assert result.summary.verdict.result != "pass"


def test_a_stretch_of_wall_that_stands_forward_is_no_furniture(tmp_path):
    elements = check(tmp_path, {"Stretch": box("", (4, 0, 0), (8, 0.6, 3))})[1]
    assert others(elements) == {"South": "undecided"}
    assert elements["South"].cause == "stand_in"
    assert elements["South"].reach_m == pytest.approx(0.6, abs=0.05)


def test_a_wall_of_the_next_room_is_hidden_only_by_a_wall_of_the_design(tmp_path):
    longer = {
        name: box(name, ROOM[name].box[0], ROOM[name].box[1] + [6, 0, 0])
        for name in ("Floor", "Ceiling", "South", "North")
    }
    longer["Far"] = box("Far", (14, 0, 0), (14.2, 6, 3))
    result, elements = check(tmp_path, longer | FURNITURE, longer)
    assert (others(elements), result.summary.verdict.result) == ({"Far": "not scanned"}, "pass")
    elements = check(tmp_path, longer, longer | {"East": ROOM["East"].moved(4, 0, 0)})[1]
    assert others(elements) == {"East": "undecided", "Far": "not scanned"}


def test_a_missing_element_in_a_sparse_scan_is_undecided(tmp_path):
    pipe = {"Pipe": box("Pipe", (1, 5, 2.5), (4, 5.1, 2.6))}
    assert others(check(tmp_path, FURNITURE, pipe, count=6000)[1]) == {"Pipe": "undecided"}


def test_a_finish_is_measured_and_not_what_it_covers(tmp_path):
    plaster = [{"Plaster": box("Plaster", (0, 0, 0), (8, depth, 3))} for depth in (0.005, 0.025)]
    elements = check(tmp_path, *plaster, tolerance_mm=None)[1]
    assert (elements["Plaster"].state, elements["South"].state) == ("measured", "not scanned")
    assert elements["Plaster"].dy_mm == pytest.approx(-20, abs=1)


def test_one_faulty_wall_is_no_failed_registration_but_a_shifted_scan_is(tmp_path):
    xyz = scan_of(ROOM.values(), 15_000).xyz
    path = write_ifc(tmp_path / "a.ifc", [ROOM["Floor"], ROOM["South"].tilted("x", 2)])
    found = pointsure.distance(xyz, path, tolerance_mm=15).summary
    assert (found.design.counts, found.verdict.result) == ({"outside": 1, "within": 1}, "fail")
    path = write_ifc(tmp_path / "b.ifc", [each.moved(0.3, 0.3, 0) for each in ROOM.values()])
    found = pointsure.distance(xyz, path, tolerance_mm=15).summary
    assert (found.design.counts, found.verdict.result) == ({"undecided": 8}, "undecided")


def test_the_hall_has_two_elements_outside_and_one_missing(tmp_path):
    solids, column, wall = changed_hall(hall := Hall(0))
    path = write_ifc(tmp_path / "hall.ifc", solids)
    found = pointsure.assess(hall.scan(80_000), reference=path, tolerance_mm=15)
    failing = {e.name: e.state for e in found.summary.design.elements if e.state[0] in "om"}
    assert failing == {column: "outside", wall: "outside", "Never built": "missing"}
    assert found.summary.training is None
    assert "drift_mm" in found.cloud.fields


def test_tiles_change_nothing(tmp_path):
    whole, tiled = (check(tmp_path, FAULTS, tile_points=n)[0] for n in (None, 10_000))
    assert tiled.summary.to_dict()["design"] == whole.summary.to_dict()["design"]
    np.testing.assert_array_equal(tiled.cloud.fields["element"], whole.cloud.fields["element"])


def test_the_command_writes_a_table_topics_and_a_page(tmp_path):
    origin_m, turn = np.array([512_000, 5_612_000, 100]), Rotation.from_euler("z", 60, degrees=True)
    xyz = turn.apply(scan_of(filter(None, (ROOM | FAULTS).values()), 25_000).xyz) + origin_m
    pointsure.write(pointsure.Cloud(xyz), scan := tmp_path / "scan.laz")
    solids = (ROOM | {"Round": ROOM["Round"]._replace(name=NAME)}).values()
    path = write_ifc(tmp_path / "design.ifc", solids, 1000 * origin_m, 60, "MILLI", 1)
    out, page = tmp_path / "out.laz", tmp_path / "page.html"
    arguments = "assess", scan, "--reference", path, "--tolerance-mm", 15, "-o", out
    assert "no use here" in refusal(*arguments, "--save-model", tmp_path / "m.zip", folder=tmp_path)
    assert "m away" in refusal(*arguments, "--design-frame", "model", folder=tmp_path)
    assert "8 elements: 2 outside, 1 missing, 5 within" in run(*arguments, code=1).stdout

    with (tmp_path / "out.laz.elements.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [rows[7][n] for n in ("name", "type", "state")] == [f"'{NAME}", "IfcColumn", "outside"]
    assert (pointsure.read(out).fields["element"] == 8).sum() == int(rows[7]["points"]) > 0

    with zipfile.ZipFile(tmp_path / "out.laz.elements.bcf") as archive:
        folders = {name for name in archive.namelist() if name.endswith("/")}
        names = set(archive.namelist()) - folders
        files = {name: ElementTree.fromstring(archive.read(name)) for name in names}
    assert folders == {f"{name.partition('/')[0]}/" for name in names if "/" in name}
    assert files["bcf.version"].get("VersionId") == "2.1"
    topics = {}
    for topic in (root.find("Topic") for root in files.values() if root.tag == "Markup"):
        view = files[f"{topic.get('Guid')}/viewpoint.bcfv"]
        topics[view.find(".//Component").get("IfcGuid")] = topic.findtext("Labels"), view
    failing = {row["global_id"]: row["state"] for row in rows if row["state"] != "within"}
    assert {guid: label for guid, (label, _) in topics.items()} == failing
    eye, sight, up = (
        np.array([float(each.text) for each in part])
        for part in topics[rows[7]["global_id"]][1].find("PerspectiveCamera")[:3]
    )
    np.testing.assert_allclose(np.cross([5.5, 3, 1.5] - eye, sight), 0, atol=1e-3)
    assert sight @ up == pytest.approx(0, abs=1e-5)

    run("report", out, "-o", page)
    text = page.read_text()
    assert "What was built does not meet the 15 mm tolerance" in text
    assert "&lt;b&gt;&amp;" in text
    assert 'class="pin"' in text
    assert "<b>&\x01" not in text


def test_groups_in_an_obj_get_the_table_and_can_fail_the_scan(tmp_path):
    scene = ROOM | {"Round": FAULTS["Round"]}
    pointsure.write(scan_of(scene.values(), 25_000), scan := tmp_path / "scan.ply")
    path, out = write_obj(tmp_path / "design.obj", ROOM.values()), tmp_path / "out.ply"
    found = run_json("distance", scan, "--reference", path, "--tolerance-mm", 15, "-o", out, code=1)
    assert found["verdict"]["measured"]["within_share"] > 0.95
    assert [e["name"] for e in found["design"]["elements"] if e["state"] != "within"] == ["Round"]
    assert (tmp_path / "out.ply.elements.csv").is_file()


@pytest.mark.parametrize(
    ("first", "second", "names"),
    [
        ("g North wall", "g b", ["North wall", "b"]),
        ("o a", "o b", ["a", "b"]),
        ("o scene\ng a", "g b", ["a", "b"]),
        ("o a\ng part", "o b\ng part", ["a / part", "b / part"]),
        ("g a", "g a", ["a"]),
        ("", "", [""]),
    ],
)
def test_objects_and_groups_name_the_elements(first, second, names, tmp_path):
    path = tmp_path / "a.obj"
    path.write_text(f"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n{first}\nf 1 2 3\n{second}\nf 1 2 4\n")
    mesh = read_mesh(path)
    assert [each.name for each in mesh.elements] == names
    assert (mesh.owners.tolist(), mesh.has_elements) == ([0, len(names) - 1], len(names) > 1)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([0, 5e6]))
def test_segments_cross_a_mesh_as_plain_algebra_says(seed, origin_m):
    random = np.random.default_rng(seed)
    corners, (starts, ends) = random.normal(size=(40, 3, 3)), 2 * random.normal(size=(2, 50, 3))
    ends[:10, 1:] = starts[:10, 1:]
    tree = build_mesh_tree(corners.reshape(-1, 3) + origin_m, np.arange(120).reshape(-1, 3))
    found = cross_mesh(tree, starts + origin_m, ends + origin_m)
    a, b, c = corners.transpose(1, 0, 2)
    columns = np.stack(np.broadcast_arrays(b - a, c - a, (starts - ends)[:, None]), -1)
    u, v, share = np.linalg.solve(columns, (starts[:, None] - a)[..., None])[..., 0].T
    hit = (u >= 0) & (v >= 0) & (u + v <= 1) & (share >= 0) & (share <= 1)
    share = np.where(hit, share, np.inf)
    np.testing.assert_allclose(np.nan_to_num(found.share, nan=np.inf), share.min(0), atol=1e-6)
    np.testing.assert_array_equal(found.triangle, np.where(hit.any(0), share.argmin(0), -1))
    leaving = np.sign(np.cross(b - a, c - a) @ (ends - starts).T)
    np.testing.assert_array_equal(found.exits, (hit * leaving).sum(0))
