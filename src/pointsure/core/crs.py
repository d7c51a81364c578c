"""Coordinate reference systems and their units, from and to WKT and GeoTIFF keys."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any

from pyproj import CRS
from pyproj.crs import Datum, Ellipsoid
from pyproj.database import get_units_map
from pyproj.exceptions import CRSError

from pointsure.core.errors import option
from pointsure.core.lengths import METRES_PER_UNIT

UNIT_CODES = {"metre": 9001, "foot": 9002, "US survey foot": 9003, "millimetre": 1025}
MODEL_KEY, GEOGRAPHIC_KEY, PROJECTED_KEY, UNIT_KEY = 1024, 2048, 3072, 3076
VERTICAL_KEY, VERTICAL_DATUM_KEY, VERTICAL_UNIT_KEY = 4096, 4098, 4099

# The name of a system that is there only to carry a unit.
_UNKNOWN = "unknown"
_QUOTED = re.compile(r'"[^"]*"')
_USER_DEFINED = 32767
_ELLIPSOID_CODES = range(5001, 5034)
"""By these, GeoTIFF 1.0 names heights above an ellipsoid, whose own EPSG code is 2000 more."""
_ABOVE_ELLIPSOID = "ellipsoid height"
_VERTICAL_UNIT = re.compile(r'VERT_?CS\[.*?UNIT\[\s*"([^"]*)"\s*,\s*([\d.]+)', re.DOTALL)


@dataclass(frozen=True)
class Georeference:
    crs: str | None = None
    horizontal_unit: str | None = None
    vertical_unit: str | None = None

    @classmethod
    def of(cls, cloud: Any) -> "Georeference":
        return cls(cloud.crs, cloud.horizontal_unit, cloud.vertical_unit)


@lru_cache(maxsize=64)
def parts(wkt: str) -> tuple[CRS | None, CRS | None]:
    """The horizontal and the vertical system. Text that is no CRS has neither."""
    # PROJ stops at a bracket that closes too soon, and takes metres for the unit that came after.
    steps = (1 if mark in "[(" else -1 for mark in re.findall(r"[][()]", _QUOTED.sub("", wkt)))
    if min(accumulate(steps), default=0) < 0:
        return None, None
    try:
        # Not from_user_input, which would look junk up by name, or open files that it names.
        code = re.fullmatch(r"EPSG:(\d+)", wkt.strip(), re.IGNORECASE)
        whole = CRS.from_epsg(code[1]) if code else CRS.from_wkt(wkt)
        members = [_unbound(each) for each in _unbound(whole).sub_crs_list or [whole]]
    except (CRSError, UnicodeError):
        return None, None
    return (
        next((each for each in members if not each.is_vertical), None),
        next((each for each in members if each.is_vertical), None),
    )


def is_known(crs: CRS | None) -> bool:
    return crs is not None and not (
        (crs.is_engineering or crs.is_vertical) and crs.name == _UNKNOWN
    )


def from_wkt(wkt: str) -> Georeference:
    horizontal, vertical = parts(wkt)
    horizontal_unit = vertical_unit = None
    if horizontal is not None and (axes := horizontal.axis_info):
        horizontal_unit = "degree" if horizontal.is_geographic else _axis_unit(axes[0])
        vertical_unit = _axis_unit(axes[2]) if len(axes) > 2 else None
    if vertical is not None and vertical.axis_info:
        vertical_unit = _axis_unit(vertical.axis_info[0])
    # Some writers nest the vertical system where PROJ misses it, or give feet the factor 1.
    if stated := _VERTICAL_UNIT.search(wkt, 0, 2**14):
        if re.search("f(oo|ee)?t", stated[1], re.IGNORECASE) and vertical_unit in (None, "metre"):
            survey = re.search("us|survey", stated[1], re.IGNORECASE)
            vertical_unit = "US survey foot" if survey else "foot"
        elif vertical_unit is None and stated[1].lower().startswith("met"):
            vertical_unit = "metre"
    known = is_known(horizontal) or is_known(vertical)
    return Georeference(wkt if known else None, horizontal_unit, vertical_unit)


def from_keys(keys: dict[int, int]) -> Georeference:
    """Read GeoTIFF keys. A unit key overrides the unit that the EPSG code implies."""
    in_degrees = keys.get(MODEL_KEY) == 2 or (
        GEOGRAPHIC_KEY in keys and not keys.keys() & {MODEL_KEY, PROJECTED_KEY, UNIT_KEY}
    )
    horizontal = parts(f"EPSG:{keys.get(PROJECTED_KEY, 0)}")[0]
    if horizontal is None and (in_degrees or keys.get(MODEL_KEY) == 3):
        horizontal = parts(f"EPSG:{keys.get(GEOGRAPHIC_KEY, 0)}")[0]
    vertical = parts(f"EPSG:{keys.get(VERTICAL_KEY, 0)}")[1]
    implied = (
        from_wkt(_compound(horizontal, vertical)) if horizontal or vertical else Georeference()
    )
    horizontal_unit = _coded_unit(keys.get(UNIT_KEY)) or implied.horizontal_unit
    if horizontal.is_geographic if horizontal else in_degrees:
        horizontal_unit = "degree"
    vertical_unit = _coded_unit(keys.get(VERTICAL_UNIT_KEY)) or implied.vertical_unit
    found = Georeference(implied.crs, horizontal_unit, vertical_unit)
    if vertical is None and (heights := _height_system(keys)):  # It implies no unit.
        found = Georeference(
            _compound(horizontal, heights), horizontal_unit, vertical_unit or horizontal_unit
        )
    return Georeference(to_wkt(found) if found.crs else None, horizontal_unit, vertical_unit)


def _height_system(keys: dict[int, int]) -> CRS | None:
    """The heights of keys that name no EPSG system, but a datum, an ellipsoid or a 3D system."""
    stated = (keys.get(key, 0) for key in (VERTICAL_KEY, VERTICAL_DATUM_KEY))
    if not (code := next((each for each in stated if each not in (0, _USER_DEFINED)), None)):
        return None
    name, system = f"Height system {code}", parts(f"EPSG:{code}")[0]
    with suppress(CRSError):
        if code in _ELLIPSOID_CODES:
            name = f"{Ellipsoid.from_epsg(code + 2000).name} {_ABOVE_ELLIPSOID}"
        elif system and system.ellipsoid and system.is_geographic:
            name = f"{system.ellipsoid.name} {_ABOVE_ELLIPSOID}"
        elif "Vertical" in (datum := Datum.from_epsg(code)).type_name:
            name = datum.name
    return CRS.from_wkt(f'VERT_CS["{name} (key {code})",VERT_DATUM["{name}",2005],UNIT["metre",1]]')


def is_above_sea_level(heights: CRS | None) -> bool:
    return heights is not None and is_known(heights) and "ellipsoid" not in heights.name.lower()


def is_unreadable(wkt: str) -> bool:
    """Some writers store a pair of quotes, or the word "unknown", where they have no CRS."""
    words = re.sub(r"\W", "", wkt).lower()
    return words not in ("", "none", "null", _UNKNOWN) and parts(wkt) == (None, None)


def keys_unreadable(keys: dict[int, int]) -> bool:
    """Whether the keys name a system or a unit that cannot be looked up, and no unit besides."""
    named = (
        keys.get(PROJECTED_KEY, 0) not in (0, _USER_DEFINED) or keys.get(UNIT_KEY) == _USER_DEFINED
    )
    return named and not from_keys(keys).horizontal_unit


def unreadable_crs(name: str) -> str:
    return (
        f"{name} has a CRS that cannot be read, so its unit is not known. Correct the CRS, or "
        f"state the unit with {option('units')}: m, mm, ft or us-ft."
    )


def to_wkt(place: Georeference) -> str | None:
    """WKT that states the units as well, even where there is no CRS to carry them."""
    if place == Georeference() or (place.crs and "[" in place.crs and from_wkt(place.crs) == place):
        return place.crs
    horizontal, vertical = parts(place.crs or "")
    if horizontal is None:
        horizontal = CRS.from_wkt(f'LOCAL_CS["{_UNKNOWN}",UNIT["metre",1]]')
    if vertical is None and place.vertical_unit and len(horizontal.axis_info) < 3:
        vertical = CRS.from_wkt(
            f'VERT_CS["{_UNKNOWN}",VERT_DATUM["{_UNKNOWN}",2005],UNIT["metre",1]]'
        )
    return _compound(
        _in_unit(horizontal, place.horizontal_unit), _in_unit(vertical, place.vertical_unit)
    )


def crs_name(wkt: str | None) -> str | None:
    return " + ".join(part.name for part in parts(wkt or "") if part and is_known(part)) or None


def same_system(one: CRS, other: CRS) -> bool:
    """One system is spelled in many ways: by ESRI, by GDAL, in 2D or 3D, with no code."""
    if one.is_vertical:
        directions = {each.axis_info[0].direction for each in (one, other)}
        same = one.datum == other.datum or bool(_datum_names(one) & _datum_names(other))
        return same and len(directions) == 1
    one, other = one.to_2d(), other.to_2d()
    if one.equals(other, ignore_axis_order=True):
        return True
    esri = [each.to_wkt("WKT1_ESRI") for each in (one, other) if each.is_projected]
    return len(esri) == 2 and CRS.from_wkt(esri[0]).equals(CRS.from_wkt(esri[1]))


def _datum_names(crs: CRS) -> set[str]:
    """A vertical datum's name and, if that is a short form such as NAVD88, its full name."""
    names = [crs.datum.name if crs.datum and crs.datum.name != _UNKNOWN else crs.name]
    with suppress(CRSError):
        names.append(Datum.from_name(names[0].removesuffix(" height")).name)
    return {re.sub(r"\bof\b|\W", "", name.lower().replace("_", " ")) for name in names}


