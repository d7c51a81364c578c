"""Our files in the programs that surveyors open them with. Skipped where those are absent."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import pointsure
from pointsure.formats.matrix import matrix_text

RESULTS = ["c2c_mm", "error_mm", "error_p95_mm", "within_tolerance", "applicable", "loa", "label"]
RESULTS += ["distance_mm", "confidence", "u_total", "u_aleatoric", "u_epistemic", "set_size", "p_2"]
XYZ = np.array([[500_000.1234, 5_400_000.5678, 100.0001], [500_010, 5_400_010, 101]])


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on the PATH")


def assessed(path):
    fields = {name: np.array([n, n + 0.5], np.float32) for n, name in enumerate(RESULTS)}
    fields |= {"c2c_mm": np.array([np.nan, 2], np.float32), "loa": np.array([30, 40], np.uint8)}
    cloud = pointsure.Cloud(XYZ, fields | {"intensity": np.array([7, 8])}, "EPSG:25832", "metre")
    pointsure.write(cloud, path)
    return cloud


def check(exported, cloud):
    found = np.genfromtxt(exported, delimiter=",", names=True, case_sensitive="lower")
    np.testing.assert_allclose([found[axis] for axis in "xyz"], XYZ.T, rtol=0, atol=1e-4)
    for name in RESULTS:
        np.testing.assert_array_equal(found[name], cloud.fields[name], name)


def test_pdal_opens_laz_with_every_field_and_the_crs(tmp_path):
    pdal, cloud = program("pdal"), assessed(tmp_path / "out.laz")
    translate = [pdal, "translate", "out.laz", "out.csv", "--writers.text.precision=5"]
    subprocess.run(translate, cwd=tmp_path, check=True, timeout=120)
    check(tmp_path / "out.csv", cloud)
    assert b"UTM zone 32N" in subprocess.check_output(
        [pdal, "info", "--summary", tmp_path / "out.laz"]
    )


def test_cloudcompare_opens_ply_with_every_field(tmp_path):
    cloudcompare, cloud = program("CloudCompare"), assessed(tmp_path / "out.ply")
    options = "-SILENT -NO_TIMESTAMP -O -GLOBAL_SHIFT AUTO out.ply -C_EXPORT_FMT ASC -SEP COMMA"
    subprocess.run(
        [cloudcompare, *options.split(), "-ADD_HEADER", "-SAVE_CLOUDS"],
        cwd=tmp_path,
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
        check=True,
        timeout=120,
    )
    check(tmp_path / "out.asc", cloud)


def test_pdal_reads_the_time_of_joined_files(tmp_path):
    pdal = program("pdal")
    pytest.importorskip("pye57")
    for number, name in enumerate(["a.laz", "b.laz"]):
        cloud = pointsure.Cloud(XYZ + number, {"gps_time": 4e8 + number + np.array([0.25, 0.5])})
        pointsure.write(cloud, tmp_path / name)
    pointsure.filter(tmp_path / "b.laz", output=tmp_path / "b.e57")
    pointsure.filter(tmp_path / "b.e57", output=tmp_path / "b.ply")
    pointsure.filter([tmp_path / "a.laz", tmp_path / "b.ply"], output=tmp_path / "out.laz")
    subprocess.run([pdal, "translate", "out.laz", "out.csv"], cwd=tmp_path, check=True, timeout=120)
    found = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True)
    assert (found["GpsTime"] - 4e8).tolist() == [0.25, 0.5, 1.25, 1.5]
    header = json.loads(subprocess.check_output([pdal, "info", "--metadata", tmp_path / "out.laz"]))
    assert header["metadata"]["global_encoding"] & 1


@pytest.mark.parametrize("start", [[0, 0, 0], [3_400_000, 5_900_000, 50]], ids=["local", "map"])
def test_the_manuals_recipe_moves_a_cloud_to_map_coordinates(tmp_path, start):
    pdal, manual = program("pdal"), Path(__file__).parents[2] / "docs" / "correct.md"
    recipe = re.search(r"```sh\n(pdal translate other.*?)```", manual.read_text("utf-8"), re.S)[1]
    other, turn = XYZ - XYZ[0].round() + start, Rotation.from_euler("zx", [37, 1], degrees=True)
    matrix = np.eye(4)
    matrix[:3] = np.c_[turn.as_matrix(), XYZ[0] - turn.apply(other[0])]
    pointsure.write(pointsure.Cloud(other), tmp_path / "other.laz")
    (tmp_path / "registered.laz.matrix.txt").write_text(matrix_text(matrix.tolist()))
    subprocess.run([program("bash"), "-c", recipe], cwd=tmp_path, check=True, timeout=120)
    moved = pointsure.read(tmp_path / "moved.laz")
    np.testing.assert_allclose(moved.xyz, turn.apply(other) + matrix[:3, 3], rtol=0, atol=6e-4)
    assert b"UTM zone 32N" in subprocess.check_output([pdal, "info", "--summary", moved.name])
