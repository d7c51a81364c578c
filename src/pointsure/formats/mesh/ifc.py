"""IFC models, through IfcOpenShell, which applies units, placements and openings."""

import math
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.crs import from_wkt
from pointsure.core.errors import InputError, SetupError, option
from pointsure.core.lengths import METRES_PER_UNIT, unit_named
from pointsure.core.notices import warn
from pointsure.core.words import counted
from pointsure.formats.fields import squeezed
from pointsure.formats.mesh.ifc_shapes import BODIES, Shape, triangulate
from pointsure.formats.mesh.model import Element, Mesh
from pointsure.formats.reader import MAX_COORDINATE, damaged, reading

_NOT_BUILT = ("IfcFeatureElement", "IfcVirtualElement", "IfcGeographicElement")
"""Openings, terrain, trees and the like. Spaces, sites, grids and annotations are no elements."""
_ADDED_FEATURE = "IfcProjectionElement"
_RESERVING = ("provisionforspace", "provisionforvoid")
"""As a type or as the name of a set of properties, these only keep a place free."""
_DEEPEST_PLACEMENT = 200

_LARGEST_MAP_COORDINATE = 1e8
"""No grid in metres or feet reaches it. Most that are written in millimetres pass it."""


def read_ifc(path: Path, on_map: bool) -> Mesh:
    """Return the physical elements in metres: on the map, if asked and the model says how."""
    try:
        import ifcopenshell.geom
    except ImportError:
        raise SetupError(
            f"{path} is an IFC model, which needs IfcOpenShell. Install pointsure's extra `ifc`: "
            'in its checkout, run pip install ".[ifc]", or else run pip install ifcopenshell.'
        ) from None
    log = ifcopenshell.ifcopenshell_wrapper.logger()
    log.output_format(log.FMT_INMEMORY)
    with reading(path):
        model = _open(path, log)
        absent = _absent_by_properties(model, path)
        products = [p for p in model.by_type("IfcElement") if p.id() not in absent and _is_built(p)]
        products.sort(key=lambda product: product.id())
        shapes = triangulate(model, products, log) if products else {}
        if not shapes:
            raise InputError(
                f"{path} has no element with a 3D shape that can be built. Spaces, openings and "
                "drawings do not count. Export it again, with its geometry."
            )
        if failed := [each for each in products if each.id() not in shapes]:
            warn(
                f"The shapes of {len(failed):,} elements of {path} cannot be built, such as "
                f"{failed[0].is_a()} {failed[0].GlobalId}. They are not checked."
            )
        elements = [_describe(each, shapes.get(each.id()), path) for each in products]
        built = {n: shapes[p.id()] for n, p in enumerate(products) if p.id() in shapes}
        vertices, triangles, _ = zip(*built.values(), strict=True)
        xyz_m, crs, placement = _to_map(model, np.concatenate(vertices), path, on_map)
    if not (abs(xyz_m) < MAX_COORDINATE).all():
        raise damaged(path, "a vertex is NaN, infinite or absurd")
    counts, starts = [len(each) for each in triangles], np.cumsum([0, *map(len, vertices[:-1])])
    return Mesh(
        Cloud(xyz_m, {}, crs, "metre", "metre", str(path)),
        np.concatenate(triangles) + np.repeat(starts, counts)[:, None],
        np.repeat(list(built), counts),
        elements,
        placement,
    )


def _open(path: Path, log: Any) -> Any:
    """IfcOpenShell reads what it can of a damaged file, and only logs what it lost."""
    import ifcopenshell
    from ifcopenshell.util.unit import get_project_unit

    model = ifcopenshell.open(path, logger=log)
    if path.suffix.lower() == ".ifc":
        with path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 2**16, 0))
            if b"END-ISO-10303-21" not in file.read().upper():
                raise damaged(path, "it does not end with END-ISO-10303-21")
    errors = [each.message[:200] for each in log.log_messages() if each.severity >= log.LOG_ERROR]
    if lost := [each for each in errors if "not found" in each]:
        raise damaged(path, lost[0])
    if errors:
        warn(f"{path} breaks the rules of IFC in {len(errors):,} places. The first: {errors[0]}")
    _require_sound(model, path)
    if not model.by_type("IfcProject"):
        raise InputError(f"{path} has no project and no geometry. Export it again, with both.")
    if get_project_unit(model, "LENGTHUNIT") is None:
        warn(f"{path} states no unit of length, and is taken for metres.")
    return model


