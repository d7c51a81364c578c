"""The kernels of registration against plain NumPy, and the reader of matrices."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from pointsure.core.errors import InputError
from pointsure.formats.matrix import matrix_text, read_matrix
from pointsure.registration import descriptors, icp, matching, rivals, surface
from pointsure.registration.sampling import Points, draw_sample

SEEDS = st.integers(0, 2**31)


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def points_of(xyz):
    return Points("", len(xyz), lambda: [xyz])


def hills(random, count=3000):
    x, y = random.uniform(0, 2, (2, count))
    return np.c_[x, y, 0.1 * np.sin(4 * x) * np.cos(3 * y)]


@given(SEEDS, st.integers(20, 3000), st.integers(1, 7))
def test_a_sample_is_the_means_of_cells_whatever_the_order_and_chunks(seed, most, parts):
    random = np.random.default_rng(seed)
    xyz = np.round(hills(random, 1500) * 2**20) / 2**20 - [1, 5e6, 0]
    sample = draw_sample(points_of(xyz), 0, most_cells=most)
    chunks = np.array_split(random.permutation(xyz), parts)
    again = draw_sample(Points("", len(xyz), lambda: chunks), 0, most_cells=most)
    assert np.array_equal(sample.xyz_m, again.xyz_m)
    assert np.array_equal(sample.held_out_m, again.held_out_m)

    local, held = xyz - sample.origin_m, set(map(tuple, sample.held_out_m))
    used = np.array([tuple(each) not in held for each in local])
    cells = np.unique(np.floor(xyz[used] / sample.cell_m), axis=0, return_inverse=True)[1]
    means = np.array([np.bincount(cells, axis) / np.bincount(cells) for axis in local[used].T]).T
    assert len(means) <= most
    assert np.sort(sample.xyz_m, 0) == pytest.approx(np.sort(means, 0), abs=1e-9)


def test_probes_past_the_edge_of_a_surface_are_not_paired():
    floor = np.c_[np.random.default_rng(0).random((5000, 2)), np.zeros(5000)]
    sample = draw_sample(points_of(floor), 0).measured_from(np.zeros(3))
    probes = surface.Probes(
        np.array([[0.9, 0.5, 0], [1.15, 0.5, 0]]), np.eye(3)[[2, 2]], np.ones(2)
    )
    pairs = icp.pair(probes, surface.CellSurface.of(sample, 0.05), np.eye(4), 0.1)
    assert pairs.weights == pytest.approx([1, 0])


def test_coplanar_points_are_counted_as_in_numpy():
    random = np.random.default_rng(0)
    xyz, normals = hills(random, 300), unit(random.normal([0, 0, 1], 0.2, (300, 3)))
    arms = xyz - xyz[:, None]
    within = (arms * normals[:, None]).sum(2) ** 2 < 0.05**2 + 0.03**2 * (arms**2).sum(2)
    plain = (within & (abs(normals @ normals.T) > np.cos(np.radians(20)))).sum(1)
    found = surface._count_coplanar(xyz, normals, np.c_[xyz, normals].T.copy(), 0.05)
    assert np.array_equal(found, plain)


def test_the_harmonics_are_numpys():
    random = np.random.default_rng(0)
    ground = surface.CellSurface.of(draw_sample(points_of(hills(random)), 0), 0.06)
    place, frame = ground.xyz_m[200] + 0.001, Rotation.from_rotvec([0.1, 0.2, 1]).as_matrix()
    x, y, z = frame @ (ground.xyz_m - place).T / 0.3
    lean = np.sqrt(1 - (ground.normals @ frame[2]) ** 2)
    plain = np.empty((2, 4, 4), complex)
    for kind, ring, order in np.ndindex(plain.shape):
        weights = (1 - abs(5 * np.sqrt(x**2 + y**2 + z**2) - 1 - ring)).clip(0)
        values = (z, lean)[kind]
        values = values - np.average(values, weights=weights) * (order > 0)
        waves = values * np.exp(1j * order * np.arctan2(y, x))
        plain[kind, ring, order] = np.average(waves, weights=weights)
    found = descriptors.harmonics(ground, place[None], frame[None].copy())[0]
    assert found == pytest.approx(plain, abs=1e-9)


def test_the_votes_for_a_turn_are_numpys():
    random = np.random.default_rng(0)
    ours, frames = random.random((200, 3)), Rotation.random(400, random_state=0).as_matrix()
    theirs, frames = random.random((200, 3)), frames.reshape(200, 2, 3, 3).copy()
    turn = Rotation.random(random_state=1).as_matrix()
    theirs[:30], frames[:30, 1] = random.normal(ours[:30] @ turn, 0.005), frames[:30, 0] @ turn
    matches = np.c_[ours, theirs].T.copy()
    votes = matching._vote(matches, frames, np.arange(200), 0.05, np.empty((0, 0)))
    for seed in range(200):
        one, other = ((p - p[seed]) @ frames[seed, n].T for n, p in enumerate((ours, theirs)))
        length, cosines = np.linalg.norm(one, axis=1), (frames[:, :, 2] * frames[seed, :, 2]).sum(2)
        fit = (abs(length - np.linalg.norm(other, axis=1)) <= 0.05) & (length >= 0.1)
        fit &= (abs(one - other)[:, 2] < 0.05 + 0.1 * length) & (np.ptp(cosines, axis=1) < 0.25)
        angles = np.arctan2(other[:, 1], other[:, 0]) - np.arctan2(one[:, 1], one[:, 0])
        tally = np.histogram(angles[fit] % (2 * np.pi), 24, (0, 2 * np.pi))[0]
        assert votes[seed] == (tally + np.roll(tally, 1)).max()
    assert votes[:30].min() > votes[30:].max()


def test_the_votes_for_a_shift_are_numpys():
    random = np.random.default_rng(0)
    ours, theirs = random.uniform(0, 3, (80, 3)), random.uniform(0, 9, (90, 3))
    normals, others = (unit(random.normal([0, 0, 1], 0.3, (count, 3))) for count in (80, 90))
    votes = np.zeros((5, 6, 7), np.float32)
    rivals._vote(ours, normals, np.c_[theirs, others].T.copy(), votes)
    shifts = (theirs - ours[:, None])[abs(normals @ others.T) > np.cos(np.radians(20))]
    assert np.array_equal(votes, np.histogramdd(shifts, [np.arange(n + 1) for n in (5, 6, 7)])[0])


MATRIX = [[0.6, -0.8, 0, 512000.125], [0.8, 0.6, 0, -5.5], [0, 0, 1, 1e-3], [0, 0, 0, 1]]
TEXT = matrix_text(MATRIX)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        TEXT.replace("\n", " "),
        "".join(TEXT.splitlines(keepends=True)[:3]),
        "\ufeffScan 2 to site\r\n\r\n" + TEXT.replace(" ", "\t").replace("\n", "\r\n"),
        TEXT.replace(" ", ","),
        TEXT.replace(".", ","),
        TEXT.replace(".", ",").replace(" ", ";"),
        "[10:15:02] Transformation matrix:\n[10:15:02] " + TEXT,
        matrix_text(np.transpose(MATRIX).tolist()),
        json.dumps(MATRIX),
        json.dumps({"registration": {"rms_mm": 2, "matrix": MATRIX}}, indent=1),
    ],
)
def test_a_matrix_is_read_as_it_is_saved(tmp_path, text):
    path = tmp_path / ("out.laz.json" if "{" in text else "matrix.txt")
    path.write_bytes(text.encode())
    assert np.array_equal(read_matrix(path), MATRIX)


@pytest.mark.parametrize("text", ["", "no numbers", TEXT + TEXT, "1 " * 16, "1e999 " + TEXT[18:]])
def test_what_is_no_matrix_is_refused(tmp_path, text):
    (tmp_path / "matrix.txt").write_text(text)
    with pytest.raises(InputError, match=r"matrix\.txt"):
        read_matrix(tmp_path / "matrix.txt")
