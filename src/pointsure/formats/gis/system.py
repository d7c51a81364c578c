"""A cloud's horizontal CRS, as GeoTIFF and GeoPackage state it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

from pyproj import CRS
from pyproj.exceptions import CRSError

from pointsure.core.cloud import Cloud
from pointsure.core.crs import Georeference, from_wkt, is_known, parts, same_system, to_wkt
from pointsure.core.errors import InputError, option


@dataclass(frozen=True)
class System:
    name: str
    wkt: str
    epsg: int | None
    """Only if the code means this very system, with its unit."""
    geographic: bool


def system_of(cloud: Cloud) -> System | None:
    """A unit that overrides the CRS's own is part of it, or else a GIS would misplace the data."""
    wkt = to_wkt(Georeference.of(cloud)) or ""
    if (plain := parts(wkt)[0]) is None or not is_known(plain):
        return None
    # Unlike ``plain``, this keeps a shift to WGS 84, by which a local datum finds its place.
    whole = CRS.from_wkt(wkt)
    whole = (whole.sub_crs_list or [whole])[0].to_2d()
    try:
        text = whole.to_wkt("WKT1_GDAL")
    except CRSError:
        text = whole.to_wkt()
    shift = whole.coordinate_operation if whole.is_bound else None
    shifted = shift is not None and any(each.value for each in shift.params)
    if shifted:
        # In a GeoPackage, GDAL drops the shift of a datum whose name it knows.
        text = re.sub(r'DATUM\["([^"]*)', r'DATUM["\1_with_its_own_shift', text, count=1)
    if (code := None if shifted else _exact_code(plain.to_2d())) is None:
        # GDAL would trust a code that is left in the text, and not the text itself.
        text = re.sub(r',AUTHORITY\["[^"]*","[^"]*"\]', "", text)
    return System(plain.name, text, code, plain.is_geographic)


def _exact_code(plain: CRS) -> int | None:
    """PROJ also offers codes that share only the grid, and not the datum."""
    if not (code := plain.to_epsg()):
        return None
    # ESRI's spelling is one that PROJ brings every known name of a datum to.
    texts = (each.to_wkt("WKT1_ESRI") for each in (plain, CRS.from_epsg(code)))
    with suppress(CRSError):
        if len({"".join(re.findall(r'DATUM\["([^"]*)', text)).lower() for text in texts}) == 1:
            return code
    return plain.to_epsg(100)


def with_crs(cloud: Cloud, crs: str) -> Cloud:
    """Give a CRS to a cloud that states none. Nothing is reprojected, so it must fit the cloud."""
    crs = re.sub(r"^\s*(?=\d+\s*$)", "EPSG:", crs)
    given, own = parts(crs)[0], parts(cloud.crs or "")[0]
    if given is None:
        raise InputError(
            f"{option('crs')} is {crs[:60]!r}, which is no known CRS. Give one like EPSG:2154."
        )
    if own and is_known(own) and not same_system(own, given):
        raise InputError(
            f"{option('crs')} is {given.name}, but {cloud.name} states {own.name}. Nothing is "
            "reprojected here, so leave the option out."
        )
    unit, own_unit = from_wkt(crs).horizontal_unit, cloud.horizontal_unit or "metre"
    if unit != own_unit:
        raise InputError(
            f"{option('crs')} is {given.name}, whose unit is the {unit}, but that of {cloud.name} "
            f"is taken to be the {own_unit}. Give the right CRS, or the right {option('units')}."
        )
    return replace(cloud, crs=crs, horizontal_unit=unit)
