"""Design models and other meshes: PLY, OBJ and STL."""

from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pointsure.cloud import Cloud
from pointsure.errors import InputError
from pointsure.formats.reader import reading
from pointsure.formats.units import parse_units


def is_mesh(path: str | PathLike[str]) -> bool:
    return Path(path).suffix.lower() in (".obj", ".stl")


def read_mesh(
    path: str | PathLike[str], units: str | None = None
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    import trimesh

    path = Path(path)
    with reading(path), path.open("rb") as file:
        mesh = trimesh.load_mesh(file, path.suffix[1:].lower(), process=False, skip_materials=True)
    if not len(mesh.faces):
        raise InputError(f"{path} has no faces. Export it as a mesh.")
    cloud = Cloud(mesh.vertices, {}, None, *(parse_units(units) if units else (None, None)))
    return cloud.xyz_m, np.asarray(mesh.faces, np.int64)
