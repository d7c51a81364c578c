"""Meshes of long thin triangles, beside a regular mesh of as many

The 100,000 simulated points lie evenly on each mesh, with 10 mm of noise. Times include the build.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks.common import best_of, store
from pointsure.formats.mesh.reader import read_mesh
from pointsure.geometry.mesh import build_mesh_tree, closest_on_mesh
from pointsure.geometry.tree import build_tree
from tests.designs import meshed_one_by_one, steel_frame

TRIANGLES, POINTS = 20_000, 100_000


def circle(count):
    angle = np.linspace(0, 2 * np.pi, count + 1)
    return 5 * np.c_[np.cos(angle), np.sin(angle), 0 * angle]


def fan(hub, parts=1):
    rim = circle(parts * TRIANGLES)[: TRIANGLES + 1]
    return np.stack([0 * rim[1:] + hub, rim[:-1], rim[1:]], axis=1)


def sheet(line, step, rows):
    grid = line[:, None] + np.outer(np.arange(rows + 1), step)
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    return np.concatenate([np.stack([a, b, c], 2), np.stack([a, c, d], 2)]).reshape(-1, 3, 3)


def job(soup):
    random = np.random.default_rng(0)
    areas = np.linalg.norm(np.cross(soup[:, 1] - soup[:, 0], soup[:, 2] - soup[:, 0]), axis=1)
    faces = soup[random.choice(len(soup), POINTS, p=areas / areas.sum())]
    xyz = (random.dirichlet([1] * 3, POINTS)[:, None] @ faces)[:, 0]
    xyz = build_tree(xyz + random.normal(0, 0.01, xyz.shape)).xyz_at(np.s_[:])
    mesh = partial(build_mesh_tree, soup.reshape(-1, 3), np.arange(soup.size // 3).reshape(-1, 3))
    return lambda: closest_on_mesh(mesh(), xyz, 0.5)


def steel(bays=500):
    with TemporaryDirectory() as folder:
        path = steel_frame(bays).write(Path(folder) / "steel.ifc")
        mesh = read_mesh(path)
        ours, theirs = best_of(1, partial(read_mesh, path), partial(meshed_one_by_one, path))
        sizes = f"{path.stat().st_size / 1e6:.1f}", len(mesh.elements), f"{len(mesh.triangles):,}"
        yield *sizes, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.1f}"


def main():
    header = ["MB", "Elements", "Triangles", "Seconds", "One by one (s)", "Times as fast"]
    store("meshes.steel", header, steel())
    regular = sheet(np.linspace([0, 0, 0], [10, 0, 0], 101), [0, 0.1, 0], 100)
    meshes = {
        "A disc, as a fan from its centre": fan([0, 0, 0]),
        "A disc, as a fan from its rim": fan([5, 0, 0]),
        "A quarter disc, from its corner": fan([0, 0, 0], 4),
        "A cone": fan([0, 0, 3]),
        "A square in strips": sheet(np.linspace([0, 0, 0], [10, 0, 0], 10_001), [0, 10, 0], 1),
        "A tube in strips": sheet(circle(TRIANGLES // 2) / 5, [0, 0, 20], 1),
    }
    turns = np.eye(3), Rotation.from_rotvec([0.5, -0.8, 0.4]).as_matrix()

    def ratio(soup, turn):
        thin, plain = best_of(3, job(soup @ turn), job(regular @ turn))
        return f"{thin / plain:.1f}"

    rows = ([name, *(ratio(soup, t) for t in turns)] for name, soup in meshes.items())
    store("meshes.thin", ["Time over a regular mesh's", "Level", "Tilted"], rows)


if __name__ == "__main__":
    main()
