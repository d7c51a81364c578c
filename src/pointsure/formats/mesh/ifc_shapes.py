"""The triangles of IFC products. A steel model repeats a few shapes, so each is meshed once."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pointsure.core.arrays import Floats, Rows
from pointsure.core.notices import check_cancelled, stage
from pointsure.core.threads import thread_count

BODIES = ("body", "body-fallback", "facetation", "model", "")

_FACETED = (
    "IfcTessellatedFaceSet",
    "IfcFacetedBrep",
    "IfcFaceBasedSurfaceModel",
    "IfcShellBasedSurfaceModel",
)
_KERNELS: dict[bool, Any] = {True: "hybrid-passthrough-opencascade", False: "opencascade"}
"""Shapes that have only facets skip Open CASCADE, which is many times slower. That kernel gets one
thread: with more, IfcOpenShell 0.9 drops the items of a shape that it cannot pass through."""
_SETTINGS: dict[Any, Any] = {
    # In its own coordinates, IfcOpenShell meshes a mapped shape once for all its products.
    "use-world-coords": False,
    "no-normals": True,
    "mesher-linear-deflection": 0.0003,  # The most, in metres, that a facet lies off a curve.
}
_SQUARE = 1e-4
"""Axes that were square before they were rounded have a cosine under this."""
_DEEPEST = 16
"""Entities that lie deeper in a shape are not compared, and so count as unlike all others."""


class Shape(NamedTuple):
    vertices_m: Floats
    triangles: Rows
    glazed: bool

    def moved(self, matrix: Floats) -> "Shape":
        mirrors = np.linalg.det(matrix[:3, :3]) < 0
        triangles = self.triangles[:, ::-1] if mirrors else self.triangles
        return Shape(self.vertices_m @ matrix[:3, :3].T + matrix[:3, 3], triangles, self.glazed)


def triangulate(model: Any, products: list[Any], log: Any) -> dict[int, Shape]:
    """Return the shape of each product that can be built, by the product's number."""
    from ifcopenshell.util.unit import calculate_unit_scale

    shapes, unit_m = {}, calculate_unit_scale(model)
    with stage("Building its shapes", len(products)) as advance:
        alike = _alike(model, products)
        for built in _build(model, [each[0] for each in alike.values()], log):
            found = built.geometry
            triangles = np.frombuffer(found.faces_buffer, np.int32).reshape(-1, 3)
            if built.context.lower() not in BODIES or not len(triangles):
                continue
            glazed = any(each.transparency > 0 for each in found.materials)
            shape = Shape(np.frombuffer(found.verts_buffer).reshape(-1, 3), triangles, glazed)
            matrix = np.reshape(built.transformation.matrix, (4, 4), order="F")
            first, *others = alike[built.id]
            shapes[built.id] = shape.moved(matrix)
            if others:
                within = np.linalg.solve(_placement_m(first, unit_m), matrix)
                shapes |= {o.id(): shape.moved(_placement_m(o, unit_m) @ within) for o in others}
            advance(1 + len(others))
    return shapes


def _build(model: Any, products: list[Any], log: Any) -> Iterator[Any]:
    import ifcopenshell.geom

    settings, by_kernel = ifcopenshell.geom.settings(), defaultdict(list)
    for name, value in _SETTINGS.items():
        settings.set(name, value)
    for product in products:
        shapes = product.Representation.Representations
        bodies = (
            each for each in shapes if (each.RepresentationIdentifier or "").lower() in BODIES
        )
        by_kernel[all(map(_is_faceted, bodies))].append(product)
    for faceted, some in by_kernel.items():
        threads = 1 if faceted else thread_count()
        yield from ifcopenshell.geom.iterator(
            settings, model, threads, some, None, _KERNELS[faceted], log
        )