def _require_sound(model: Any, path: Path) -> None:
    """Refuse two faults on which IfcOpenShell's kernel would take the whole process down."""
    parents = {each.id(): each.PlacementRelTo for each in model.by_type("IfcLocalPlacement")}
    for number, parent in parents.items():
        for _ in range(_DEEPEST_PLACEMENT):
            if not (parent := parent and parents.get(parent.id())):
                break
        else:
            raise damaged(path, f"the placement #{number} is placed within itself")
    for faces in model.by_type("IfcTessellatedFaceSet") if model.schema != "IFC2X3" else ():
        if not (faces.Coordinates and faces.Coordinates.is_a("IfcCartesianPointList3D")):
            raise damaged(path, f"the faces #{faces.id()} have no list of points")


def _absent_by_properties(model: Any, path: Path) -> set[int]:
    """The numbers of the elements that only reserve a place, or that are to be demolished."""
    reserving, demolished = set[int](), set[int]()
    for relation in model.by_type("IfcRelDefinesByProperties"):
        given = relation.RelatingPropertyDefinition
        name = squeezed(getattr(given, "Name", None) or "").removeprefix("pset")
        if name in _RESERVING:
            reserving.update(each.id() for each in relation.RelatedObjects or ())
        elif name.endswith("common") and _is_demolished(given):
            demolished.update(each.id() for each in relation.RelatedObjects or ())
    if demolished:
        first = model.by_id(min(demolished))
        warn(
            f"{path.name} marks {counted(len(demolished), 'element')} to be demolished, such as "
            f"{first.is_a()} {first.GlobalId}. Whether they are gone is not checked."
        )
    return reserving | demolished


def _is_demolished(properties: Any) -> bool:
    for each in getattr(properties, "HasProperties", None) or ():
        if each.Name == "Status":
            values = getattr(each, "EnumerationValues", None) or [
                getattr(each, "NominalValue", None)
            ]
            return any(value and str(value.wrappedValue).upper() == "DEMOLISH" for value in values)
    return False


def _is_built(product: Any) -> bool:
    from ifcopenshell.util.element import get_predefined_type

    if any(map(product.is_a, _NOT_BUILT)) and not product.is_a(_ADDED_FEATURE):
        return False
    kinds = (get_predefined_type(product), product.ObjectType)
    if not product.Representation or any(squeezed(kind or "") in _RESERVING for kind in kinds):
        return False
    shapes = product.Representation.Representations
    return any((each.RepresentationIdentifier or "").lower() in BODIES for each in shapes)


def _describe(product: Any, shape: Shape | None, path: Path) -> Element:
    from ifcopenshell.util.element import get_container

    storey = get_container(product, ifc_class="IfcBuildingStorey")
    vertices, _, glazed = shape or (np.empty((0, 3)), None, False)
    return Element(
        global_id=product.GlobalId or "",
        type=product.is_a(),
        name=product.Name or "",
        storey=(storey and storey.Name) or "",
        file=path.name,
        clear=glazed or product.is_a("IfcDoor") or product.is_a("IfcWindow"),
        box_m=(*vertices.min(0).tolist(), *vertices.max(0).tolist()) if shape else (),
    )


