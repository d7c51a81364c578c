"""``register`` and ``assess --register``, on small simulated scenes with a known pose."""

import html
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import real, refusal, run, run_json

import pointsure
from pointsure import Cloud, RegistrationError
from pointsure.core.cloud import Station
from pointsure.registration import solve
from pointsure.reporting.terminal import describe

pytestmark = pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")

ROOM_M = np.array([5.0, 3.5, 2.5])
FURNITURE = [((0.6, 0, 0), (1.2, 0.6, 1.9)), ((3.4, 2.2, 0), (0.5, 0.5, 2.5))]
MAP_M = np.array([512_000.0, 5_403_000.0, 310.0])
US_FOOT_M = 1200 / 3937
AWAY = np.eye(4)
AWAY[:3, :3] = Rotation.from_euler("zxy", [137, 3, -2], degrees=True).as_matrix()
AWAY[:3, 3] = 8, -5, 1.5
TRUTH = np.linalg.inv(AWAY)


def moved(matrix, xyz):
    return xyz @ np.asarray(matrix)[:3, :3].T + np.asarray(matrix)[:3, 3]


def boxes(seed, solids=FURNITURE, size_m=ROOM_M, ends=True, per_m2=110, noise_m=0.002):
    """Points on the faces of a room and of the boxes in it, which are a corner and a size."""
    random, parts = np.random.default_rng(seed), []
    for corner, size in [((0, 0, 0), size_m), *solids]:
        areas = 2 * np.prod(size) / np.array(size) * [ends, 1, 1]
        axes = random.choice(3, int(per_m2 * areas.sum()), p=areas / areas.sum())
        xyz = random.random((len(axes), 3))
        xyz[np.arange(len(axes)), axes] = random.integers(0, 2, len(axes))
        parts.append(corner + xyz * size)
    return random.normal(np.concatenate(parts), noise_m)


def miss_mm(matrix, scan_m=None):
    away = moved(AWAY, boxes(9) if scan_m is None else scan_m)
    return 1000 * np.sqrt(((moved(matrix, away) - moved(TRUTH, away)) ** 2).sum(1).mean())


