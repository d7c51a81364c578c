import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from pointsure.core.errors import InputError
from pointsure.core.threads import use_threads
from pointsure.geometry.mesh import build_mesh_tree, closest_on_mesh

MAP_M = np.array([691_234.5, 5_335_678.25, 512.0])
SQUARE = np.array([[0.0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])[[[0, 1, 2], [0, 2, 3]]]
CUBE_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T * 2.0 - 1
seeds = st.integers(0, 2**32 - 1)
quick = settings(max_examples=25, deadline=None, derandomize=True)


def measure(soup, points, reach_m=np.inf):
    """Measure to (m, 3, 3) triangles that share no vertex numbers, as in STL."""
    vertices = np.reshape(soup, (-1, 3))
    tree = build_mesh_tree(vertices, np.arange(len(vertices)).reshape(-1, 3))
    return closest_on_mesh(tree, points, reach_m)[:2]


def twin_distance(soup, points):
    best = np.full(len(points), np.inf)
    for a, b, c in soup:
        basis = np.column_stack([b - a, c - a])
        weights = np.linalg.lstsq(basis, (points - a).T, rcond=None)[0]
        inside = (weights >= 0).all(axis=0) & (weights.sum(axis=0) <= 1)
        to_plane = np.linalg.norm(points - a - (basis @ weights).T, axis=1)
        best = np.minimum(best, np.where(inside, to_plane, np.inf))
        for start, edge in ((a, b - a), (b, c - b), (c, a - c)):
            share = np.clip((points - start) @ edge / (edge @ edge), 0, 1)
            best = np.minimum(best, np.linalg.norm(points - start - np.outer(share, edge), axis=1))
    return best


def twin_inside(soup, points):
    """Use the winding number, which needs no normals."""
    a, b, c = (soup[None, :, corner] - points[:, None] for corner in range(3))
    a, b, c = (ray / np.linalg.norm(ray, axis=2, keepdims=True) for ray in (a, b, c))
    halves = np.arctan2((a * np.cross(b, c)).sum(axis=2), 1 + (a * b + b * c + c * a).sum(axis=2))
    return halves.sum(axis=1) > np.pi


def hull(vertices):
    """Return the outward triangles of the hull round the origin."""
    triangles = ConvexHull(vertices).simplices
    inward = np.linalg.det(vertices[triangles]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return triangles


def spiky_ball(random):
    directions = np.vstack([CUBE_CORNERS, random.normal(size=(40, 3))])
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    return (directions * random.uniform(0.15, 2, (48, 1)))[hull(directions)]


def test_a_cube_by_hand():
    tree = build_mesh_tree(CUBE_CORNERS, hull(CUBE_CORNERS))
    points = [[0, 0, 0], [0.2, 0.1, 1.5], [0.9, 0.8, 0], [4, 5, 0], [2, 3, -3], [1, 1, 1]]
    signed_m, past_edge, *_ = closest_on_mesh(tree, points, 10)
    assert signed_m == pytest.approx([-1, 0.5, -0.1, 5, 3, 0])
    assert not past_edge.any()


@quick
@given(seeds)
def test_sharp_ridges_and_valleys_match_the_twin(seed):
    random = np.random.default_rng(seed)
    soup, points = spiky_ball(random), random.normal(size=(400, 3))
    expected = twin_distance(soup, points) * np.where(twin_inside(soup, points), -1, 1)
    signed_m, past_edge = measure(soup, points)
    np.testing.assert_allclose(signed_m, expected, atol=1e-12)
    assert not past_edge.any()
    np.testing.assert_allclose(measure(soup[:, ::-1], points)[0], -expected, atol=1e-12)


@quick
@given(seeds)
def test_t_junctions_slivers_and_map_coordinates_change_nothing(seed):
    random = np.random.default_rng(seed)
    soup, points = spiky_ball(random), random.normal(size=(400, 3))
    a, b, c = soup.transpose(1, 0, 2)
    cut = a + random.uniform(0.2, 0.8, (len(a), 1)) * (b - a)
    pieces = [(a, cut, c), (cut, b, c), (a, b, cut), (a, a, b), (c, c, c)]
    messy = np.concatenate([np.stack(piece, axis=1) for piece in pieces])
    signed_m, past_edge = measure(messy + MAP_M, points + MAP_M)
    np.testing.assert_allclose(signed_m, measure(soup, points)[0], atol=1e-8)
    assert not past_edge.any()


@quick
@given(seeds)
def test_huge_and_tiny_triangles_match_the_twin(seed):
    random = np.random.default_rng(seed)
    sizes = 10 ** random.uniform(-4, 2, (120, 1, 1))
    soup = random.normal(size=(120, 1, 3)) + sizes * random.normal(size=(120, 3, 3))
    points = np.vstack(
        [random.normal(size=(200, 3)), soup[:, 0] + random.normal(0, 1e-3, (120, 3))]
    )
    expected = twin_distance(soup, points)
    expected[expected > 0.05] = np.nan
    np.testing.assert_allclose(np.abs(measure(soup, points, 0.05)[0]), expected, atol=1e-10)


def slivers(kind, random, count=150):
    """Long thin triangles, as CAD programs export them."""
    angle = np.sort(random.uniform(0, 2 * np.pi, count))
    rim = np.c_[np.cos(angle), np.sin(angle), 0 * angle]
    if kind == "strip":
        rim = np.outer(angle / 6, [1, 0, 0])
    a, b = rim[1:-1], rim[2:]
    hubs = {"disc": [0, 0, 0], "cone": [0.2, 0, 0.7], "corner": rim[0]}
    if kind in hubs:
        return np.stack([0 * a + hubs[kind], a, b], axis=1)
    c, d = a + np.array([0, 0, 3]), b + np.array([0, 0, 3])
    return np.concatenate([np.stack([a, b, c], axis=1), np.stack([b, d, c], axis=1)])


@quick
@given(seeds, st.sampled_from(["disc", "cone", "corner", "strip", "tube"]), st.booleans())
def test_fans_and_strips_match_the_twin_and_plain_boxes(seed, kind, turned):
    random = np.random.default_rng(seed)
    soup = slivers(kind, random) @ Rotation.from_rotvec(turned * random.normal(size=3)).as_matrix()
    on_mesh = random.dirichlet([0.3] * 3, len(soup))[:, None] @ soup
    points = on_mesh[:, 0] + random.normal(size=(len(soup), 3)) * 10 ** random.uniform(-5, 0)
    tree = build_mesh_tree(soup.reshape(-1, 3), np.arange(soup.size // 3).reshape(-1, 3))
    assert (tree.prism_of_node >= 0).mean() > 0.5
    found = closest_on_mesh(tree, points, np.inf)
    np.testing.assert_allclose(abs(found.signed_m), twin_distance(soup, points), atol=1e-10)
    plain = closest_on_mesh(tree._replace(prism_of_node=0 * tree.prism_of_node - 1), points, np.inf)
    np.testing.assert_allclose(found.signed_m, plain.signed_m, atol=1e-12)
    np.testing.assert_array_equal(found.past_edge, plain.past_edge)


@pytest.mark.parametrize("turn", [(0, 0, 0), (0.3, -1.1, 0.7)])
@pytest.mark.parametrize(
    ("point", "distance_m", "past"),
    [
        ((0.5, 0.5, 0.2), 0.2, False),  # Over the inner edge.
        ((1.0, 0.5, -0.2), -0.2, False),
        ((1.0, 0.5, 0.0), 0.0, False),
        ((1.03, 0.5, 0.04), 0.05, False),
        ((1.04, 0.5, 0.03), 0.05, True),
        ((0.5, -0.04, -0.03), -0.05, True),
        ((1.2, 1.2, 0.1), 0.3, True),
        ((-0.2, 1.2, -0.1), -0.3, True),
        ((1.2, 1.3, 0.6), 0.7, False),
        ((2.0, 0.5, 0.0), np.nan, False),
    ],
)
def test_the_border_of_a_sheet(point, distance_m, past, turn):
    matrix = Rotation.from_rotvec(turn).as_matrix()
    signed_m, past_edge = measure(SQUARE @ matrix, np.array([point]) @ matrix, 0.9)
    assert signed_m[0] == pytest.approx(distance_m, nan_ok=True)
    assert past_edge[0] == past


def test_points_beyond_the_hub_of_a_fan():
    rim = np.linspace([1, 0, 0], [0, 1, 0], 500)
    soup = np.stack([0 * rim[1:], rim[:-1], rim[1:]], axis=1)
    signed_m, past_edge = measure(soup, [[-0.1, -0.2, 0.2], [-0.2, -0.3, -0.6], [-2, -2, -1]])
    assert signed_m == pytest.approx([0.3, -0.7, -3])
    assert past_edge.tolist() == [True, False, True]


def test_a_box_with_no_lid_ends_only_at_its_rim():
    soup = CUBE_CORNERS[hull(CUBE_CORNERS)]
    soup = soup[soup[:, :, 2].min(axis=1) < 1]
    points = [[1, 0, 1.3], [1.01, 1.01, 1.3], [1.2, 1.2, 0], [1.2, 1.2, -1.2], [1.3, 0, 1.01]]
    assert measure(soup, points)[1].tolist() == [True, True, False, False, False]


def test_reach_and_points_that_are_not_finite():
    points = [[0.25, 0.5, 0.5], [0.25, 0.5, 0.5001], [np.nan, 0, 0], [0, np.inf, 0]]
    np.testing.assert_array_equal(measure(SQUARE, points, 0.5)[0], [0.5, np.nan, np.nan, np.nan])
    assert measure(SQUARE, np.empty((0, 3)))[0].shape == (0,)


def test_a_pile_of_one_triangle():
    assert measure(np.repeat(SQUARE[:1], 5000, axis=0), [[0.7, 0.2, -2]])[0] == pytest.approx(-2)


def test_a_fine_sphere_on_any_number_of_threads():
    random = np.random.default_rng(0)
    vertices, points = random.normal(size=(2, 20_000, 3))
    vertices /= np.linalg.norm(vertices, axis=1, keepdims=True)
    radii = random.uniform(0.9, 1.1, len(points))
    points *= (radii / np.linalg.norm(points, axis=1))[:, None]
    tree = build_mesh_tree(vertices, hull(vertices))
    with use_threads(1):
        alone = closest_on_mesh(tree, points, 1)[0]
    with use_threads(3):
        np.testing.assert_array_equal(closest_on_mesh(tree, points, 1)[0], alone)
    np.testing.assert_allclose(alone, radii - 1, atol=0.002)


@pytest.mark.parametrize(
    ("vertices", "triangles", "message"),
    [
        (np.eye(3), [], "no triangles"),
        (np.eye(3), [[0, 1, 3]], "vertices 0 to 3"),
        (np.eye(3), [[0, 1, -1]], "vertices -1 to 1"),
        (np.eye(3), [[0.0, 1, 2]], "integers"),
        (np.eye(3), [[0, 1, 2, 0]], "integers"),
        (np.eye(3)[:, :2], [[0, 1, 2]], "one row per vertex"),
        (np.eye(3) * np.nan, [[0, 1, 2]], "NaN"),
        (np.eye(3), [[0, 1, 1]], "any area"),
    ],
)
def test_bad_meshes_are_refused(vertices, triangles, message):
    with pytest.raises(InputError, match=message):
        build_mesh_tree(vertices, triangles)


def test_bad_queries_are_refused():
    with pytest.raises(InputError, match="one row per point"):
        measure(SQUARE, [0, 0, 0])
    with pytest.raises(InputError, match="reach"):
        measure(SQUARE, [[0, 0, 0]], np.nan)
