import numpy as np
import pytest
from support import run_json

import pointsure

MAP_M = np.array([691_234.5, 5_335_678.25, 512.0])
HEADINGS = np.radians([*range(0, 180, 15), 116])


def site(seed, moved_m, size):
    """A wall at each heading, a column, a floor and a ceiling, each moved along its normal."""
    random, parts = np.random.default_rng(seed), []
    for number in range(len(HEADINGS) + 3):
        (u, v), w = random.uniform(-1, 1, (2, size)), random.normal(moved_m, 0.001, size)
        if number < len(HEADINGS):
            cos, sin = np.cos(HEADINGS[number]), np.sin(HEADINGS[number])
            xyz = np.c_[w * cos - u * sin, w * sin + u * cos, v]
        elif number == len(HEADINGS):
            xyz = np.c_[(0.4 + w) * np.cos(np.pi * u), (0.4 + w) * np.sin(np.pi * u), v]
        else:
            xyz = np.c_[u, v, w + (-1) ** number]
        parts.append(xyz + MAP_M + [4 * number, 0, 0])
    return pointsure.Cloud(np.concatenate(parts))


def test_each_surface_has_one_sign_whole_and_in_tiles(tmp_path):
    scan, reference, out = (tmp_path / f"{name}.laz" for name in ("scan", "reference", "out"))
    pointsure.write(site(0, 0.01, 500), scan)
    pointsure.write(site(1, 0, 3000), reference)

    def distances_mm(*options):
        method = ("--method", "plane", "--keep-unmatched")
        run_json("distance", scan, "--reference", reference, "-o", out, *method, *options)
        return pointsure.read(out).fields["distance_mm"].reshape(-1, 500)

    whole = distances_mm()
    flat = np.delete(whole, -3, axis=0)  # A plane cuts a little into the column.
    assert abs(flat.mean(1)) == pytest.approx(10, abs=0.5)
    assert flat.std(1).max() < 1.5
    assert (whole[-3:] > 0).all()
    np.testing.assert_array_equal(distances_mm("--tile-points", "5000"), whole)
