"""Design models and other meshes: IFC, PLY, OBJ and STL. Textures are never opened."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError
from pointsure.core.notices import check_cancelled
from pointsure.formats import ply, records
from pointsure.formats.mesh.ifc import read_ifc
from pointsure.formats.mesh.model import Element, Mesh
from pointsure.formats.reader import MAX_COORDINATE, damaged, reading, warn_if_rounded, widened
from pointsure.formats.source import Source
from pointsure.formats.text.lines import text_lines
from pointsure.formats.units import doubting_degrees, parse_units

MAX_MESH_BYTES = 2**30
MAX_CORNERS = 2000
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])

Corners = NDArray[np.int64]
_Polygons = tuple[Cloud, dict[str, list[Corners]]]
"""The vertices, and the faces of each group. Faces that are in no group have an empty name."""


def is_ifc(path: Path) -> bool:
    return path.suffix.lower() in (".ifc", ".ifczip")


def is_mesh(path: str | PathLike[str]) -> bool:
    """Whether the file is an IFC, an OBJ, an STL, or a PLY that has faces."""
    path = Path(path)
    if path.suffix.lower() == ".ply" and path.is_file():
        with reading(path), path.open("rb") as file:
            return ply.read_header(file, path).element("face").count > 0
    return (is_ifc(path) or path.suffix.lower() in (".obj", ".stl")) and not path.is_dir()


def read_mesh(path: Path, units: str | None = None, on_map: bool = True) -> Mesh:
    """``units`` has no bearing on an IFC file, and ``on_map`` none on any other."""
    with reading(path):
        if path.stat().st_size > MAX_MESH_BYTES:
            raise InputError(f"{path} is over the limit of 1 GiB for a mesh. Simplify or crop it.")
    if is_ifc(path):
        return read_ifc(path, on_map)
    parse = {".ply": _ply, ".obj": _obj, ".stl": _stl}.get(path.suffix.lower())
    if parse is None:
        raise InputError(
            f"{path} is not a mesh that pointsure can read. Export it as OBJ, PLY or STL."
        )
    with reading(path):
        vertices, named = parse(path)
    groups = [
        (number, group)
        for number, each in enumerate(named.values())
        for group in each
        if group.size and group.shape[1] >= 3
    ]
    if not groups:
        raise InputError(f"{path} has no faces. Export it as a mesh of triangles or polygons.")
    if not (abs(vertices.xyz) < MAX_COORDINATE).all():
        raise damaged(path, "a vertex is NaN, infinite or far too large")
    for _, group in groups:
        if not 0 <= group.min() <= group.max() < len(vertices):
            raise damaged(path, f"a face names a vertex that is not among its {len(vertices):,}")
        if group.shape[1] > MAX_CORNERS:
            raise InputError(f"{path} has a face of over {MAX_CORNERS:,} corners. Triangulate it.")
    if units is not None:
        horizontal, vertical = parse_units(units)
        vertices = replace(vertices, horizontal_unit=horizontal, vertical_unit=vertical)
    vertices = doubting_degrees(vertices, widened(None, vertices.xyz), vertices.xyz.copy)
    parts = [triangulate(vertices.xyz, group) for _, group in groups]
    owners = np.repeat([number for number, _ in groups], [len(part) for part in parts])
    elements = [Element(name=name, file=path.name) for name in named]
    return Mesh(vertices, np.concatenate(parts), owners, elements)


def _statements(path: Path) -> Iterator[tuple[int, list[str]]]:
    with text_lines(path) as lines:
        words: list[str] = []
        for number, text in lines:
            text = text.partition("#")[0].rstrip()
            words += text.removesuffix("\\").split()
            if words and not text.endswith("\\"):
                yield number, words
                words = []


def _vertex(path: Path, number: int, words: list[str]) -> tuple[float, float, float]:
    try:
        x, y, z = map(float, words[1:4])
    except ValueError:
        raise damaged(path, f"the vertex on line {number:,} is not three numbers") from None
    return x, y, z


def _whole_numbers(path: Path, number: int, words: list[str]) -> list[int]:
    try:
        return array("q", map(int, words)).tolist()
    except (OverflowError, ValueError):
        raise damaged(path, f"the face on line {number:,} is not whole numbers") from None


def _obj(path: Path) -> _Polygons:
    vertices, faces = [], defaultdict(list)
    in_object = in_group = ""
    for number, words in _statements(path):
        if words[0] == "v":
            vertices.append(_vertex(path, number, words))
        elif words[0] == "f":
            named = _whole_numbers(path, number, [word.partition("/")[0] for word in words[1:]])
            if len(named) < 3:
                raise damaged(path, f"the face on line {number:,} has fewer than three corners")
            # Vertices count from 1, or back from the latest.
            faces[in_object, in_group].append(
                [row - 1 if row >= 0 else len(vertices) + row for row in named]
            )
        elif words[0] == "o":
            in_object, in_group = " ".join(words[1:]), ""
        elif words[0] == "g":
            in_group = " ".join(words[1:])
        elif words[0] == "surf":
            raise InputError(f"{path} has curved surfaces. Export it as a polygon mesh.")
    several = len({name for name, _ in faces if name}) > 1
    groups = defaultdict[str, list[Corners]](list)
    for (in_object, in_group), each in faces.items():
        names = [in_object] if several or not in_group else []
        groups[" / ".join(filter(None, dict.fromkeys([*names, in_group])))] += _by_size(each)
    return Cloud(np.reshape(vertices, (-1, 3)), name=str(path)), groups


def _stl(path: Path) -> _Polygons:
    with path.open("rb") as file:
        start = file.read(84)
        count, room = int.from_bytes(start[80:], "little"), path.stat().st_size - 84
        # A binary file may start with "solid" too, so its length decides.
        if 0 <= room - count * _STL_TRIANGLE.itemsize < _STL_TRIANGLE.itemsize:
            with np.errstate(invalid="ignore"):
                corners = np.fromfile(file, _STL_TRIANGLE, count)["corners"].astype(np.float64)
            warn_if_rounded(path, corners)
        elif b"solid" in start[:16].lower() and b"\0" not in start:
            corners = _stl_text(path)
        else:
            raise damaged(path, f"its length does not fit the {count:,} triangles that it claims")
    vertices = Cloud(corners.reshape(-1, 3), name=str(path))
    return vertices, {"": [np.arange(len(vertices)).reshape(-1, 3)]}


def _stl_text(path: Path) -> NDArray[np.float64]:
    corners, last = [], ""
    for number, words in _statements(path):
        last = "".join(words[:2]).lower()
        if last.startswith("vertex"):
            corners.append(_vertex(path, number, words))
        elif last == "endloop" and len(corners) % 3:
            raise damaged(path, f"the facet that ends on line {number:,} is not a triangle")
    if not last.startswith("endsolid") or len(corners) % 3:
        raise damaged(path, "it does not end with endsolid")
    return np.array(corners)


def _ply(path: Path) -> _Polygons:
    source = Source([path], [ply.open_file(path, keep=True)])
    if source.dropped:  # The faces count the vertices, so none can be left out.
        raise damaged(path, "a vertex is NaN or infinite")
    vertices = source.read(())
    with path.open("rb") as file:
        header = ply.read_header(file, path)
        faces = header.element("face")
        names = [each.name if each.count_kind else "" for each in faces.properties]
        wanted = next((n for n, name in enumerate(names) if name.startswith("vertex_ind")), None)
        if wanted is None:
            return vertices, {}
        before = header.elements[: header.elements.index(faces)]
        if header.binary:
            content, start = file.read(), 0
            for element in before:
                start = _binary_lists(path, content, start, element, None)[1]
            return vertices, {"": _binary_lists(path, content, start, faces, wanted)[0]}
        skipped = sum(element.count for element in before)
        lines = islice(
            records.lines_after(file, path, header.lines), skipped, skipped + faces.count
        )
        polygons = [_text_list(path, *line, faces.properties[:wanted]) for line in lines]
    if len(polygons) < faces.count:
        raise damaged(path, f"it claims {faces.count:,} faces, but holds {len(polygons):,}")
    return vertices, {"": _by_size(polygons)}


def _text_list(path: Path, number: int, text: str, before: list[ply.Property]) -> list[int]:
    words, start = text.split(), 0
    for each in before:
        start += 1 + (int(words[start]) if each.count_kind else 0)
    (count,) = _whole_numbers(path, number, words[start : start + 1] or [""])
    corners = _whole_numbers(path, number, words[start + 1 : start + 1 + count])
    if len(corners) != count:
        raise damaged(path, f"the face on line {number:,} lacks corners")
    return corners


def _binary_lists(
    path: Path, content: bytes, start: int, element: ply.Element, wanted: int | None
) -> tuple[list[Corners], int]:
    """Return the lists of one property, and where the element ends."""
    if not element.count or not element.properties:
        return [], start
    short = damaged(
        path, f"it does not hold the {element.count:,} of {element.name} that it claims"
    )
    if element.count > len(content) - start:
        raise short
    try:
        # Most files have lists of one length, and so are one array.
        first = _record_type(content, start, element)
        if first.itemsize * element.count <= len(content) - start:
            rows = np.frombuffer(content, first, element.count, start)
            counts = [name for name in first.names or () if name.startswith("count")]
            if all((rows[name] == rows[name][0]).all() for name in counts):
                found = [] if wanted is None else [rows[str(wanted)].astype(np.int64)]
                return found, start + rows.nbytes
        polygons = []
        for _ in range(element.count):
            check_cancelled()
            kind = _record_type(content, start, element)
            if wanted is not None:
                polygons.append(np.frombuffer(content, kind, 1, start)[str(wanted)][0].tolist())
            start += kind.itemsize
    except ValueError:
        raise short from None
    return _by_size(polygons), start


def _record_type(content: bytes, start: int, element: ply.Element) -> np.dtype[Any]:
    parts: list[Any] = []
    for number, each in enumerate(element.properties):
        shape: tuple[int, ...] = ()
        if each.count_kind:
            shape = (int(np.frombuffer(content, each.count_kind, 1, start)[0]),)
            parts.append((f"count{number}", each.count_kind))
            start += each.count_kind.itemsize
        parts.append((str(number), each.kind, shape))
        start += each.kind.itemsize * (shape[0] if shape else 1)
    return np.dtype(parts)


def _by_size(polygons: Iterable[Sequence[int]]) -> list[Corners]:
    """One (n, corners) array for each number of corners."""
    groups = defaultdict(list)
    for polygon in polygons:
        groups[len(polygon)].append(polygon)
    return [np.array(group, np.int64) for group in groups.values()]


def triangulate(vertices: NDArray[np.float64], polygons: Corners) -> Corners:
    """Cut (n, corners) polygons into triangles that cover just what they do.

    A fan alone would cover the notch of an L-shaped floor.
    """
    size = polygons.shape[1]
    if size == 3:
        return polygons
    corners = vertices[polygons] - vertices[polygons[:, :1]]
    normals = np.cross(corners, np.roll(corners, -1, axis=1)).sum(1)
    edges = np.roll(corners, -1, axis=1) - corners
    turns = np.einsum("nij,nj->ni", np.cross(np.roll(edges, 1, axis=1), edges), normals)
    convex = (turns >= 0).all(1)
    fan = np.array([(0, corner, corner + 1) for corner in range(1, size - 1)])
    parts = [polygons[convex][:, fan].reshape(-1, 3)]
    for row in np.flatnonzero(~convex):
        check_cancelled()
        parts.append(polygons[row][_clip_ears(corners[row], normals[row])])
    return np.concatenate(parts)


def _clip_ears(corners: NDArray[np.float64], normal: NDArray[np.float64]) -> Corners:
    # Seen along the normal's largest part, as complex numbers, the outline runs anticlockwise.
    axis = int(np.argmax(abs(normal)))
    flat = corners[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * corners[:, (axis + 2) % 3]
    left, triangles, place, misses = list(range(len(flat))), [], 0, 0
    while len(left) > 3:
        place %= len(left)
        ear = [left[place - 1], left[place], left[(place + 1) % len(left)]]
        # An outline that crosses itself has no ear left; cut it anyway, so that this ends.
        if misses >= len(left) or _is_ear(flat[ear], flat[left]):
            triangles.append(ear)
            del left[place]
            # Only its neighbours can have become ears.
            place -= 1
            misses = misses if misses >= len(left) else 0
        else:
            place, misses = place + 1, misses + 1
    return np.array([*triangles, left])


def _is_ear(ear: NDArray[np.complex128], outline: NDArray[np.complex128]) -> bool:
    edges = ear[[1, 2, 0]] - ear
    if (edges[0].conjugate() * edges[1]).imag < 0:
        return False
    offsets = outline - ear[:, None]
    inside = ((edges[:, None].conjugate() * offsets).imag >= 0).all(0) & offsets.all(0)
    return not inside.any() or (edges[0].conjugate() * edges[1]).imag == 0
