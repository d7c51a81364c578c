"""A mesh, with the named elements that it is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from pointsure.core.cloud import Cloud
from pointsure.core.errors import InputError, option
from pointsure.formats.units import require_same_frame

_WRONG_UNITS = {1 / 0.3048: "feet", 1 / 0.0254: "inches", 100: "centimetres", 1000: "millimetres"}
_SIZE_MARGINS = np.array([0.12, 0.12, 0.25])
"""A scan sees the inner faces of walls, and may miss a slab or a roof."""


@dataclass(frozen=True, kw_only=True)
class Element:
    """A wall, a column or the like. A group in an OBJ file has only a name."""

    global_id: str = ""
    type: str = ""
    name: str = ""
    storey: str = ""
    file: str = ""
    clear: bool = False
    """A laser may pass through it though it is there: it has glass, or it opens."""
    box_m: tuple[float, ...] = ()
    """Of an IFC element, the low and the high corner, before the map conversion."""


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Cloud
    triangles: NDArray[np.int64]
    owners: NDArray[np.int64]
    """For each triangle, its place in ``elements``."""
    elements: Sequence[Element]
    placement: str = ""
    """A sentence on how an IFC model was put where it is."""

    @property
    def is_design(self) -> bool:
        """An IFC model says what should stand. Any other mesh may as well be a true record."""
        return bool(self.placement)

    @property
    def has_elements(self) -> bool:
        return self.is_design or sum(bool(each.name) for each in self.elements) > 1

    def boxes_m(self) -> NDArray[np.float64]:
        """Return each element's low and high corner. They are infinite if it has no shape."""
        boxes_m = np.tile([[np.inf], [-np.inf]], (len(self.elements), 1, 3))
        corners_m = self.vertices.xyz_m[self.triangles]
        np.minimum.at(boxes_m[:, 0], self.owners, corners_m.min(1))
        np.maximum.at(boxes_m[:, 1], self.owners, corners_m.max(1))
        return boxes_m

    def far_from(self, scan: str, centre_m: NDArray[np.float64]) -> str:
        """Say why a model that no point of the scan comes near may be misplaced."""
        own_m = np.median(self.vertices.xyz_m, axis=0)
        here, there = (", ".join(f"{v:.1f}" for v in each) for each in (centre_m, own_m))
        remedy = "Export it with its map conversion"
        if "map conversion" in self.placement:
            unmoved = option("design_frame", "model")
            remedy = (
                "That origin must be in the map's unit, and not in the project's. If the scan is "
                "in "
                f"the model's own coordinates, give {unmoved}"
            )
        return (
            f"{scan} and {self.vertices.name} do not overlap: the scan is near {here} m, and the "
            f"design is {np.linalg.norm(own_m - centre_m):,.0f} m away, near {there} m. "
            f"{self.placement} {remedy}; or check the scan's units ({option('units')}), or give "
            f"{option('register')}."
        )

    def require_size_of(self, scan: str, extent_m: NDArray[np.float64]) -> None:
        """Refuse a design that is the scan's size in another unit. A part of it could still fit."""
        with np.errstate(divide="ignore", invalid="ignore"):
            ratios = extent_m / np.ptp(self.vertices.xyz_m, axis=0)
        for ratio, unit in _WRONG_UNITS.items():
            if (abs(ratios / ratio - 1) < _SIZE_MARGINS).all():
                raise InputError(
                    f"{scan} is about {ratio:.3g} times as large as {self.vertices.name} in every "
                    f"direction, as if {unit} had been taken for metres. Correct the units of "
                    "the scan, or those of the design and its map conversion."
                )

    @classmethod
    def join(cls, parts: Sequence["Mesh"]) -> "Mesh":
        """Make one mesh, in metres, of several files."""
        first, *others = parts
        if not others:
            return first
        lead = next((each.vertices for each in parts if each.vertices.crs), first.vertices)
        triangles, owners, elements, rows = [], [], list[Element](), 0
        for part in parts:
            require_same_frame(lead, part.vertices)
            triangles.append(part.triangles + rows)
            owners.append(part.owners + len(elements))
            elements += part.elements
            rows += len(part.vertices)
        unit = "metre" if any(part.vertices.horizontal_unit for part in parts) else None
        vertices = replace(
            lead,
            xyz=np.concatenate([part.vertices.xyz_m for part in parts]),
            horizontal_unit=unit,
            vertical_unit=unit,
            name=f"{first.vertices.name} (and {len(others)} more)",
        )
        placement = " ".join(filter(None, (part.placement for part in parts)))
        return cls(vertices, np.concatenate(triangles), np.concatenate(owners), elements, placement)
