"""Designs for tests and benchmarks: solids, and the IFC and OBJ files that hold them."""

import itertools
import uuid
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

from pointsure.core.cloud import Cloud, Station
from pointsure.simulate.triangles import triangulate


class Solid(NamedTuple):
    name: str
    type: str
    vertices: np.ndarray
    triangles: np.ndarray

    @property
    def box(self):
        return np.array([self.vertices.min(0), self.vertices.max(0)])

    def moved(self, *shift_m):
        return self._replace(vertices=self.vertices + shift_m)

    def tilted(self, axis, degrees):
        """Turn it about the middle of its base."""
        base = np.r_[self.box.mean(0)[:2], self.box[0, 2]]
        turn = Rotation.from_euler(axis, degrees, degrees=True)
        return self._replace(vertices=turn.apply(self.vertices - base) + base)


def box(name, low, high, type="IfcWall", round_about=-1):
    solid = np.array([[*low, *high, round_about]], float)
    return Solid(name, type, *triangulate(solid, np.zeros((1, 3))))


def hall_solids(hall):
    """The simulated hall's solids, by name."""
    vertices, triangles = hall.mesh()
    edges = coo_array(
        (np.ones(triangles.size), (triangles.ravel(), triangles[:, [1, 2, 0]].ravel()))
    )
    owner = connected_components(edges, directed=False)[1]
    types = {0: "IfcSlab"} | dict.fromkeys(range(1, 5), "IfcWall")
    solids = {}
    for number in range(owner.max() + 1):
        own, first = vertices[owner == number], np.argmax(owner == number)
        type = types.get(number, "IfcColumn" if np.ptp(own[:, 2]) == 4.1 else "IfcMember")
        name = f"{type[3:]} {number}"
        solids[name] = Solid(name, type, own, triangles[owner[triangles[:, 0]] == number] - first)
    return solids


def cast(solids, stations, count, noise_m=0.003, seed=0):
    """Scan the solids from tripods. Return the points, and the station of each, from 0."""
    from pointsure.geometry.mesh import build_mesh_tree, cross_mesh

    starts = np.cumsum([0, *(len(each.vertices) for each in solids)])
    tree = build_mesh_tree(
        np.concatenate([each.vertices for each in solids]),
        np.concatenate([each.triangles + n for each, n in zip(solids, starts, strict=False)]),
    )
    random = np.random.default_rng(seed)
    numbers, beams = random.integers(len(stations), size=count), random.normal(size=(count, 3))
    beams /= np.linalg.norm(beams, axis=1)[:, None]
    origins = np.array(stations, float)[numbers]
    ranges = 100 * cross_mesh(tree, origins, origins + 100 * beams).share
    xyz = origins + beams * (ranges + random.normal(0, noise_m, count))[:, None]
    return xyz[np.isfinite(ranges)], numbers[np.isfinite(ranges)]


def write_obj(path, solids):
    with path.open("w", encoding="utf-8") as file:
        first = 1
        for solid in solids:
            file.write(f"g {solid.name}\n")
            np.savetxt(file, solid.vertices, "v %.5f %.5f %.5f")
            np.savetxt(file, solid.triangles + first, "f %d %d %d")
            first += len(solid.vertices)
    return path


