"""Reading rasters and layers back: with plain libraries, and with GDAL where it is installed."""

import json
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import numpy as np
import pytest
import tifffile


def gdal(tool, *arguments, given=None):
    if not shutil.which(tool):
        if os.environ.get("POINTSURE_REQUIRE_GDAL") == "1":
            pytest.fail(f"GDAL is required, and its {tool} is not on the PATH")
        pytest.skip(f"GDAL's {tool} is not on the PATH")
    words = [tool, *map(str, arguments)]
    done = subprocess.run(words, input=given, capture_output=True, text=True, check=True)
    assert not done.stderr
    return json.loads(done.stdout) if {"-json", "GeoJSON"} & {*words} else done.stdout


def layer_by_gdal(path, name):
    """As GeoJSON, since ``ogrinfo -json`` needs GDAL 3.7."""
    return gdal("ogr2ogr", "-f", "GeoJSON", "/vsistdout/", path, name)


def read_raster(path):
    """Return the cells, shape (rows, columns, bands); the north-west corner; and a cell's side."""
    with tifffile.TiffFile(path) as file:
        tags, cells = file.pages[0].tags, np.atleast_3d(file.asarray())
        return cells, tags["ModelTiepointTag"].value[3:5], tags["ModelPixelScaleTag"].value[0]


def read_layer(path, name):
    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(f"SELECT * FROM {name}")]