def _to_map(
    model: Any, xyz_m: NDArray[np.float64], path: Path, wanted: bool
) -> tuple[NDArray[np.float64], str | None, str]:
    """Return the points on the map in metres, its CRS, and a sentence on what was done.

    The model says how in IfcMapConversion, or in IFC2x3 in the set ePSet_MapConversion.
    """
    from ifcopenshell.util import geolocation, unit

    if model.schema == "IFC2X3":
        _attach_to_project(model)
    found = geolocation.get_helmert_transformation_parameters(model) if wanted else None
    if not found:
        return xyz_m, None, f"{path.name} is taken in its own coordinates."
    target, model_unit_m = geolocation.get_crs(model) or {}, unit.calculate_unit_scale(model)
    code = re.search(r"EPSG\D{0,2}(\d+)", str(target.get("Name")), re.IGNORECASE)
    grid = from_wkt(f"EPSG:{code[1] if code else 0}")
    if isinstance(stated := target.get("MapUnit"), str):  # A property set has only its name.
        stated_m = METRES_PER_UNIT.get(unit_named(stated) or "")
    else:
        stated_m = unit.get_unit_scale(stated) if stated else None
    origin = np.array([found.e, found.n, found.h], float)
    # The factors are meant for a grid's slight distortion, but they may hold the unit as well.
    factors = np.array([found.factor_x, found.factor_y, found.factor_z], float)
    if not (factors[0] > 0 and all(map(_is_one, factors / factors[0]))):
        raise InputError(
            f"The map conversion of {path} scales its axes by "
            f"{', '.join(f'{f:g}' for f in factors)}, which would distort it. Correct it, or give "
            f"{option('design_frame', 'model')}."
        )
    given_scale = found.scale * factors[0]
    grid_unit_m = METRES_PER_UNIT.get(grid.horizontal_unit or "")
    if not stated_m and grid_unit_m and abs(origin).max() < _LARGEST_MAP_COORDINATE:
        stated_m = grid_unit_m if model_unit_m < 0.1 or not _is_one(given_scale) else None
    map_unit_m, scale = _unit_and_scale(stated_m or model_unit_m, model_unit_m, given_scale, path)
    if abs(origin).max() * map_unit_m > _LARGEST_MAP_COORDINATE:
        raise InputError(
            f"The map conversion of {path} puts its origin at {found.e:,.0f}, {found.n:,.0f}, "
            "which is on no map. It may be in the project's unit, but it must be in the map's. "
            "Correct "
            f"it, or give {option('design_frame', 'model')} to leave it unused."
        )

    if (world := geolocation.get_wcs(model)) is not None:
        xyz_m = (xyz_m - model_unit_m * world[:3, 3]) @ world[:3, :3]
    turn, origin_m = math.atan2(found.xao, found.xaa), origin * map_unit_m
    cosine, sine = math.cos(turn), math.sin(turn)
    xyz_m = xyz_m * scale * factors / factors[0]
    sentence = (
        f"The map conversion of {path.name} puts its origin at "
        f"{', '.join(f'{each:.3f}' for each in origin_m)} m, turned by {math.degrees(turn):.4f}° "
        f"and scaled by {scale:.7g}."
    )
    return xyz_m @ [[cosine, sine, 0], [-sine, cosine, 0], [0, 0, 1]] + origin_m, grid.crs, sentence


def _attach_to_project(model: Any) -> None:
    """IfcOpenShell looks for the sets only on the project. Exports also put them on the site."""
    names = {name.lower(): name for name in ("ePSet_MapConversion", "ePSet_ProjectedCRS")}
    for relation in model.by_type("IfcRelDefinesByProperties"):
        properties = relation.RelatingPropertyDefinition
        if name := properties and names.get((properties.Name or "").lower()):
            properties.Name, relation.RelatedObjects = name, model.by_type("IfcProject")[:1]


def _unit_and_scale(
    map_unit_m: float, model_unit_m: float, scale: float, path: Path
) -> tuple[float, float]:
    """Return the map's unit in metres, and the scale between true lengths.

    By the standard, Scale also converts the model's unit into the map's. Exporters often get that
    wrong, but no map is a thousand times the size of its site, so what they meant is clear.
    """
    if _is_one(true_scale := scale * map_unit_m / model_unit_m):
        return map_unit_m, true_scale
    start = f"The map conversion of {path} has the scale {scale:g}, which does not suit its units."
    if _is_one(scale):
        warn(f"{start} It is taken for the grid's scale factor alone.")
        return map_unit_m, scale
    if _is_one(scale / model_unit_m):
        warn(f"{start} The map is taken to be in metres, as that scale implies.")
        return 1.0, scale / model_unit_m
    raise InputError(
        f"{start} Correct it, or give {option('design_frame', 'model')} to leave it unused."
    )


def _is_one(scale: float) -> bool:
    return abs(scale - 1) < 0.01
