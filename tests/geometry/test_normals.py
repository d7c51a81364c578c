import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pointsure.geometry import normals as module
from pointsure.geometry.index import PointIndex
from pointsure.geometry.normals import Orientation, face_viewpoints
from pointsure.geometry.tree import build_tree

MAP_M = np.array([691_234.5, 5_335_678.25, 512.0])


def wall(heading, centre=(0, 0, 0), lean=0, size=3000, half_m=1.5):
    """Points and their true normals. The heading and the lean are the normal's, in degrees."""
    frame = Rotation.from_euler("yz", [-lean, heading], degrees=True).as_matrix().T
    spread = np.random.default_rng([heading, size]).uniform(-half_m, half_m, (size, 2))
    return centre + spread @ frame[1:], np.tile(frame[0], (size, 1))


def column(radius_m, turns=1.0, centre=(0, 0, 0), size=6000):
    angle, z = np.random.default_rng(0).uniform([0, -1.5], [2 * np.pi * turns, 1.5], (size, 2)).T
    normals = np.c_[np.cos(angle), np.sin(angle), 0 * z]
    return centre + radius_m * normals + np.outer(z, [0, 0, 1]), normals


def sides(*surfaces, tiles=1, noise_m=0.003):
    """Orient noisy normals of random sign. For each surface, return which agree with the truth."""
    xyz, truth = map(np.concatenate, zip(*surfaces, strict=True))
    random = np.random.default_rng(1)
    xyz = xyz + random.normal(0, noise_m, xyz.shape) + MAP_M
    normals = (truth + random.normal(0, 0.1, xyz.shape)) * random.choice([-1, 1], (len(xyz), 1))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    index = PointIndex.of(*map(build_tree, np.array_split(xyz[np.argsort(xyz[:, 1])], tiles)))
    agree = (Orientation.of(index).orient(xyz, normals) * truth).sum(1) > 0
    return np.split(agree, np.cumsum([len(points) for points, _ in surfaces])[:-1])


def odd_share(agree):
    return min(agree.mean(), 1 - agree.mean())


def test_a_wall_has_one_sign_at_every_heading():
    headings = [*range(0, 180, 6), 115, 116, 117]
    walls = [wall(heading, (10 * heading, 0, 0), size=1000) for heading in headings]
    assert max(map(odd_share, sides(*walls))) == 0


@pytest.mark.parametrize("lean", [5, 24, 30, 53, 90, 140, 175])
def test_what_leans_faces_up(lean):
    assert sides(wall(116, lean=lean))[0].all()


@pytest.mark.parametrize(("radius_m", "turns"), [(0.06, 1), (0.3, 1), (2, 1), (4, 0.3), (1, 0.7)])
def test_columns_and_curved_walls_face_out(radius_m, turns):
    assert sides(column(radius_m, turns))[0].all()


def test_each_face_of_a_thin_wall_has_one_sign():
    assert max(map(odd_share, sides(wall(116), wall(116, (-0.088, 0.18, 0), size=3001)))) == 0


@pytest.mark.parametrize("sample_points", [1500, 150_000])
def test_a_room_whole_and_in_tiles(monkeypatch, sample_points):
    monkeypatch.setattr(module, "_SAMPLE_POINTS", sample_points)
    monkeypatch.setattr(module, "_DRAWN_POINTS", 7 * sample_points)
    walls = [wall(h, 1.5 * wall(h)[1][0]) for h in (26, 116, 206, 296)]
    room = [wall(26, (0, 0, z), 90) for z in (-1.5, 1.5)] + walls + [column(0.2, size=2000)]
    whole = sides(*room)
    assert whole[0].all()
    assert whole[1].all()
    for agree, (xyz, _) in zip(whole[2:], room[2:], strict=True):
        assert odd_share(agree) < 0.01  # In a corner, a normal may follow the other surface.
        assert odd_share(agree[abs(xyz[:, 2]) < 1.3]) < 0.002
    np.testing.assert_array_equal(np.hstack(sides(*room, tiles=5)), np.hstack(whole))


@pytest.mark.parametrize("xyz", [np.ones((1, 3)), np.ones((99, 3)), np.eye(3), np.eye(3)[:2]])
def test_clouds_with_no_surface_keep_their_normals_whole(xyz):
    normals = np.array([[0, 0, -1], [1, 0, 0], [np.nan] * 3])
    found = Orientation.of(PointIndex.of(build_tree(xyz))).orient(np.eye(3), normals)
    np.testing.assert_array_equal(abs(found), abs(normals))
    assert found[0, 2] == 1


def test_normals_face_the_scanner_where_it_is_known():
    xyz, up = np.array([[0.0, 0, 3], [0, 0, 0], [1, 0, 3]]), np.tile([0.0, 0, 1], (3, 1))
    assert face_viewpoints(xyz, up, [0, 0, 1])[:, 2].tolist() == [-1, 1, -1]
    assert face_viewpoints(xyz, up, [[0, 0, 1], [0, 0, -1], [np.nan] * 3])[:, 2].tolist() == [
        -1,
        -1,
        1,
    ]
