"""Rasters and layers of a made-up site, of which one square is lifted by 90 mm."""

import numpy as np
import pytest
import tifffile
from gis import gdal, layer_by_gdal, read_layer, read_raster
from pyproj import CRS, Transformer
from support import plane, refusal, run, run_json

import pointsure
from pointsure.formats.gis.system import system_of

CORNER = np.array([770_500, 6_277_500, 20])
BANDS = "c2c_mm, C2C_mm:MAX, density, classification, z:min"
LOCAL_GRID = (
    "+proj=tmerc +lat_0=48 +lon_0=11.3 +x_0=1000 +y_0=2000 +ellps=bessel "
    "+towgs84=598.1,73.7,418.2,0.202,0.045,-2.455,6.7 +type=crs"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, ground = tmp_path_factory.mktemp("gis"), plane(80, 0.1) + np.array([0.05, 0.05, 0])
    lifted = (abs(ground[:, :2] - [3, 6]) < 1).all(1)
    scan = ground + np.c_[0 * ground[:, :2], np.where(lifted, 0.09, 0.002)] + CORNER
    fields = {"classification": np.where(lifted, 6, 2).astype(np.uint8)}
    pointsure.write(pointsure.Cloud(scan, fields, "EPSG:2154"), folder / "scan.laz")
    pointsure.write(pointsure.Cloud(ground + CORNER, crs="EPSG:2154"), folder / "reference.laz")
    job = [folder / "scan.laz", "--reference", folder / "reference.laz", "--tolerance-mm", 30]
    run("distance", *job, "-o", folder / "o.laz", *deliveries(folder), code=1)
    return folder


def deliveries(folder):
    raster = ["--raster", folder / "e.tif", "--raster-fields", BANDS, "--cell-m", 0.5]
    return [*raster, "--geopackage", folder / "e.gpkg", "--tables", folder / "tables"]


def small(folder, name="c.laz", fields=None, **frame):
    pointsure.write(pointsure.Cloud(plane(4, 1) + 500.5, fields or {}, **frame), folder / name)
    return folder / name


def test_the_raster_shows_the_lifted_square_in_its_place(folder):
    cells, corner, side = read_raster(folder / "e.tif")
    expected = np.tile([2, 2, 100, 2, 20.002], (16, 16, 1))
    expected[2:6, 4:8] = 90, 90, 100, 6, 20.09
    assert (corner, side) == ((770_500, 6_277_508), 0.5)
    assert cells == pytest.approx(expected, abs=1e-3)


def test_export_gives_what_the_job_gave(folder, tmp_path):
    summary = run_json("export", folder / "o.laz", *deliveries(tmp_path))
    assert np.allclose(read_raster(tmp_path / "e.tif")[0], read_raster(folder / "e.tif")[0])
    assert read_layer(tmp_path / "e.gpkg", "regions") == read_layer(folder / "e.gpkg", "regions")
    for table in (folder / "tables").iterdir():
        assert (tmp_path / "tables" / table.name).read_bytes() == table.read_bytes()
        assert str(tmp_path / "tables" / table.name) in summary["written"]


@pytest.mark.filterwarnings("ignore::pointsure.PointsureWarning")
def test_a_run_in_tiles_gives_the_same_raster_and_keeps_all_fields_in_python(folder, tmp_path):
    result = pointsure.distance(
        folder / "scan.laz",
        folder / "reference.laz",
        output=tmp_path / "o.laz",
        fields=["standard"],
        raster=tmp_path / "e.tif",
        raster_fields=BANDS,
        cell_m=0.5,
        tile_points=2000,
    )
    assert (tmp_path / "e.tif").read_bytes() == (folder / "e.tif").read_bytes()
    assert "c2c_mm" in result.cloud
    assert "c2c_mm" not in pointsure.read(tmp_path / "o.laz")


def test_a_folder_of_outputs_has_one_raster(folder, tmp_path):
    scan, tiles = pointsure.read(folder / "scan.laz"), [tmp_path / "a.laz", tmp_path / "b.laz"]
    pointsure.write(scan.select(slice(2500)), tiles[0])
    pointsure.write(scan.select(slice(2500, None)), tiles[1])
    job = [*tiles, "--reference", folder / "reference.laz", "--tolerance-mm", 30]
    run("distance", *job, "-o", tmp_path / "out", *deliveries(tmp_path / "out"), code=1)
    result = run("export", tmp_path / "out", *deliveries(tmp_path))
    assert f".csv files in {tmp_path / 'tables'}" in " ".join(result.stdout.split())
    for place in tmp_path, tmp_path / "out":
        assert np.allclose(read_raster(place / "e.tif")[0], read_raster(folder / "e.tif")[0])
        assert [each["points"] for each in read_layer(place / "e.gpkg", "regions")] == [400]


def test_gdal_finds_the_raster_and_the_regions_in_their_place(folder):
    info = gdal("gdalinfo", "-json", folder / "e.tif")
    assert info["stac"]["proj:epsg"] == 2154
    assert info["geoTransform"] == [770_500, 0.5, 0, 6_277_508, 0, -0.5]
    assert [(b["description"], b.get("unit"), b["noDataValue"]) for b in info["bands"][1:3]] == [
        ("c2c_mm:max", "mm", "NaN"),
        ("density", "points/m2", "NaN"),
    ]
    found = gdal("gdallocationinfo", "-valonly", "-geoloc", folder / "e.tif", 770_503, 6_277_506)
    assert np.float64(found.split()) == pytest.approx([90, 90, 100, 6, 20.09], abs=1e-3)

    layer = layer_by_gdal(folder / "e.gpkg", "regions")
    [region] = layer["features"]
    assert CRS(layer["crs"]["properties"]["name"]).to_epsg() == 2154
    ring = np.array(region["geometry"]["coordinates"][0]) - CORNER[:2]
    assert [*ring.min(0), *ring.max(0)] == pytest.approx([2.05, 5.05, 3.95, 6.95])
    extent = "Extent: (770502.050000, 6277505.050000) - (770503.950000, 6277506.950000)"
    assert extent in gdal("ogrinfo", "-so", folder / "e.gpkg", "regions")
    assert region["properties"]["points"] == 400


@pytest.mark.parametrize(
    ("crs", "units", "metres"),
    [
        (CRS(LOCAL_GRID).to_wkt("WKT1_GDAL"), [], 1),
        (CRS("EPSG:2263+5703").to_wkt(), [], 1200 / 3937),
        ("EPSG:25832", ["--units", "ft"], 0.3048),
    ],
    ids=["no code", "feet, compound", "another unit"],
)
def test_gdal_places_an_unusual_system(tmp_path, crs, units, metres):
    cloud, raster = small(tmp_path, crs=crs), tmp_path / "e.tif"
    run("export", cloud, "--raster", raster, "--cell-m", metres, *units)
    system = (CRS(crs).sub_crs_list or [CRS(crs)])[0]
    corner = np.array([500, 504]) * metres / system.axis_info[0].unit_conversion_factor
    expected = Transformer.from_crs(system, 4326, always_xy=True).transform(*corner)
    found = gdal("gdaltransform", raster, "-t_srs", "EPSG:4326", "-output_xy", given="0 0")
    assert np.float64(found.split()) == pytest.approx(expected, abs=2e-5)


def test_density_is_by_the_square_metre_without_withheld_points(tmp_path):
    cloud = small(tmp_path, fields={"withheld": np.arange(16) == 0}, crs="EPSG:2263")
    run("export", cloud, "--raster", tmp_path / "e.tif", "--cell-m", 2400 / 3937)
    cells, corner, side = read_raster(tmp_path / "e.tif")
    assert (*corner, side) == pytest.approx((500, 504, 2))
    assert cells[..., 0] * (2400 / 3937) ** 2 == pytest.approx(np.array([[4, 4], [3, 4]]))


def test_filter_draws_only_the_points_that_it_keeps(folder, tmp_path):
    raster = ["--raster", tmp_path / "e.tif", "--cell-m", 1, "--fields", "none"]
    run("filter", folder / "o.laz", "--where", "c2c_mm > 30", "-o", tmp_path / "o.laz", *raster)
    cells, corner, _ = read_raster(tmp_path / "e.tif")
    assert corner == (770_502, 6_277_507)
    assert cells == pytest.approx(np.full((2, 2, 1), 90), abs=1e-3)


def test_a_cloud_without_a_system_is_warned_of_or_given_one(tmp_path):
    job = ["export", small(tmp_path), "--raster", tmp_path / "e.tif"]
    assert "states no CRS" in run(*job).stderr
    assert "states no CRS" not in run(*job, "--crs", "2154").stderr
    with tifffile.TiffFile(tmp_path / "e.tif") as file:
        assert file.geotiff_metadata["ProjectedCSTypeGeoKey"] == 2154
    assert "whose unit is the US survey foot" in refusal(*job, "--crs", 2263, folder=tmp_path)


def test_what_a_gis_left_beside_earlier_files_is_noticed(folder, tmp_path):
    job = ["export", folder / "o.laz", "--raster", tmp_path / "e.tif"]
    (tmp_path / "e.tif.ovr").touch()
    (tmp_path / "e.gpkg-wal").touch()
    assert "e.tif.ovr describes an earlier raster" in run(*job).stderr
    assert "open in a GIS" in refusal(*job, "--geopackage", tmp_path / "e.gpkg", folder=tmp_path)


def test_a_fields_name_stays_text(tmp_path):
    name = "<a>&amp: ü"
    cloud = small(tmp_path, fields={name: np.ones(16)})
    run("export", cloud, "--raster", tmp_path / "e.tif", "--raster-fields", name)
    assert (
        gdal("gdalinfo", "-json", tmp_path / "e.tif")["bands"][0]["description"] == f"{name}:mean"
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "Say what to write"),
        ("--raster e.laz", "ends in .tif"),
        ("--tables t --cell-m 1", "--cell-m has no use"),
        ("--raster e.tif --cell-m 0", "above 0"),
        ("--raster e.tif --raster-fields scor", "Did you mean score?"),
        ("--raster e.tif --raster-fields z:p95", "put one of mean"),
        ("--raster e.tif --raster-fields score:mode", "for whole numbers"),
        ("--raster e.tif --cell-m 1", "remove stray points"),
        ("--raster e.tif --crs EPSG:25832", "Nothing is reprojected"),
        ("--raster e.tif --crs lambert", "no known CRS"),
        ("--raster absent/e.tif", "cannot be written"),
        ("--raster e.tif --tables t", "has no summary"),
    ],
)
def test_refusals(tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    xyz = np.array([[0, 0, 0], [3e5, 3e5, 0]])
    pointsure.write(pointsure.Cloud(xyz, {"score": np.full(2, 0.5)}, "EPSG:2154"), "c.las")
    assert cause in refusal("export", "c.las", *options.split(), folder=tmp_path)


SHIFTED = (
    CRS(31468)
    .to_wkt("WKT1_GDAL")
    .replace(
        'AUTHORITY["EPSG","7004"]],',
        'AUTHORITY["EPSG","7004"]],TOWGS84[582,105,414,1.04,0.35,-3.08,8.3],',
    )
)
NO_DATUM = CRS("+proj=utm +zone=55 +south +ellps=GRS80 +type=crs").to_wkt("WKT1_GDAL")


@pytest.mark.parametrize(
    ("crs", "code"),
    [
        (SHIFTED, None),
        (NO_DATUM, None),
        (CRS(25832).to_wkt("WKT1_ESRI"), 25832),
        ("EPSG:2154", 2154),
    ],
    ids=["its own shift", "no datum", "ESRI's spelling", "a code"],
)
def test_gdal_finds_the_crs_that_came_in(tmp_path, crs, code):
    corner = np.array([4_468_000 if crs == SHIFTED else 500_000, 5_333_000, 0])
    scan = pointsure.Cloud(plane(20, 0.1, 0.1) + corner + [0.05, 0.05, 0], crs=crs)
    raster, layers = tmp_path / "e.tif", tmp_path / "e.gpkg"
    files = {"raster": raster, "cell_m": 1, "geopackage": layers}
    pointsure.distance(scan, scan.xyz - [0, 0, 0.1], tolerance_mm=10, **files)
    assert system_of(scan).epsg == code

    to_degrees = Transformer.from_crs(CRS(crs), 4326, always_xy=True).transform
    found = gdal("gdaltransform", raster, "-t_srs", "EPSG:4326", "-output_xy", given="0 2")
    assert np.float64(found.split()) == pytest.approx(to_degrees(*corner[:2]), abs=2e-7)
    words = "-f", "GeoJSON", "-t_srs", "EPSG:4326", "/vsistdout/", layers, "regions"
    place = gdal("ogr2ogr", *words)["features"][0]["geometry"]["coordinates"][0][0]
    region = read_layer(layers, "regions")[0]
    assert place == pytest.approx(to_degrees(region["min_x"], region["min_y"]), abs=2e-7)
