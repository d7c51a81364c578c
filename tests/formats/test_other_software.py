"""Our files in the programs that surveyors open them with. Skipped where those are absent."""

import os
import shutil
import subprocess

import numpy as np
import pytest

import pointsure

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