def _is_faceted(shape: Any, depth: int = 0) -> bool:
    def has_only_facets(item: Any) -> bool:
        if not item.is_a("IfcMappedItem"):
            return any(map(item.is_a, _FACETED))
        source = getattr(item.MappingSource, "MappedRepresentation", None)
        return depth < _DEEPEST and _is_faceted(source, depth + 1)

    return all(map(has_only_facets, getattr(shape, "Items", None) or ()))


def _alike(model: Any, products: list[Any]) -> dict[int, list[Any]]:
    """Group the products that differ only in their placement, under the number of the first."""
    from ifcopenshell.util.element import get_material

    contents, groups = _Contents(model), defaultdict(list)
    for product in products:
        check_cancelled()
        key: Any = product.id()
        if _is_plainly_placed(product.ObjectPlacement) and not _has_openings(product):
            material = get_material(product, should_skip_usage=True)
            key = product.is_a(), material and material.id(), contents.of(product.Representation)
        groups[key].append(product)
    return {group[0].id(): group for group in groups.values()}


class _Contents:
    """Numbers entities by what they say, so that copies get one number."""

    def __init__(self, model: Any) -> None:
        self._model, self._by_id, self._by_text = model, dict[int, int](), dict[str, int]()
        self._styles = defaultdict[int | None, list[Any]](list)
        for styled in model.by_type("IfcStyledItem"):
            self._styles[styled.Item and styled.Item.id()] += styled.Styles or ()

    def of(self, entity: Any, depth: int = 0) -> int:
        if (number := entity.id()) not in self._by_id:
            self._by_id[number] = -number  # It stands if the entity is too deep, or in a loop.
            if depth < _DEEPEST:
                styles = self._styles.get(number, [])
                parts = (*self._model.traverse(entity, 1)[1:], *styles)
                said = {f"#{p.id()}": f"#{self.of(p, depth + 1)}" for p in parts if p.id()}
                own = str(entity).partition("=")[2] + "".join(f"#{each.id()}" for each in styles)
                text = re.sub(r"#\d+", lambda found: said.get(found[0], found[0]), own)
                self._by_id[number] = self._by_text.setdefault(text, len(self._by_text))
        return self._by_id[number]


def _is_plainly_placed(placement: Any) -> bool:
    """Only IfcOpenShell's kernel can follow a grid or an alignment, or mend axes that are askew."""
    while placement:
        axes = placement.is_a("IfcLocalPlacement") and placement.RelativePlacement
        if not (axes and axes.is_a("IfcAxis2Placement3D") and _axes(axes) is not None):
            return False
        placement = placement.PlacementRelTo
    return True


def _axes(axes: Any) -> Floats | None:
    """The matrix of an IfcAxis2Placement3D in the model's unit, if it is sound and square."""
    up = axes.Axis.DirectionRatios if axes.Axis else (0, 0, 1)
    along = axes.RefDirection.DirectionRatios if axes.RefDirection else (1, 0, 0)
    origin = getattr(axes.Location, "Coordinates", None) or ()
    if any(len(each or ()) != 3 for each in (up, along, origin)) or not (any(up) and any(along)):
        return None
    z, x = (np.divide(each, np.linalg.norm(each)) for each in (up, along))
    if abs(x @ z) > _SQUARE:
        return None
    matrix, x = np.eye(4), x - (x @ z) * z
    matrix[:3] = np.column_stack([x, np.cross(z, x), z, origin])
    return matrix


def _placement_m(product: Any, unit_m: float) -> Floats:
    matrix, placement = np.eye(4), product.ObjectPlacement
    while placement:
        own = _axes(placement.RelativePlacement)
        assert own is not None
        matrix, placement = own @ matrix, placement.PlacementRelTo
    matrix[:3, 3] *= unit_m
    return matrix


def _has_openings(product: Any) -> bool:
    """The openings of an assembly cut its parts too."""
    from ifcopenshell.util.element import get_aggregate

    for _ in range(_DEEPEST):
        if getattr(product, "HasOpenings", None):
            return True
        if not (product := get_aggregate(product)):
            return False
    return True
