"""An IFC model's map conversion: IfcMapConversion, or in IFC2x3 the set ePSet_MapConversion."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pointsure.core.crs import from_wkt
from pointsure.core.errors import InputError
from pointsure.core.lengths import METRES_PER_UNIT, unit_named
from pointsure.core.notices import warn

_LARGEST_MAP_COORDINATE = 1e8
"""No grid in metres or feet reaches it. Most that are written in millimetres pass it."""


def to_map(
    model: Any, xyz_m: NDArray[np.float64], path: Path, wanted: bool
) -> tuple[NDArray[np.float64], str | None, str]:
    """Return the points on the map in metres, its CRS, and a sentence on what was done."""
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
    grid_unit_m = METRES_PER_UNIT.get(grid.horizontal_unit or "")
    if not stated_m and grid_unit_m and abs(origin).max() < _LARGEST_MAP_COORDINATE:
        stated_m = grid_unit_m if model_unit_m < 0.1 or not _is_one(found.scale) else None
    map_unit_m, scale = _unit_and_scale(stated_m or model_unit_m, model_unit_m, found.scale, path)

    if (world := geolocation.get_wcs(model)) is not None:
        xyz_m = (xyz_m - model_unit_m * world[:3, 3]) @ world[:3, :3]
    turn, origin_m = math.atan2(found.xao, found.xaa), origin * map_unit_m
    cosine, sine = math.cos(turn), math.sin(turn)
    xyz_m = xyz_m * scale * np.array([found.factor_x, found.factor_y, found.factor_z])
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
    raise InputError(f"{start} Correct it, or give --design-frame model to leave it unused.")


def _is_one(scale: float) -> bool:
    return abs(scale - 1) < 0.01
