"""Reading IFC models: units, placements, openings, the map conversion and bad files."""

import sys

import numpy as np
import pytest
from designs import ROOM, Ifc, scan_of, write_ifc
from support import plane, refusal

import pointsure
from pointsure.core.errors import InputError, PointsureWarning, SetupError
from pointsure.formats.mesh.reader import read_mesh
from pointsure.geometry.mesh import triangle_areas

pytest.importorskip("ifcopenshell")

FOOT = 0.3048


def wall(schema="IFC4", unit="MILLI"):
    """It is 4 x 0.2 x 3 m, and runs north from (11, 20, 3)."""
    model = Ifc(schema, unit)
    model.storey.ObjectPlacement = model.place((10, 20, 3))
    return model, model.add("IfcWall", "Wand Süd", [model.block(4, 0.2, 3)], (1, 0, 0), 90)


def corners(mesh):
    return np.array([mesh.vertices.xyz_m.min(0), mesh.vertices.xyz_m.max(0)])


@pytest.mark.parametrize("schema", ["IFC2X3", "IFC4"])
@pytest.mark.parametrize("unit", ["MILLI", None, "FOOT"])
def test_units_placements_and_openings_are_honoured(schema, unit, tmp_path):
    model, host = wall(schema, unit)
    opening = model.add("IfcOpeningElement", "Hole", [model.block(1, 1, 2)], (0.5, 1, 0.5))
    model.named("IfcRelVoidsElement", RelatingBuildingElement=host, RelatedOpeningElement=opening)
    model.add("IfcSpace", "Room", [model.block(9, 9, 3)])
    model.add("IfcDoor", "Swing", [model.block(9, 9, 3)], identifier="Clearance")
    mesh = read_mesh(model.write(tmp_path / "a.IFC"), units="ft")
    np.testing.assert_allclose(corners(mesh), [[10.8, 20, 3], [11, 24, 6]], atol=1e-9)
    area = 2 * (12 - 2) + 0.2 * (14 + 6)
    assert triangle_areas(mesh.vertices.xyz[mesh.triangles]).sum() == pytest.approx(area)
    found = [(e.global_id, e.type, e.name, e.storey) for e in mesh.elements]
    assert found == [(host.GlobalId, "IfcWall", "Wand Süd", "Ground floor")]


def test_an_opening_is_cut_from_triangles_too(tmp_path):
    model = Ifc()
    host = model.add_solid(ROOM["South"])
    opening = model.add("IfcOpeningElement", "Hole", [model.block(1, 1, 2)], (1, -0.5, 0.5))
    model.named("IfcRelVoidsElement", RelatingBuildingElement=host, RelatedOpeningElement=opening)
    mesh = read_mesh(model.write(tmp_path / "a.ifc"))
    area = 2 * (8.4 * 3 - 2) + 0.2 * (22.8 + 6)
    assert triangle_areas(mesh.vertices.xyz[mesh.triangles]).sum() == pytest.approx(area)


@pytest.mark.parametrize(
    ("schema", "unit", "map_unit", "per_m", "scale", "factor", "wrong"),
    [
        ("IFC4", "MILLI", "MILLI", 1000, 1, 1, False),
        ("IFC4", "MILLI", "unstated", 1000, None, 1, False),
        ("IFC4", "MILLI", None, 1, 0.0009996, 0.9996, False),
        ("IFC4", None, "FOOT", 1 / FOOT, 1 / FOOT, 1, False),
        ("IFC4", "MILLI", None, 1, None, 1, True),
        ("IFC4", "MILLI", "MILLI", 1, 0.001, 1, True),
        ("IFC2X3", "MILLI", "unstated", 1, 0.001, 1, False),
        ("IFC2X3", "MILLI", "unstated", 1000, 1, 1, False),
    ],
)
def test_the_map_conversion(schema, unit, map_unit, per_m, scale, factor, wrong, tmp_path, recwarn):
    origin_m, (model, _) = np.array([512_345.678, 5_612_345.678, 101.5]), wall(schema, unit)
    model.convert(origin_m * per_m, 60, map_unit, scale)
    path = model.write(tmp_path / "a.ifc")
    own, mesh = read_mesh(path, on_map=False), read_mesh(path)
    np.testing.assert_allclose(corners(own), [[10.8, 20, 3], [11, 24, 6]], atol=1e-9)
    x, y, z = factor * own.vertices.xyz.T
    expected = np.c_[x / 2 - y * 0.75**0.5, x * 0.75**0.5 + y / 2, z] + origin_m
    np.testing.assert_allclose(mesh.vertices.xyz_m, expected, rtol=0, atol=1e-6)
    assert (mesh.vertices.crs, own.vertices.crs) == ("EPSG:25832", None)
    assert any("does not suit its units" in str(each.message) for each in recwarn) == wrong


def test_the_map_conversion_of_ifc2x3_may_be_on_the_site(tmp_path):
    model, _ = wall("IFC2X3")
    model.convert((512_000, 5_612_000, 100), 0, None, 0.001)
    for relation in model.file.by_type("IfcRelDefinesByProperties"):
        relation.RelatedObjects = [model.named("IfcSite", "Site")]
    (path := tmp_path / "a.ifc").write_text(model.file.to_string().replace("ePSet_", "ePset_"))
    mesh = read_mesh(path)
    np.testing.assert_allclose(corners(mesh)[0], [512_010.8, 5_612_020, 103], rtol=0, atol=1e-6)
    assert mesh.vertices.crs == "EPSG:25832"