def _unbound(crs: CRS) -> CRS:
    return crs.source_crs if crs.is_bound and crs.source_crs else crs


def _axis_unit(axis: Any) -> str:
    return _unit(axis.unit_name, axis.unit_conversion_factor)


def _unit(name: str, metres: float) -> str:
    # The two feet differ by two parts in a million.
    return next(
        (unit for unit, size in METRES_PER_UNIT.items() if abs(metres / size - 1) < 5e-7), name
    )


def _coded_unit(code: int | None) -> str | None:
    units = get_units_map("EPSG", "linear").values() if code else ()
    return next(
        (_unit(each.name, each.conv_factor) for each in units if each.code == str(code)), None
    )


def _in_unit(crs: CRS | None, unit: str | None) -> CRS | None:
    if crs is None or crs.is_geographic or unit not in METRES_PER_UNIT:
        return crs
    if _axis_unit(crs.axis_info[0]) == unit:
        return crs
    description = crs.to_json_dict()
    description.pop("id", None)
    for axis in description["coordinate_system"]["axis"]:
        axis["unit"] = {
            "type": "LinearUnit",
            "name": unit,
            "conversion_factor": METRES_PER_UNIT[unit],
        }
    return CRS.from_json_dict(description)


def _compound(horizontal: CRS | None, vertical: CRS | None) -> str:
    members = [each for each in (horizontal, vertical) if each is not None]
    try:
        # LAS asks for WKT 1, which cannot spell every system.
        texts = [each.to_wkt("WKT1_GDAL") for each in members]
    except CRSError:
        return members[0].to_wkt()
    name = " + ".join(each.name for each in members).replace('"', "")
    return texts[0] if len(texts) == 1 else f'COMPD_CS["{name}",{",".join(texts)}]'