def picked(places_m):
    rough_m = np.random.default_rng(5).normal(places_m, 0.01)
    return np.c_[moved(AWAY, rough_m), places_m]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A scan in metres, 600 ppm too small, and a reference in feet. A table has been moved."""
    folder = tmp_path_factory.mktemp("register")
    table = (1.5, 0.8, 0.75)
    xyz = boxes(0, [*FURNITURE, ((1.5, 1.6, 0), table)])
    fields = {"intensity": np.arange(len(xyz), dtype=np.uint16)}
    scan = Cloud(moved(AWAY, xyz / 1.0006), fields, crs="EPSG:25832")
    reference = boxes(1, [*FURNITURE, ((1.8, 1.9, 0), table)], noise_m=0.0005) + MAP_M
    paths = {name: folder / f"{name}.laz" for name in ("scan", "reference", "output")}
    site = SimpleNamespace(**paths, page=folder / "page.html", true_ft=(xyz + MAP_M) / US_FOOT_M)
    pointsure.write(scan, site.scan)
    pointsure.write(Cloud(reference / US_FOOT_M, crs="EPSG:2263"), site.reference)
    site.pair = site.scan, "--reference", site.reference
    site.found = run_json("register", *site.pair, "-o", site.output, "--report", site.page)
    site.found = site.found["registration"]
    return site


def test_the_scan_is_written_in_the_references_crs_and_units(site):
    scan, output = pointsure.read(site.scan), pointsure.read(site.output)
    assert "Long Island" in output.crs
    assert output.horizontal_unit == "US survey foot"
    assert abs(output.xyz - site.true_ft).max() * US_FOOT_M < 0.003
    assert np.array_equal(output.fields["intensity"], scan.fields["intensity"])
    saved = np.loadtxt(f"{site.output}.matrix.txt")
    for matrix in (site.found["matrix"], saved):
        assert abs(moved(matrix, scan.xyz) - output.xyz).max() < 1e-4


def test_the_figures_describe_the_fit(site):
    assert 2 < site.found["rms_mm"] < 4  # The noise, and corners that so few points round off.
    off_ft = pointsure.read(site.output).xyz - site.true_ft  # No rigid pose mends the scale.
    off_mm = 1000 * US_FOOT_M * np.sqrt((off_ft**2).sum(1).mean())
    assert off_mm < site.found["u95_mm"] == pytest.approx(2 * site.found["sigma_mm"])
    assert site.found["sigma_mm"] < 2 * off_mm
    assert 0.85 < site.found["overlap"] <= 1
    assert site.found["heading_deg"] == pytest.approx(-137, abs=0.2)
    assert site.found["scale_difference_ppm"] == pytest.approx(600, abs=100)


def test_the_report_gives_the_matrix_and_the_scale_now_and_later(site, tmp_path):
    run("report", site.output, "-o", tmp_path / "later.html")
    for path in (site.page, tmp_path / "later.html"):
        page = html.unescape(path.read_text("utf-8"))
        assert "The scan is registered to reference.laz" in page
        assert "likely the grid's scale factor" in page
        assert f"{site.found['matrix'][0][0]:.15f}" in page


def test_assess_keeps_the_scans_coordinates_and_judges_shape_alone(site, tmp_path):
    output, options = tmp_path / "out.laz", ["--method", "plane", "--tolerance-mm", 200]
    options += ["--register", "--scale-factor", 1.0006, "--sample-points", 1000]
    summary = run_json("assess", *site.pair, *options, "-o", output, "--tile-points", 5000)
    scan, assessed = pointsure.read(site.scan), pointsure.read(output)
    assert np.array_equal(assessed.xyz, scan.xyz)
    assert assessed.crs == scan.crs
    assert np.nanmedian(assessed.fields["c2c_mm"]) < 2.5
    assert "shape alone" in summary["verdict"]["reason"]
    assert abs(summary["registration"]["scale_difference_ppm"]) < 100
    found_ft = moved(summary["registration"]["matrix"], scan.xyz)
    assert abs(found_ft - site.true_ft).max() * US_FOOT_M < 0.001


def test_a_moved_copy_of_the_reference_gets_no_verdict():
    copy = moved(AWAY, boxes(1))
    summary = pointsure.assess(copy, reference=boxes(1), register=True, tolerance_mm=10).summary
    assert summary.verdict.result == "undecided"
    assert "the same points" in summary.verdict.reason


def test_an_unregistered_reference_gets_a_message_that_names_the_option():
    with pytest.raises(pointsure.PointsureError, match="`register`"):
        pointsure.assess(moved(AWAY, boxes(0)) + 50, reference=boxes(1))


def test_a_mesh_serves_as_the_reference_and_stations_move_along(tmp_path):
    corners = np.mgrid[:2, :2, :2].reshape(3, -1).T
    faces = np.array([[1, 2, 4, 3], [5, 7, 8, 6], [1, 5, 6, 2], [3, 4, 8, 7], [1, 3, 7, 5]])
    with (tmp_path / "model.obj").open("w") as file:
        for number, (corner, size) in enumerate([((0, 0, 0), ROOM_M), *FURNITURE]):
            np.savetxt(file, corner + corners * size, "v %f %f %f")
            np.savetxt(file, np.r_[faces, [[2, 6, 8, 4]]] + 8 * number, "f %d %d %d %d")
    xyz = moved(AWAY, boxes(0))
    up = dict(zip(("nx", "ny", "nz"), np.tile(AWAY[:3, 2:3], len(xyz)), strict=True))
    result = pointsure.register(Cloud(xyz, up, stations=(Station(1, pose=AWAY),)), file.name)
    assert miss_mm(result.summary.registration.matrix) < 0.5
    assert result.cloud.stations[0].pose == pytest.approx(np.eye(4), abs=0.001)
    assert result.cloud.fields["nz"] == pytest.approx(1, abs=1e-5)
    assert f"{result.summary.registration.matrix[0][0]:.15f}" in describe(result.summary, True)


def test_an_empty_room_is_refused_with_exit_3_and_nothing_is_written(tmp_path):
    for name, xyz in (("scan", moved(AWAY, boxes(0, []))), ("reference", boxes(1, []))):
        pointsure.write(Cloud(xyz), tmp_path / f"{name}.ply")
    pair = tmp_path / "scan.ply", "--reference", tmp_path / "reference.ply"
    result = run("register", *pair, "-o", tmp_path / "out.laz", code=3)
    assert "has a rival" in result.stderr
    assert "--picked-pairs" in result.stderr
    assert len(list(tmp_path.iterdir())) == 2


def test_a_rough_matrix_settles_an_empty_room():
    rough = TRUTH.round(1)
    rough[:3, :3] = TRUTH[:3, :3].round(3)
    found = pointsure.register(moved(AWAY, boxes(0, [])), boxes(1, []), initial_matrix=rough)
    assert miss_mm(found.summary.registration.matrix) < 0.5
    assert found.summary.registration.start == "initial_matrix"


def test_a_start_that_is_half_a_turn_wrong_is_not_followed():
    half_turn = np.diag([-1.0, -1, 1, 1])
    half_turn[:2, 3] = ROOM_M[:2]
    with pytest.raises(RegistrationError, match="fits clearly better"):
        pointsure.register(moved(AWAY, boxes(0)), boxes(1), initial_matrix=half_turn @ TRUTH)


def test_only_picked_pairs_fix_a_corridor_and_their_error_is_stated():
    scan, reference = (boxes(seed, [], (8, 1.5, 2.5), ends=False) for seed in (0, 1))
    with pytest.raises(RegistrationError, match="corridor"):
        pointsure.register(moved(AWAY, scan), reference, initial_matrix=TRUTH)
    pairs = picked(np.array([[1, 0, 0], [7, 0, 2.5], [4, 1.5, 0], [2, 1.5, 2.5]]))
    result = pointsure.register(moved(AWAY, scan), reference, picked_pairs=pairs)
    found = result.summary.registration
    assert found.free_motions == 1
    assert miss_mm(found.matrix, scan) < 3 * found.sigma_mm < 30
    assert found.shift_sigma_mm[0] > 10 * found.shift_sigma_mm[1]
    assert "no better than the picking" in " ".join(result.summary.run.warnings)


def test_the_two_ends_of_a_room_are_not_laid_on_each_other():
    scan, reference = (xyz[xyz[:, 2] < 2.3] for xyz in (boxes(0, []), boxes(1, [])))
    with pytest.raises(RegistrationError, match="has a rival"):
        pointsure.register(scan[scan[:, 0] < 3], reference[reference[:, 0] > 2])


def test_a_small_scan_is_placed_in_a_large_reference_by_pairs(monkeypatch):
    """Few cells stand in for a large site: at first the room is far too coarse to register."""
    monkeypatch.setattr(solve, "draw_sample", partial(solve.draw_sample, most_cells=12_000))
    site = boxes(2, [], (60, 50, 9), per_m2=20) - 20
    pairs = picked(np.array([[0, 0, 0], [5, 0, 2.5], [5, 3.5, 0]]))
    result = pointsure.register(moved(AWAY, boxes(0)), np.r_[boxes(1), site], picked_pairs=pairs)
    assert miss_mm(result.summary.registration.matrix) < 0.6


def test_another_room_is_refused():
    other = boxes(1, [((2, 1, 0), (2, 1, 1))], (6.1, 4.3, 2.9))
    with pytest.raises(RegistrationError, match="too few of their surfaces agree"):
        pointsure.register(boxes(0), other)


def test_an_office_of_the_same_design_is_refused():
    rooms = (next(real("labelled/rooms").glob(f"*/office_{number}.laz")) for number in (35, 37))
    with pytest.raises(RegistrationError, match="too few of their surfaces agree"):
        pointsure.register(*rooms)


def test_a_scan_in_other_units_is_refused_and_the_units_are_named():
    with pytest.raises(RegistrationError, match=r"in millimetres.*scale_factor=0\.001"):
        pointsure.register(1000 * moved(AWAY, boxes(0)), boxes(1))


@pytest.mark.parametrize(
    "xyz", [np.zeros((1, 3)), np.ones((5000, 3)), np.outer(np.arange(5000), [0.01, 0.02, 0])]
)
def test_clouds_without_a_surface_are_refused(xyz):
    with pytest.raises(RegistrationError, match="too little surface"):
        pointsure.register(xyz, xyz + 1)


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("--initial-matrix", "1 0 0\n0 1 0\n0 0 1\n", "has 9 numbers"),
        ("--initial-matrix", "0 1 0 0\n1 0 0 0\n0 0 1 0\n0 0 0 1\n", "mirrors"),
        ("--initial-matrix", "1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n", "That means units"),
        ("--picked-pairs", "0.0,0,0,0,0,0\n1.0,0,0,3,0,0\n", "fewer than three"),
        ("--picked-pairs", "0.0,0,0,0,0,0\n1.0,0,0,3,0,0\n2.0,0,0,6,0,0\n", "in a line"),
        ("--picked-pairs", "0.0,0,0,0,0,0\n1.0,0,0,13,0,0\n0.0,4,0,0,3,0\n", "disagree"),
    ],
)
def test_a_bad_start_is_named(site, tmp_path, option, text, message):
    (tmp_path / "start.txt").write_text(text)
    arguments = *site.pair, option, tmp_path / "start.txt", "-o", tmp_path / "out.laz"
    assert message in refusal("register", *arguments, folder=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--scale-factor", 1.001], "--scale-factor has no use without --register"),
        (["--register", "--scale-factor", 0.3048], "within 1% of 1"),
        (["--register", "--scale-factor", 0], "--scale-factor is 0"),
    ],
)
def test_assess_refuses_a_scale_that_it_cannot_honour(site, tmp_path, options, message):
    arguments = *site.pair, *options, "-o", tmp_path / "out.laz"
    assert message in refusal("assess", *arguments, folder=tmp_path)
