"""A shape that is meshed once must land where IfcOpenShell would put each of its copies."""

import numpy as np
import pytest
from designs import Ifc, meshed_one_by_one, steel_frame

from pointsure.formats.mesh.reader import read_mesh

geom = pytest.importorskip("ifcopenshell.geom")


def volume_and_centre(vertices, triangles):
    """The volume is negative if the triangles face inwards."""
    origin = vertices[triangles[0, 0]]
    corners = vertices[triangles] - origin
    parts = np.linalg.det(corners) / 6
    return parts.sum(), origin + parts @ corners.sum(1) / 4 / parts.sum()


def assert_as_one_by_one(path):
    mesh, expected = read_mesh(path), meshed_one_by_one(path)
    assert [each.name for each in mesh.elements] and len(mesh.elements) == len(expected)
    for number, element in enumerate(mesh.elements):
        ours = volume_and_centre(mesh.vertices.xyz, mesh.triangles[mesh.owners == number])
        theirs = volume_and_centre(*expected[element.name])
        assert ours[0] == pytest.approx(theirs[0], rel=0.01), element.name
        np.testing.assert_allclose(ours[1], theirs[1], rtol=0, atol=3e-4, err_msg=element.name)
    return mesh


@pytest.mark.parametrize("unit", ["MILLI", "FOOT"])
def test_copies_and_mapped_items_land_in_their_places(tmp_path, monkeypatch, unit):
    model, meshed, iterator = Ifc(unit=unit), [], geom.iterator
    model.storey.ObjectPlacement.RelativePlacement = model.axes((40, -7, 3), 25)
    model.context.WorldCoordinateSystem = model.axes((5, 6, 7), 10)
    path = steel_frame(6, model).write(tmp_path / "steel.ifc")
    assert_as_one_by_one(path)
    monkeypatch.setattr(geom, "iterator", lambda *a: meshed.extend(a[3]) or iterator(*a))
    read_mesh(path)
    assert len(meshed) == 3 + 1 + 1 + 6  # Lengths of beam, the bar, the group, and single bolts.


def test_an_opening_or_glass_belongs_to_its_own_element_alone(tmp_path):
    model = Ifc()
    blocks = [model.block(4, 0.2, 3) for _ in range(5)]
    walls = [model.add("IfcWall", f"{n}", [each], (0, n, 0)) for n, each in enumerate(blocks)]
    hole = model.add("IfcOpeningElement", "Hole", [model.block(1, 0.4, 2)], (1, -0.1, 0.5))
    model.named("IfcRelVoidsElement", RelatingBuildingElement=walls[0], RelatedOpeningElement=hole)
    glass = model.new("IfcSurfaceStyleShading", model.new("IfcColourRgb", None, 0.0, 0.0, 1.0), 0.7)
    model.new("IfcStyledItem", blocks[2], [model.new("IfcSurfaceStyle", None, "BOTH", [glass])])
    askew = model.new("IfcDirection", [1.0, 0.3, 0.5])
    walls[4].ObjectPlacement.RelativePlacement.RefDirection = askew
    mesh = assert_as_one_by_one(model.write(tmp_path / "walls.ifc"))
    assert [each.clear for each in mesh.elements] == [False, False, True, False, False]