class Ifc:
    """A model with one storey. ``unit`` is a prefix of the metre, or FOOT."""

    def __init__(self, schema="IFC4", unit="MILLI"):
        import ifcopenshell

        self.file, self._numbers = ifcopenshell.file(schema=schema), itertools.count(1)
        self.new = new = self.file.create_entity
        self.per_m = {"MILLI": 1000, "FOOT": 1 / 0.3048, None: 1}[unit]
        self.context = new("IfcGeometricRepresentationContext", None, "Model", 3, 1e-5, self.axes())
        units = new("IfcUnitAssignment", [self.unit(unit)])
        self.project = self.named(
            "IfcProject", "Hall", UnitsInContext=units, RepresentationContexts=[self.context]
        )
        self.storey = self.named("IfcBuildingStorey", "Ground floor", ObjectPlacement=self.place())
        self.named("IfcRelAggregates", RelatingObject=self.project, RelatedObjects=[self.storey])

    def unit(self, name):
        if name != "FOOT":
            return self.new("IfcSIUnit", None, "LENGTHUNIT", name, "METRE")
        factor = self.new("IfcMeasureWithUnit", self.new("IfcReal", 0.3048), self.unit(None))
        length = self.new("IfcDimensionalExponents", 1, 0, 0, 0, 0, 0, 0)
        return self.new("IfcConversionBasedUnit", length, "LENGTHUNIT", "FOOT", factor)

    def named(self, type, name=None, **attributes):
        from ifcopenshell.guid import compress

        code = compress(uuid.UUID(int=next(self._numbers)).hex)
        return self.new(type, GlobalId=code, Name=name, **attributes)

    def point(self, xyz_m):
        return self.new("IfcCartesianPoint", [float(each * self.per_m) for each in xyz_m])

    def axes(self, at_m=(0, 0, 0), degrees=0):
        x = [float(np.cos(np.radians(degrees))), float(np.sin(np.radians(degrees))), 0.0]
        directions = (self.new("IfcDirection", each) for each in ([0.0, 0.0, 1.0], x))
        return self.new("IfcAxis2Placement3D", self.point(at_m), *directions)

    def place(self, at_m=(0, 0, 0), degrees=0, within=None):
        return self.new("IfcLocalPlacement", within, self.axes(at_m, degrees))

    def block(self, x_m, y_m, height_m):
        corners = [self.point(each) for each in [(0, 0), (x_m, 0), (x_m, y_m), (0, y_m)]]
        outline = self.new("IfcPolyline", [*corners, corners[0]])
        profile = self.new("IfcArbitraryClosedProfileDef", "AREA", None, outline)
        up = self.new("IfcDirection", [0.0, 0.0, 1.0])
        height = float(height_m * self.per_m)
        return self.new("IfcExtrudedAreaSolid", profile, self.axes(), up, height)

    def add(self, type, name, items, *where, kind="SweptSolid", identifier="Body"):
        body = self.new("IfcShapeRepresentation", self.context, identifier, kind, items)
        product = self.named(
            type,
            name,
            ObjectPlacement=self.place(*where, within=self.storey.ObjectPlacement),
            Representation=self.new("IfcProductDefinitionShape", None, None, [body]),
        )
        if type not in ("IfcOpeningElement", "IfcSpace"):
            relation = {"RelatingStructure": self.storey, "RelatedElements": [product]}
            self.named("IfcRelContainedInSpatialStructure", **relation)
        return product

    def add_solid(self, solid):
        points = self.new("IfcCartesianPointList3D", (solid.vertices * self.per_m).tolist())
        faces = self.new(
            "IfcTriangulatedFaceSet", points, CoordIndex=(solid.triangles + 1).tolist(), Closed=True
        )
        return self.add(solid.type, solid.name, [faces], kind="Tessellation")

    def convert(self, origin, degrees, map_unit, scale, crs="EPSG:25832"):
        """Give it a map conversion. ``origin`` is in the map's unit."""
        values = dict(zip(["Eastings", "Northings", "OrthogonalHeight"], origin, strict=True))
        values |= {"XAxisAbscissa": np.cos(np.radians(degrees)), "Scale": scale}
        values |= {"XAxisOrdinate": np.sin(np.radians(degrees))}
        values = {name: float(value) for name, value in values.items() if value is not None}
        if self.file.schema != "IFC2X3":
            unit = None if map_unit == "unstated" else self.unit(map_unit)
            target = self.new("IfcProjectedCRS", crs, MapUnit=unit)
            return self.new("IfcMapConversion", self.context, target, **values)
        for title, entries, kind in (
            ("ePSet_MapConversion", values, "IfcReal"),
            ("ePSet_ProjectedCRS", {"Name": crs}, "IfcLabel"),
        ):
            properties = [
                self.new("IfcPropertySingleValue", name, None, self.new(kind, value))
                for name, value in entries.items()
            ]
            self.named(
                "IfcRelDefinesByProperties",
                RelatedObjects=[self.project],
                RelatingPropertyDefinition=self.named(
                    "IfcPropertySet", title, HasProperties=properties
                ),
            )

    def write(self, path):
        path.write_text(self.file.to_string())
        return path