def test_a_scale_that_means_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="has the scale 7"):
        read_mesh(write_ifc(tmp_path / "a.ifc", [ROOM["South"]], (0, 0, 0), 0, None, 7))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: text.rindex("#")], "damaged or cut short"),
        (lambda text: text.replace("#4=", "#9904="), "#4 used by"),
        (lambda text: text.replace("IFCPOLYLINE", "IFCPOLY"), "damaged or cut short"),
        (lambda text: text.replace("PLACEMENT($,", "PLACEMENT(#13,"), "within itself"),
        (lambda text: "", "damaged or cut short"),
        (lambda text: "v 0 0 0", "damaged or cut short"),
        (lambda text: text.replace("'Body'", "'Axis'"), "no element with a 3D shape"),
        (lambda text: text, "m away"),
    ],
)
def test_a_bad_model_gets_one_message(spoil, cause, tmp_path):
    pointsure.write(pointsure.Cloud(plane(30, 0.1)), scan := tmp_path / "scan.ply")
    path = tmp_path / "design.ifc"
    path.write_text(spoil(wall()[0].file.to_string()))
    arguments = "distance", scan, "--reference", path, "-o", tmp_path / "out.ply"
    message = refusal(*arguments, folder=tmp_path)
    assert cause in message
    assert "design.ifc" in message


@pytest.mark.filterwarnings("ignore:.*look misaligned")
def test_an_element_that_cannot_be_built_stops_a_pass(tmp_path):
    model = Ifc()
    model.add("IfcSlab", "Floor", [model.block(3, 3, 0.2)], (0, 0, -0.2))
    model.add("IfcWall", "Broken", [model.block(0, 0, 0)])
    xyz = np.random.default_rng(0).random((3000, 3)) * [3, 3, 0.002]
    with pytest.warns(pointsure.PointsureWarning, match="cannot be built"):
        found = pointsure.distance(xyz, model.write(tmp_path / "a.ifc"), tolerance_mm=15).summary
    assert [each.state for each in found.design.elements] == ["within", "undecided"]
    assert found.verdict.result == "undecided"


def test_without_the_extra_it_says_what_to_install(tmp_path, monkeypatch):
    path = wall()[0].write(tmp_path / "a.ifc")
    monkeypatch.setitem(sys.modules, "ifcopenshell.geom", None)
    with pytest.raises(SetupError, match=r'pip install "\.\[ifc\]"'):
        read_mesh(path)


def with_properties(model, product, title, **values):
    properties = [
        model.new("IfcPropertySingleValue", name, None, model.new("IfcLabel", value))
        for name, value in values.items()
    ]
    given = model.named("IfcPropertySet", title, HasProperties=properties)
    model.named(
        "IfcRelDefinesByProperties", RelatedObjects=[product], RelatingPropertyDefinition=given
    )


def test_only_what_is_to_be_built_is_an_element(tmp_path):
    model, host = wall()

    def add(kind, name):
        return model.add(kind, name, [model.block(1, 1, 1)], (3, 3, 0))

    proxy = "IfcBuildingElementProxy"
    add(proxy, "Space").PredefinedType = "PROVISIONFORSPACE"
    add(proxy, "Void").ObjectType = "ProvisionForVoid"
    with_properties(model, add(proxy, "Duct's way"), "Pset_ProvisionForVoid", Shape="Round")
    with_properties(model, add("IfcWall", "Old"), "Pset_WallCommon", Status="DEMOLISH")
    with_properties(model, host, "Pset_WallCommon", Status="NEW")
    add("IfcGeographicElement", "Tree")
    add(proxy, "Machine")
    add("IfcProjectionElement", "Corbel")
    with pytest.warns(PointsureWarning, match="1 element to be demolished"):
        names = [each.name for each in read_mesh(model.write(tmp_path / "a.ifc")).elements]
    assert names == ["Wand Süd", "Machine", "Corbel"]


@pytest.mark.parametrize(
    ("scale", "factors", "size"),
    [
        (FOOT, [1, 1, 1], 1),
        (None, [FOOT] * 3, 1),
        (FOOT, [0.9996, 0.9996, 1], 0.9996),
        (FOOT, [1, 2, 1], 0),
    ],
)
def test_the_three_factors_are_checked_with_the_units(tmp_path, scale, factors, size):
    model, _ = wall("IFC4X3", "FOOT")
    target = model.new("IfcProjectedCRS", "EPSG:25832", MapUnit=model.unit(None))
    values = 5e5, 54e5, 0.0, 1.0, 0.0, scale, *map(float, factors)
    model.new("IfcMapConversionScaled", model.context, target, *values)
    path = model.write(tmp_path / "a.ifc")
    if not size:
        with pytest.raises(InputError, match=r"a\.ifc"):
            read_mesh(path)
    else:
        extent = np.ptp(corners(read_mesh(path)), axis=0)
        np.testing.assert_allclose(extent, [0.2 * size, 4 * size, 3], atol=1e-6)


def test_an_origin_in_the_projects_unit_is_named(tmp_path):
    model, _ = wall()
    model.convert([512e6, 5612e6, 101e3], 0, None, 0.001)
    with pytest.raises(InputError, match=r"a\.ifc.*project's unit"):
        read_mesh(model.write(tmp_path / "a.ifc"))


def test_a_design_that_is_the_scans_size_in_feet_is_refused(tmp_path):
    shrunk = [each._replace(vertices=each.vertices * FOOT) for each in ROOM.values()]
    scan = scan_of(ROOM.values(), 5000)
    with pytest.raises(InputError, match=r"a\.ifc.*feet"):
        pointsure.distance(scan, write_ifc(tmp_path / "a.ifc", shrunk), tolerance_mm=15)
