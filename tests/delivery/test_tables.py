"""A summary as tables: in Python, as CSV and as layers."""

import csv
import math
import struct
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from gis import layer_by_gdal, read_layer

import pointsure
from pointsure.formats.gis.geopackage import has_places, write_geopackage
from pointsure.formats.text.table import write_table
from pointsure.jobs.common.summaries import read_summary
from pointsure.stats.distribution import Histogram
from pointsure.stats.regions import Region
from pointsure.summaries.tables import tables_of

RELEASED = Path(__file__).parents[1] / "reporting" / "released"


@dataclass
class Point:
    id: str
    xyz: list[float]
    blunder: bool
    vector_mm: list[float] | None
    spread: Histogram | None = None


@dataclass
class Survey:
    points: list[Point]
    regions: list[Region]
    matrix: list[list[float]]
    notes: tuple[str, ...]


SURVEY = Survey(
    [
        Point("=1+1", [1.5, 2.0, 3.0], True, None),
        Point("Süd 'x\"", [math.nan] * 3, False, [4, 5, 6], Histogram([0, 1], [7], 8, 9)),
    ],
    [],
    [[1, 0], [0, 1]],
    ("a", "b"),
)


def test_records_become_rows():
    tables = tables_of(SURVEY)
    assert tables["overview"] == {"name": ["notes"], "value": ["a; b"]}
    points = tables["points"]
    assert (points["number"], points["x"], points["vector_y_mm"]) == (
        [1, 2],
        [1.5, None],
        [None, 5],
    )
    assert "vector_mm" not in points
    assert tables["points.spread"] == {
        "number": [2, 2, 2],
        "from_mm": [None, 0, 1],
        "to_mm": [0, 1, None],
        "counts": [8, 7, 9],
    }
    assert tables["matrix"] == {"number": [1, 2], "column_1": [1, 0], "column_2": [0, 1]}
    region = Region(1, 1, *[[0, 0, 0]] * 4, 1, 1)
    assert list(tables["regions"]) == list(tables_of(replace(SURVEY, regions=[region]))["regions"])


@pytest.mark.parametrize("job", ["assess", "distance", "validate"])
def test_no_number_of_a_summary_is_lost(job):
    def numbers(value):
        if isinstance(value, dict | list):
            inner = value.values() if isinstance(value, dict) else value
            return {number for each in inner for number in numbers(each)}
        return {value} if isinstance(value, int | float) else set()

    summary = read_summary(RELEASED / f"{job}.json")
    assert numbers(summary.to_dict()) <= numbers(summary.tables())


def test_pandas_is_needed_only_by_to_pandas(monkeypatch):
    summary = read_summary(RELEASED / "distance.json")
    frames = summary.to_pandas()
    assert frames["overview"].set_index("name").value["scan.points"] == summary.scan.points
    assert frames["figures.measured.histogram"].counts.sum() == summary.figures.measured.points
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert summary.tables().keys() == frames.keys()
    with pytest.raises(pointsure.PointsureError, match="pip install pandas"):
        summary.to_pandas()


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    write_table(tmp_path / "t.csv", ["id"], [[each.id] for each in SURVEY.points])
    text = (tmp_path / "t.csv").read_bytes().decode()
    assert list(csv.reader(text.splitlines())) == [["\ufeffid"], ["'=1+1"], ["Süd 'x\""]]


def test_points_become_a_layer(tmp_path):
    path, tables = tmp_path / "l.gpkg", tables_of(SURVEY)
    write_geopackage(
        path, {name: tables[name] for name in tables if has_places(tables[name])}, None
    )
    placed, unplaced = read_layer(path, "points")
    assert struct.unpack("<3d", placed["geom"][-24:]) == (1.5, 2, 3)
    assert (placed["id"], unplaced["id"], unplaced["geom"]) == ("=1+1", "Süd 'x\"", None)
    points, regions = (layer_by_gdal(path, name) for name in ("points", "regions"))
    assert points["features"][0]["geometry"] == {"type": "Point", "coordinates": [1.5, 2, 3]}
    assert points["features"][0]["properties"]["blunder"] is True
    assert (regions["name"], regions["features"]) == ("regions", [])
