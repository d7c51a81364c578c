"""The town's raster and regions as GDAL reads them, and the memory that a raster takes"""

import json
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np

import pointsure
from benchmarks.common import labelled, spawn, store


def gdal(*words, given=None):
    done = subprocess.run(list(map(str, words)), input=given, capture_output=True, text=True)
    return json.loads(done.stdout) if "-json" in words else done.stdout


def read_by_gdal(folder):
    """The reference is the town itself with simulated noise, and one square lowered by 90 mm."""
    tiles = sorted(labelled().glob("airborne/t*/town_*.laz"))
    reference, low = pointsure.read(tiles), np.array([770_560, 6_277_520])
    square = ((reference.xyz[:, :2] >= low) & (reference.xyz[:, :2] <= low + 10)).all(1)
    reference.xyz[:, 2] += np.random.default_rng(0).normal(0, 0.005, len(square)) - 0.09 * square
    raster, layers = folder / "error.tif", folder / "regions.gpkg"
    wanted = {"raster": raster, "raster_fields": "c2c_mm,density", "cell_m": 1}
    cloud = pointsure.distance(tiles, reference, tolerance_mm=30, geopackage=layers, **wanted).cloud

    info = gdal("gdalinfo", "-json", raster)
    corners = info["cornerCoordinates"]
    yield "The raster's CRS", f"EPSG:{info['stac']['proj:epsg']}"
    yield "Its extent", [*corners["lowerLeft"], *corners["upperRight"]]
    yield "That of the points", np.r_[cloud.xyz.min(0)[:2], cloud.xyz.max(0)[:2]].tolist()
    # GDAL itself says which cell each point is in.
    places = "\n".join(f"{x:.2f} {y:.2f}" for x, y, _ in cloud.xyz)
    pixels = gdal("gdaltransform", "-i", "-output_xy", raster, given=places)
    pixels = np.floor(np.float64(pixels.split()).reshape(-1, 2))
    cells, slots = np.unique(pixels, axis=0, return_inverse=True)
    asked = "\n".join(f"{column:.0f} {row:.0f}" for column, row in cells)
    found = np.float64(gdal("gdallocationinfo", "-valonly", raster, given=asked).split())
    measured = np.isfinite(cloud["c2c_mm"])
    sums, counts = (np.bincount(slots, w) for w in (np.nan_to_num(cloud["c2c_mm"]), measured))
    yield "Cells compared with their points", f"{len(cells):,}"
    yield "Largest difference of the mean, mm", f"{abs(found[::2] - sums / counts).max():.1g}"
    yield "Largest difference of the density", abs(found[1::2] - np.bincount(slots)).max()
    yield "The regions' CRS", gdal("gdalsrsinfo", "-o", "epsg", layers).strip()
    listed = gdal("ogrinfo", "-so", layers, "regions")
    yield "Their extent", listed.partition("Extent: ")[2].splitlines()[0]
    yield "That of the square", [*low.tolist(), *(low + 10).tolist()]


def memory(folder, millions):
    """Simulated tiles of a million points in 250 m, in a row."""
    xyz = np.random.default_rng(0).random((1_000_000, 3)) * 250
    for number in range(millions):
        tile = pointsure.Cloud(xyz + np.array([250 * number, 0, 0]), crs="EPSG:2154")
        pointsure.write(
            tile.with_fields({"c2c_mm": np.float32(xyz[:, 2])}), folder / f"{number}.las"
        )
        if number + 1 in (millions // 8, millions):
            usage = spawn("export", folder, "--raster", folder / "e.tif", "--cell-m", 0.25)
            yield number + 1, f"{usage.stages['Drawing']:.1f}", f"{usage.gigabytes:.2f}"


def main(millions=24):
    warnings.simplefilter("ignore", pointsure.PointsureWarning)
    with tempfile.TemporaryDirectory() as folder:
        if shutil.which("gdalinfo"):
            store(
                "gis.gdal",
                [gdal("gdalinfo", "--version").split(",")[0], "Finds"],
                read_by_gdal(Path(folder)),
            )
        store(
            "gis.memory",
            ["Million points", "Drawing (s)", "Memory (GB)"],
            memory(Path(folder), millions),
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
