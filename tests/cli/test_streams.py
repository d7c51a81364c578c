"""Only a verdict exits with 1, whatever becomes of the terminal."""

import os
import subprocess
import sys

import pytest
from support import plane

import pointsure


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    scan, reference = folder / "Größe×2.laz", folder / "reference.laz"
    pointsure.write(pointsure.Cloud(plane(40, height_m=0.004)), scan)
    pointsure.write(pointsure.Cloud(plane(40)), reference)
    words = ["distance", scan, "--reference", reference, "-o", folder / "o.laz", "--tolerance-mm"]
    return [sys.executable, "-m", "pointsure", *words]


@pytest.mark.parametrize(("encoding", "tolerance", "code"), [("cp1251", "9", 0), ("ascii", "2", 1)])
def test_a_narrow_code_page_keeps_the_verdict(command, encoding, tolerance, code):
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run([*command, tolerance], capture_output=True, env=environment)
    assert (done.returncode, (b"FAIL" if code else b"PASS") in done.stdout) == (code, True)


def test_a_reader_that_has_left_keeps_the_verdict(command):
    reading, writing = os.pipe()
    os.close(reading)
    assert subprocess.run([*command, "9"], stdout=writing, stderr=writing).returncode == 0
    assert subprocess.run([*command[:3], "--help"], stdout=writing).returncode != 1
    os.close(writing)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_summary_that_cannot_be_printed_is_no_failed_scan(command):
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run([*command, "9"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "No space left" in done.stderr) == (2, True)