def steel_frame(bays, model=None):
    """Each bay has copies of a rolled beam and of a bent bar, and mapped bolts: one and a group."""
    model = model or Ifc()
    new, per_m, random = model.new, model.per_m, np.random.default_rng(0)
    up = new("IfcDirection", [0.0, 0.0, 1.0])

    def extruded(profile, length_m):
        return new("IfcExtrudedAreaSolid", profile, model.axes(), up, length_m * per_m)

    def bolts(*places_m, flip=1.0):
        x = new("IfcDirection", [flip, 0.0, 0.0])
        y = new("IfcDirection", [0.0, 1.0, 0.0])
        moves = ("IfcCartesianTransformationOperator3D", x, y)
        return [
            new("IfcMappedItem", bolt, new(*moves, model.point(at_m), 1.0, up)) for at_m in places_m
        ]

    shank = extruded(new("IfcCircleProfileDef", "AREA", None, None, 0.01 * per_m), 0.08)
    body = new(
        "IfcShapeRepresentation",
        model.context,
        "Body",
        "SweptSolid",
        [shank, model.block(0.03, 0.02, 0.01)],
    )
    bolt, mapped = new("IfcRepresentationMap", model.axes(), body), {"kind": "MappedRepresentation"}
    for bay in range(bays):
        where = [8 * (bay % 20), 8 * (bay // 20), 3], random.uniform(0, 360)
        sizes = (each * per_m for each in (0.2, 0.4, 0.009, 0.014, 0.021))
        beam = extruded(new("IfcIShapeProfileDef", "AREA", None, None, *sizes), 6.0 + bay % 3)
        model.add("IfcBeam", f"Beam {bay}", [beam], *where)
        corners = np.array([[0, 0, 0], [1, 0, 0], [1.0707, 0.0293, 0], [1.1, 0.1, 0], [1.1, 1, 0]])
        pieces = [new("IfcLineIndex", (1, 2)), new("IfcArcIndex", (2, 3, 4))]
        points = new("IfcCartesianPointList3D", (corners * per_m).tolist())
        path = new("IfcIndexedPolyCurve", points, [*pieces, new("IfcLineIndex", (4, 5))])
        model.add("IfcMember", f"Bar {bay}", [new("IfcSweptDiskSolid", path, 0.02 * per_m)], *where)
        group = bolts(*([0.1 * n, 0.3, 0] for n in range(4)))
        model.add("IfcMechanicalFastener", f"Bolts {bay}", group, *where, **mapped)
        single = bolts([0, -0.3 - bay / 1000, 0], flip=(-1.0) ** bay)
        model.add("IfcMechanicalFastener", f"Bolt {bay}", single, *where, **mapped)
    return model


def meshed_one_by_one(path):
    """What IfcOpenShell gives for each element by itself: vertices and triangles, by name."""
    import ifcopenshell.geom

    settings, model = ifcopenshell.geom.settings(), ifcopenshell.open(path)
    settings.set("use-world-coords", True)
    settings.set("mesher-linear-deflection", 0.0003)
    return {
        each.name: (
            np.reshape(each.geometry.verts, (-1, 3)),
            np.reshape(each.geometry.faces, (-1, 3)),
        )
        for each in ifcopenshell.geom.iterator(settings, model, 2, exclude=["IfcOpeningElement"])
    }


def write_ifc(path, solids, *conversion):
    model = Ifc()
    for solid in solids:
        model.add_solid(solid)
    if conversion:
        model.convert(*conversion)
    return model.write(path)


ROOM = {
    each.name: each
    for each in (
        box("Floor", (-0.2, -0.2, -0.2), (8.2, 6.2, 0), "IfcSlab"),
        box("Ceiling", (-0.2, -0.2, 3), (8.2, 6.2, 3.2), "IfcSlab"),
        box("South", (-0.2, -0.2, 0), (8.2, 0, 3)),
        box("North", (-0.2, 6, 0), (8.2, 6.2, 3)),
        box("West", (-0.2, 0, 0), (0, 6, 3)),
        box("East", (8, 0, 0), (8.2, 6, 3)),
        box("Square", (2.8, 2.8, 0), (3.2, 3.2, 3), "IfcColumn"),
        box("Round", (5.3, 2.8, 0), (5.7, 3.2, 3), "IfcColumn", 2),
    )
}
TRIPODS = [(1.5, 1.5, 1.5), (6.5, 1.7, 1.6), (4.2, 4.6, 1.4)]


def scan_of(solids, count=40_000, noise_m=0.003, stations=False, seed=0):
    """A cloud of the solids, seen from ``TRIPODS``, which it knows only if it has ``stations``."""
    xyz, numbers = cast(list(solids), TRIPODS, count, noise_m, seed)
    if not stations:
        return Cloud(xyz)
    poses = [np.c_[np.eye(4, 3), [*each, 1]] for each in TRIPODS]
    known = tuple(Station(number, pose=pose) for number, pose in enumerate(poses))
    return Cloud(xyz, {"point_source_id": numbers.astype(np.uint16)}, stations=known)


def changed_hall(hall, choice=0, furnished=True):
    """A design that the hall misses in three ways, and the names of the column and the wall."""
    solids = hall_solids(hall)
    columns = [name for name in solids if "Column" in name]
    column, wall = columns[-1 - 3 * choice % len(columns)], 1 + choice % 4
    solids[column] = solids[column].moved(*np.roll([0.025, 0], choice // 2), 0)
    solids[f"Wall {wall}"] = solids[f"Wall {wall}"].tilted("xxyy"[wall - 1], (-1) ** (choice // 4))
    absent = [
        box("Never built", (11.6, 6.3, 0), (12, 6.7, 4.1), "IfcColumn"),
        box("Never built", (2, 3, 3.2), (12, 3.3, 3.6), "IfcDuctSegment"),
        box("Never built", (2.3, 4, 0), (2.45, 6, 2.5)),
    ][choice % 3]
    structure = 1 + int(columns[-1].split()[1])
    return (
        [*list(solids.values())[: None if furnished else structure], absent],
        column,
        f"Wall {wall}",
    )
